// POST /mcp. The SDK is large, so it is loaded by the first request that needs it.
import type { McpHttpHandler } from "@modelcontextprotocol/server";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import * as z from "zod";
import { Problem } from "../../protocol/problems.ts";
import type { Service } from "../../service/context.ts";
import { awaitIndex, passGate } from "../costly.ts";
import { sendProblem } from "../problems.ts";
import { described } from "../route.ts";
import { TOOLS } from "./tools.ts";

/** The SDK checks the rest. It would also take a batch, whose calls would all count as one against the rate limit. */
const messageSchema = z.looseObject({}).describe("One JSON-RPC message.");

const toolCall = z.object({ method: z.literal("tools/call"), params: z.object({ name: z.string() }) });

const rpcError = (code: number, message: string): object => ({ jsonrpc: "2.0", id: null, error: { code, message } });

const FORBIDDEN = rpcError(-32000, "This site may not call /mcp. The operator can add it to ISLAND_MCP_ORIGINS.");
const NOT_ONE_MESSAGE = rpcError(-32600, "The body must be one JSON-RPC message.");

/** JSON-RPC has its own error for a body that is not JSON. */
function errorHandler(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
  const isUnreadable = error instanceof Problem && error.document.code === "invalid_message";
  if (isUnreadable) void reply.status(400).send(rpcError(-32700, error.document.detail));
  else sendProblem(error, request, reply);
}

const OTHER_SITE = { 403: "The Origin header names a site that is not allowed." };

const CALL = described({
  name: "callMcp",
  summary: "The Model Context Protocol, over Streamable HTTP: a player's steps as tools.",
  body: messageSchema,
  answer: messageSchema,
  statuses: {
    200: "The response. Before revision 2026-07-28, it is a server-sent event.",
    202: "A notification.",
    400: "The body is not one JSON-RPC message.",
    ...OTHER_SITE,
  },
});
const NO_SESSION = described({
  summary: "Tells an MCP client that there is no stream to listen to, and no session to end.",
  answer: messageSchema,
  statuses: { 405: "There is neither.", ...OTHER_SITE },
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
    handler ??= import("./server.ts").then(({ createHandler }) => createHandler(service, server.gate));
    const headers = Object.entries(raw.headersDistinct).map(([name, values = []]): [string, string] => [
      name,
      values.join(", "),
    ]);
    return (await handler).fetch(new Request(`${service.publicUrl()}/mcp`, { method, headers }), { parsedBody });
  }

  server.post("/mcp", { ...CALL, onRequest: checkOrigin, errorHandler }, async (request, reply) => {
    const message = messageSchema.safeParse(request.body).data;
    if (!message) return reply.status(400).send(NOT_ONE_MESSAGE);
    // The SDK answers with a stream. Read whole, it counts among the unread answers, and the tool has run by the end.
    async function answerWhole(): Promise<Buffer> {
      const response = await answer(request, message);
      const body = Buffer.from(await response.arrayBuffer());
      reply.status(response.status).headers(Object.fromEntries(response.headers));
      return body;
    }
    const tool = TOOLS[toolCall.safeParse(message).data?.params.name ?? ""];
    if (!tool?.isCostly) return answerWhole();
    // An index that cannot answer is the tool's to report, in MCP's own form and outside the gate.
    const isReady = await awaitIndex(service).then(
      () => true,
      () => false,
    );
    return isReady ? passGate(request, answerWhole) : answerWhole();
  });
  // Some clients name a content type for a DELETE, whose empty body would then be refused as JSON.
  server.addHttpMethod("DELETE", { hasBody: false, overrideExisting: true });
  server.route({
    ...NO_SESSION,
    method: ["GET", "DELETE"],
    url: "/mcp",
    onRequest: checkOrigin,
    handler: (request) => answer(request),
  });
  server.addHook("onClose", async () => (await handler)?.close());
}
