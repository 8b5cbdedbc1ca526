// POST /mcp. The SDK is large, so it is loaded by the first request that needs it.
import type { McpHttpHandler } from "@modelcontextprotocol/server";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import { decode } from "../../protocol/fields.ts";
import type { Service } from "../../service/context.ts";
import { awaitIndex, inLaneOf } from "../costly.ts";
import { described } from "../route.ts";
import { TOOLS } from "./tools.ts";

/** The SDK checks the rest. It would also take a batch, whose calls would all count as one against the rate limit. */
const messageSchema = z.looseObject({}, "must be one JSON-RPC message").describe("One JSON-RPC message.");

const toolCall = z.object({ method: z.literal("tools/call"), params: z.object({ name: z.string() }) });

const FORBIDDEN = {
  jsonrpc: "2.0",
  error: { code: -32000, message: "This site may not call /mcp. The operator can add it to ISLAND_MCP_ORIGINS." },
};

const OTHER_SITE = { 403: "The Origin header names a site that is not allowed." };

const CALL = described({
  name: "callMcp",
  summary: "The Model Context Protocol, over Streamable HTTP: a player's steps as tools.",
  body: messageSchema,
  answer: messageSchema,
  statuses: {
    200: "The response. Before revision 2026-07-28, it is a server-sent event.",
    202: "A notification.",
    ...OTHER_SITE,
  },
});
const LISTEN = described({
  summary: "Tells an MCP client that there is no stream to listen to.",
  answer: messageSchema,
  statuses: { 405: "There is none.", ...OTHER_SITE },
});

export function addMcp(server: FastifyInstance, service: Service, otherOrigins: string[]): void {
  let handler: Promise<McpHttpHandler> | undefined;

  /**
   * A browser names the site that makes a request, and other clients name none. The Host header is no guide to the
   * oracle's own site, since a page can point its own name at this address (DNS rebinding).
   */
  async function checkOrigin({ headers: { origin } }: FastifyRequest, reply: FastifyReply): Promise<void> {
    const allowed = [new URL(service.publicUrl()).origin, ...otherOrigins];
    if (origin === undefined || allowed.includes(origin) || allowed.includes("*")) return;
    await reply.status(403).send(FORBIDDEN);
  }

  async function answer({ method, raw }: FastifyRequest, parsedBody?: unknown): Promise<Response> {
    handler ??= import("./server.ts").then(({ createHandler }) => createHandler(service));
    const headers = Object.entries(raw.headersDistinct).map(([name, values = []]): [string, string] => [
      name,
      values.join(", "),
    ]);
    return (await handler).fetch(new Request(`${service.publicUrl()}/mcp`, { method, headers }), { parsedBody });
  }

  server.post("/mcp", { ...CALL, onRequest: checkOrigin }, async (request, reply) => {
    const message = decode(messageSchema, request.body);
    // The SDK answers with a stream. Read whole, it counts among the unread answers, and the tool has run by the end.
    async function answerWhole(): Promise<Buffer> {
      const response = await answer(request, message);
      const body = Buffer.from(await response.arrayBuffer());
      reply.status(response.status).headers(Object.fromEntries(response.headers));
      return body;
    }
    const tool = TOOLS[toolCall.safeParse(message).data?.params.name ?? ""];
    if (!tool?.isCostly) return answerWhole();
    // An index that cannot answer is the tool's to report, in MCP's own form and outside the lane.
    const isReady = await awaitIndex(service).then(
      () => true,
      () => false,
    );
    return isReady ? inLaneOf(request, answerWhole) : answerWhole();
  });
  server.get("/mcp", { ...LISTEN, onRequest: checkOrigin }, (request) => answer(request));
  server.addHook("onClose", async () => (await handler)?.close());
}
