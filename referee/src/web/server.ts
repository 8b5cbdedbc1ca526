// The public site. It only reads.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { cors } from "hono/cors";
import { secureHeaders } from "hono/secure-headers";
import type { Game } from "../game/state.ts";
import type { Transcript } from "../game/transcript.ts";
import type { Context } from "../service/context.ts";
import { frontPage, gamePage } from "./pages.ts";
import { gameStatusOf, statusOf } from "./status.ts";

const ASSETS = { "style.css": "text/css", "live.js": "text/javascript" };

const POLICY = {
  defaultSrc: ["'none'"],
  scriptSrc: ["'self'"],
  styleSrc: ["'self'"],
  connectSrc: ["'self'"],
  imgSrc: ["data:"],
};

function routesOf(context: Context): Hono {
  const app = new Hono();
  const gameOf = (id: string): Game | undefined => (/^\d{1,78}$/.test(id) ? context.store.game(BigInt(id)) : undefined);

  app.use(secureHeaders({ contentSecurityPolicy: POLICY, strictTransportSecurity: false }), cors());
  app.get("/", (c) => c.html(frontPage(statusOf(context))));
  app.get("/status.json", (c) => c.json(statusOf(context), 200, { "cache-control": "no-cache" }));
  app.get("/games/:id", (c) => {
    const game = gameOf(c.req.param("id"));
    if (!game) return c.text("There is no such game.", 404);
    const transcript = game.transcript === null ? undefined : (JSON.parse(game.transcript) as Transcript);
    return c.html(gamePage(gameStatusOf(context, game), transcript));
  });
  app.get("/games/:id/transcript.json", (c) => {
    const transcript = gameOf(c.req.param("id"))?.transcript;
    if (!transcript) return c.text("A transcript is published when its game is over.", 404);
    return c.body(transcript, 200, { "content-type": "application/json" });
  });
  for (const [file, type] of Object.entries(ASSETS)) {
    const text = readFileSync(new URL(file, import.meta.url), "utf8");
    app.get(`/${file}`, (c) => c.body(text, 200, { "content-type": type }));
  }
  app.onError((error, c) => {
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
