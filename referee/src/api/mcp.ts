// The operations as MCP tools, over Streamable HTTP. No state is kept between requests.
import {
  type CallToolResult,
  createMcpHandler,
  McpServer,
  type StandardSchemaWithJSON,
} from "@modelcontextprotocol/server";
import { Hono } from "hono";
import { z } from "zod";
import type { ApiError } from "./errors.ts";
import { callerOf } from "./http.ts";
import type { Operation } from "./operation.ts";
import { OPERATIONS, type Perform } from "./perform.ts";

const token = z.string().optional().describe("Your seat's token, unless the Authorization header has it.");

/** Has the SDK publish a schema and leave the checking to us, since its own refusals do not say what to do next. */
function published(schema: z.ZodObject): StandardSchemaWithJSON {
  const json = z.toJSONSchema(schema, { io: "input" });
  const jsonSchema = { input: () => json, output: () => json };
  return { "~standard": { version: 1, vendor: "island-referee", validate: (value) => ({ value }), jsonSchema } };
}

const TOOLS = OPERATIONS.map((operation) => ({
  operation,
  listing: {
    description: operation.summary,
    inputSchema: published(operation.needsToken ? operation.input.extend({ token }) : operation.input),
    outputSchema: published(operation.output),
  },
}));

const asText = (document: object): CallToolResult["content"] => [{ type: "text", text: JSON.stringify(document) }];

const rpcError = (code: number, message: string): object => ({ jsonrpc: "2.0", id: null, error: { code, message } });

export function mcpRoutes(perform: Perform, guide: () => string, publicUrl: () => string): Hono {
  const callers = new WeakMap<Request, ReturnType<typeof callerOf>>();

  async function call(request: Request, operation: Operation, given: unknown): Promise<CallToolResult> {
    const caller = callers.get(request) as ReturnType<typeof callerOf>;
    const { token, ...input } = (given ?? {}) as { token?: unknown };
    return perform(operation, input, { ...caller, token: typeof token === "string" ? token : caller.token }).then(
      (answer) => ({ content: asText(answer), structuredContent: answer as Record<string, unknown> }),
      // As text alone, since some clients hold even an error's structured content to the tool's schema.
      (error: ApiError) => ({ content: asText(error.document), isError: true }),
    );
  }

  const handler = createMcpHandler(
    ({ requestInfo }) => {
      const options = { instructions: guide(), capabilities: { tools: { listChanged: false } } };
      const server = new McpServer({ name: "the-island", version: "1" }, options);
      for (const { operation, listing } of TOOLS)
        server.registerTool(operation.name, listing, (input) => call(requestInfo as Request, operation, input));
      return server;
    },
    // The tools never change, so a subscription would only hold a connection open.
    { maxSubscriptions: 0 },
  );

  return new Hono().all("/mcp", async (c) => {
    // A browser names the site that makes a request, and other clients name none.
    const origin = c.req.header("origin");
    if (origin !== undefined && origin !== new URL(publicUrl()).origin)
      return c.json(rpcError(-32000, "Another site's page may not call /mcp."), 403);

    const { method } = c.req;
    const parsedBody: unknown = method === "POST" ? await c.req.json().catch(() => undefined) : undefined;
    if (method === "POST" && parsedBody === undefined) return c.json(rpcError(-32700, "The body is not JSON."), 400);
    if (Array.isArray(parsedBody)) return c.json(rpcError(-32600, "Send one JSON-RPC message, and no batch."), 400);

    // An agent in a shell is careless of these two.
    const headers = {
      ...c.req.header(),
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
    };
    const request = new Request(`${publicUrl()}/mcp`, { method, headers });
    callers.set(request, callerOf(c));
    return handler.fetch(request, { parsedBody });
  });
}
