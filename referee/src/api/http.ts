// The operations as a JSON API.
import { type Context as Exchange, Hono } from "hono";
import { clientOf } from "../web/client.ts";
import { ApiError } from "./errors.ts";
import type { Caller } from "./operation.ts";
import { OPERATIONS, type Perform } from "./perform.ts";

export const callerOf = (c: Exchange): Caller & { token: string | undefined } => ({
  client: clientOf(c),
  signal: c.req.raw.signal,
  token: c.req
    .header("authorization")
    ?.replace(/^bearer\s+/i, "")
    .trim(),
});

export function refuse(c: Exchange, { document, status }: ApiError): Response {
  const { retryAfterSeconds } = document.error;
  if (retryAfterSeconds !== null) c.header("retry-after", String(retryAfterSeconds));
  if (document.error.code === "bad_token") c.header("www-authenticate", "Bearer");
  return c.json(document, status);
}

/** It is read as JSON whatever its content type says, since agents are careless of that. Other text is given as it is. */
async function bodyOf(c: Exchange): Promise<unknown> {
  const text = await c.req.text();
  try {
    return JSON.parse(text.trim() || "{}");
  } catch {
    return text;
  }
}

export function jsonRoutes(perform: Perform): Hono {
  const app = new Hono();
  for (const operation of OPERATIONS) {
    app.on(operation.method, operation.path, async (c) => {
      const input = operation.method === "GET" ? c.req.query() : await bodyOf(c);
      return c.json(await perform(operation, input, callerOf(c)), 200, { "cache-control": "no-store" });
    });
  }
  app.all("/v1/*", (c) => {
    const routes = OPERATIONS.map(({ method, path }) => `${method} ${path}`).join(", ");
    return refuse(
      c,
      new ApiError("not_found", "There is no such route.", `Use one of ${routes}. /llms.txt explains them.`),
    );
  });
  return app;
}
