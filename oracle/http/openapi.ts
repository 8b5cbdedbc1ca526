// GET /openapi.json, made from the routes as the server has them, and from the schemas that validate them.
import type { FastifyInstance } from "fastify";
import * as z from "zod";
import { announcementSchema } from "../protocol/announcement.ts";
import { commitmentSchema } from "../protocol/commitment.ts";
import {
  gamePageSchema,
  gameSchema,
  preparedDepositSchema,
  statusSchema,
  verdictSchema,
} from "../protocol/documents.ts";
import { streamEventSchema } from "../protocol/events.ts";
import { messageSchemas, seatSchema } from "../protocol/messages.ts";
import { type ProblemCode, type ProblemDocument, PROBLEMS } from "../protocol/problems.ts";
import { receiptSchema } from "../protocol/receipt.ts";
import { domainOf, type Signables, TYPES } from "../protocol/typed-data.ts";
import type { Service } from "../service/context.ts";
import { described, type Description } from "./route.ts";
import { description, version } from "./manifest.ts";

type Operation = Description & { method: string; path: string };

const problemSchema = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.enum(Object.keys(PROBLEMS) as ProblemCode[]).describe("Stable, for programs to switch on."),
  detail: z.string(),
  hint: z.string().describe("What to do next."),
  field: z.string().optional(),
  wallets: z.array(z.string()).optional(),
  recovered: z.string().nullish(),
  domain: z.looseObject({}).optional(),
  gameStatus: z.string().optional(),
  notBefore: z.string().optional().describe("The Unix time, in seconds, from which the same request will be taken."),
} satisfies Record<keyof ProblemDocument, z.ZodType>);

/** The schemas that are known by name. The rest are named after their routes. */
const NAMED = {
  ...messageSchemas,
  Announcement: announcementSchema,
  Commitment: commitmentSchema,
  StreamEvent: streamEventSchema,
  Seat: seatSchema,
  Game: gameSchema,
  GamePage: gamePageSchema,
  PreparedDeposit: preparedDepositSchema,
  Verdict: verdictSchema,
  Receipt: receiptSchema,
  Status: statusSchema,
  Problem: problemSchema,
};

const OPTIONS = described({ name: "getOpenApi", summary: "This description.", answer: z.looseObject({}) });

export function addOpenApi(server: FastifyInstance, service: Service): void {
  const operations: Operation[] = [];
  server.addHook("onRoute", ({ method, url, config }) => {
    if (!config?.description) return;
    // Fastify gives every GET a HEAD, with the same options.
    for (const one of [method].flat()) {
      if (one !== "HEAD") operations.push({ ...config.description, method: one.toLowerCase(), path: url });
    }
  });
  let text: string | undefined;
  server.get("/openapi.json", OPTIONS, (_, reply) =>
    reply.type("application/json").send((text ??= JSON.stringify(documentOf(service, operations)))),
  );
}

const uri = (id: string): string => `#/components/schemas/${id}`;
const without = (keys: string[], schema: object): object =>
  Object.fromEntries(Object.entries(schema).filter(([key]) => !keys.includes(key)));

function documentOf(service: Service, operations: Operation[]): object {
  const names = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(NAMED)) names.add(schema, { id });
  function refer(schema: z.ZodType, id: string): object {
    if (!names.has(schema)) names.add(schema, { id });
    return { $ref: uri(names.get(schema)?.id ?? id) };
  }

  const paths: Record<string, Record<string, object>> = {};
  for (const operation of operations) {
    (paths[operation.path.replace(/:(\w+)/g, "{$1}")] ??= {})[operation.method] = operationOf(operation, refer);
  }
  // What travels is a codec's input, in an answer as in a request.
  const schemas = Object.entries(z.toJSONSchema(names, { io: "input", uri }).schemas);
  return {
    openapi: "3.1.0",
    info: { title: "island-escrow", version, summary: description, description: conventions(service) },
    servers: [{ url: service.publicUrl() }],
    security: [],
    paths,
    components: {
      schemas: Object.fromEntries(schemas.map(([id, schema]) => [id, without(["$schema", "$id", "id"], schema)])),
    },
  };
}

function conventions({ deployment }: Service): string {
  const posted = [...Object.keys(messageSchemas), "Announcement", "Commitment", "Withdrawal", "Claim"];
  const structs = posted.flatMap((type) => Object.entries(TYPES[type as keyof Signables]));
  const spelt = structs.map(([name, fields]) => `${name}(${fields.map(({ type, name }) => `${type} ${name}`).join()})`);
  return [
    "Reads are public and writes are signed, so there are no API keys. Integers travel as decimal strings. Amounts are base units, a million to the USDC.",
    `A \`message\` is signed by EIP-712, in the domain \`${JSON.stringify(domainOf(deployment))}\`, as one of:`,
    ["```text", ...new Set(spelt), "```"].join("\n"),
  ].join("\n\n");
}

function operationOf(operation: Operation, refer: (schema: z.ZodType, id: string) => object): object {
  const { name = "", summary, path, params, query, body, answer, statuses = { 200: "The answer." } } = operation;
  const json = (schema: z.ZodType, role: string): object => ({
    "application/json": { schema: refer(schema, name.replace(/^./, (first) => first.toUpperCase()) + role) },
  });
  const content = typeof answer === "string" ? { [answer]: {} } : json(answer, "Answer");
  // A page takes any text in its path, and says itself what is wrong with it.
  const anyText = Object.fromEntries((path.match(/(?<=:)\w+/g) ?? []).map((key) => [key, z.string()]));
  return {
    operationId: operation.name,
    summary,
    parameters: [...parametersOf("path", params ?? z.object(anyText)), ...(query ? parametersOf("query", query) : [])],
    requestBody: body && { required: true, content: json(body, "Request") },
    responses: {
      ...Object.fromEntries(
        Object.entries(statuses).map(([status, description]) => [status, { description, content }]),
      ),
      ...refusalsOf(operation),
    },
  };
}

function parametersOf(place: "path" | "query", schema: z.ZodObject): object[] {
  const { properties = {}, required = [] } = z.toJSONSchema(schema, { io: "input" });
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: place,
    required: required.includes(name),
    description: (schema as z.core.JSONSchema.BaseSchema).description,
    schema: without(["description"], schema as object),
  }));
}

function refusalsOf({ params, query, body, problems = [] }: Operation): object {
  const codes = [...problems];
  if (params ?? query ?? body) codes.push("invalid_message");
  if (body) codes.push("too_large");
  const refusal = (codes: ProblemCode[]): object => ({
    description: codes.map((code) => `- \`${code}\`: ${PROBLEMS[code].title}. ${PROBLEMS[code].hint}`).join("\n"),
    content: { "application/problem+json": { schema: { $ref: uri("Problem") } } },
  });
  const byStatus = Map.groupBy(codes, (code) => PROBLEMS[code].status);
  return {
    ...Object.fromEntries([...byStatus].map(([status, codes]) => [status, refusal(codes)])),
    default: refusal([
      "rate_limited",
      "too_many_at_once",
      "internal",
      "chain_unavailable",
      "store_unavailable",
      "database_locked",
    ]),
  };
}
