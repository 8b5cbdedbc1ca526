// One allowance a minute for each client, over all routes together. Each replica keeps its own count.
import { hash, timingSafeEqual } from "node:crypto";
import rateLimit from "@fastify/rate-limit";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { PASS_HEADER } from "../client/request.ts";
import { Problem } from "../protocol/problems.ts";
import { clientOf } from "./client-of.ts";

/** Whoever watches the oracle must get through, most of all during a flood. */
const EXEMPT = new Set<string | undefined>(["/healthz", "/readyz", "/metrics"]);

/** Clients beyond this many in a minute push out the count of the one that has been quiet longest. */
const CLIENTS_COUNTED = 50_000;

type HasPass = (request: FastifyRequest) => boolean;

/** Hashes are compared, since they have one length. */
export function passChecker(pass: string | undefined): HasPass {
  if (!pass) return () => false;
  const expected = hash("sha256", pass, "buffer");
  return ({ headers }) => {
    const shown = headers[PASS_HEADER];
    return typeof shown === "string" && timingSafeEqual(hash("sha256", shown, "buffer"), expected);
  };
}

export function addRateLimit(server: FastifyInstance, perMinute: number, hasPass: HasPass): void {
  void server.register(rateLimit, {
    // The plugin's own hook is set on each route, and so would miss the paths that have none.
    global: false,
    max: perMinute,
    timeWindow: 60_000,
    cache: CLIENTS_COUNTED,
    keyGenerator: clientOf,
    allowList: (request) => EXEMPT.has(request.routeOptions.url) || hasPass(request),
    errorResponseBuilder: () => new Problem("rate_limited", `One client may make ${perMinute} requests a minute.`),
  });
  server.after(() => void server.addHook("onRequest", server.rateLimit()));
}
