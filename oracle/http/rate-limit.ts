// One allowance a minute for each client, over all routes together. Each replica keeps its own count.
import rateLimit from "@fastify/rate-limit";
import type { FastifyInstance } from "fastify";
import { Problem } from "../protocol/problems.ts";
import { clientOf } from "./client-of.ts";

/** Whoever watches the oracle must get through, most of all during a flood. */
const EXEMPT = new Set<string | undefined>(["/healthz", "/readyz", "/metrics"]);

/** Clients beyond this many in a minute push out the count of the one that has been quiet longest. */
const CLIENTS_COUNTED = 50_000;

export function addRateLimit(server: FastifyInstance, perMinute: number): void {
  void server.register(rateLimit, {
    // The plugin's own hook is set on each route, and so would miss the paths that have none.
    global: false,
    max: perMinute,
    timeWindow: 60_000,
    cache: CLIENTS_COUNTED,
    keyGenerator: clientOf,
    allowList: ({ routeOptions }) => EXEMPT.has(routeOptions.url),
    errorResponseBuilder: () => new Problem("rate_limited", `One client may make ${perMinute} requests a minute.`),
  });
  server.after(() => void server.addHook("onRequest", server.rateLimit()));
}
