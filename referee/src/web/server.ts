// The referee's HTTP server: the public site, the JSON API and MCP.
import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { cors } from "hono/cors";
import { secureHeaders } from "hono/secure-headers";
import { RateLimiterMemory } from "rate-limiter-flexible";
import { ApiError } from "../api/errors.ts";
import { jsonRoutes, refuse } from "../api/http.ts";
import { mcpRoutes } from "../api/mcp.ts";
import { openApiOf } from "../api/openapi.ts";
import { performerOf } from "../api/perform.ts";
import { monitorRoutes } from "../monitor/routes.ts";
import type { Context } from "../service/context.ts";
import { bundled } from "./bundle.ts";
import { clientOf } from "./client.ts";
import { guideOf, mcpGuideOf, MOST_BODY_BYTES, rulesOfSite, SKILL_HEADER } from "./guide.ts";
import { siteRoutes } from "./site.ts";

const SCRIPT = { "content-type": "text/javascript; charset=utf-8" };
/** Of one client, on every route together. It leaves room for dozens of agents behind one address. */
const REQUESTS_A_MINUTE = 3_000;

const POLICY = {
  defaultSrc: ["'none'"],
  scriptSrc: ["'self'"],
  styleSrc: ["'self'"],
  connectSrc: ["'self'"],
  imgSrc: ["'self'"],
};

function agentRoutes(context: Context): Hono {
  const app = new Hono();
  const { publicUrl } = context;
  const perform = performerOf(context);
  const player = bundled("player/main.ts", "node");

  app.get("/llms.txt", (c) => c.text(guideOf(context)));
  app.get("/SKILL.md", (c) => c.text(SKILL_HEADER + guideOf(context)));
  app.get("/rules.txt", (c) => c.text(rulesOfSite(context)));
  app.get("/openapi.json", (c) => c.json(openApiOf(publicUrl())));
  app.get("/play.mjs", async (c) =>
    c.body(`const REFEREE_URL = ${JSON.stringify(publicUrl())};\n${await player()}`, 200, SCRIPT),
  );
  app.route("/", jsonRoutes(perform));
  app.route(
    "/",
    mcpRoutes(perform, () => mcpGuideOf(context), publicUrl),
  );
  return app;
}

function routesOf(context: Context): Hono {
  const app = new Hono();
  const limiter = new RateLimiterMemory({ points: REQUESTS_A_MINUTE, duration: 60 });
  const tooLarge = new ApiError("too_large", `A body may have ${MOST_BODY_BYTES} bytes.`, "Send shorter messages.");
  const tooMany = new ApiError(
    "too_many",
    `One client may make ${REQUESTS_A_MINUTE} requests a minute.`,
    "Wait, and try again.",
    10,
  );

  // It comes before the limit, so that no flood from the referee's own address can pass for an outage.
  app.get("/healthz", (c) => c.text("ok"));
  app.use(secureHeaders({ contentSecurityPolicy: POLICY, strictTransportSecurity: false }), cors());
  app.use((c, next) => limiter.consume(clientOf(c)).then(next, () => refuse(c, tooMany)));
  app.use(bodyLimit({ maxSize: MOST_BODY_BYTES, onError: (c) => refuse(c, tooLarge) }));
  app.route("/", monitorRoutes(context));
  app.route("/", siteRoutes(context));
  app.route("/", agentRoutes(context));
  app.notFound((c) => c.text("There is no such page. An agent starts at /llms.txt\n", 404));
  app.onError((error, c) => {
    if (error instanceof ApiError) return refuse(c, error);
    context.onError(error);
    return c.text("The referee cannot answer now.", 500);
  });
  return app;
}

export interface Site {
  url: string;
  close: () => Promise<void>;
}

export async function openSite(context: Context, host: string, port: number): Promise<Site> {
  const server = serve({
    fetch: routesOf(context).fetch,
    hostname: host,
    port,
    overrideGlobalObjects: false,
  }) as Server;
  // A client that uses a connection just as the server closes it loses its request. So this outlasts a quick turn.
  server.keepAliveTimeout = 125_000;
  await once(server, "listening");
  const name = host.includes(":") ? `[${host}]` : host;
  return {
    url: `http://${name}:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
