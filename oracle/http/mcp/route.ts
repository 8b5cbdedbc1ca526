// POST /mcp. The SDK is large, so it is loaded by the first request that needs it.
import type { McpHttpHandler } from "@modelcontextprotocol/server";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { z } from "zod";
import { decode } from "../../protocol/fields.ts";
import type { Service } from "../../service/context.ts";
import { described } from "../route.ts";

/** The SDK checks the rest. It would also take a batch, whose calls would all count as one against the rate limit. */
const messageSchema = z.looseObject({}, "must be one JSON-RPC message").describe("One JSON-RPC message.");

const CALL = described({
  name: "callMcp",
  summary: "The Model Context Protocol, over Streamable HTTP: a player's steps as tools.",
  body: messageSchema,
  answer: messageSchema,
  statuses: { 200: "The response. Before revision 2026-07-28, it is a server-sent event.", 202: "A notification." },
});
const LISTEN = described({
  summary: "Tells an MCP client that there is no stream to listen to.",
  answer: messageSchema,
  statuses: { 405: "Always." },
});

export function addMcp(server: FastifyInstance, service: Service): void {
  let handler: Promise<McpHttpHandler> | undefined;

  // Origin goes unchecked, as on every route: a request gains nothing from where it comes from.
  async function answer({ method, raw }: FastifyRequest, parsedBody?: unknown): Promise<Response> {
    handler ??= import("./server.ts").then(({ createHandler }) => createHandler(service));
    const headers = Object.entries(raw.headersDistinct).map(([name, values = []]): [string, string] => [
      name,
      values.join(", "),
    ]);
    return (await handler).fetch(new Request(`${service.publicUrl()}/mcp`, { method, headers }), { parsedBody });
  }

  server.post("/mcp", CALL, (request) => answer(request, decode(messageSchema, request.body)));
  server.get("/mcp", LISTEN, (request) => answer(request));
  server.addHook("onClose", async () => (await handler)?.close());
}
