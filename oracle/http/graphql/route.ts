// /graphql, by POST or GET. graphql-http chooses the media type and the status of an answer to a query. Whatever else
// goes wrong is a problem document, as on every other route.
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { createHandler, type RequestParams } from "graphql-http";
import * as z from "zod";
import { decode, object, parseJson } from "../../protocol/fields.ts";
import { Problem } from "../../protocol/problems.ts";
import type { Service } from "../../service/context.ts";
import { described } from "../route.ts";
import { answerQuery } from "./answer.ts";

const requestSchema = object({
  query: z.string("must be a GraphQL query, as a string"),
  variables: z.record(z.string(), z.unknown(), "must be a JSON object").nullish(),
  operationName: z.string("must be a string").nullish(),
});

/** In a URL, `variables` is JSON as text. Clients add parameters of their own, so others are ignored. */
const inUrlSchema = requestSchema.extend({ variables: z.string("must be a JSON object").optional() });

const DESCRIPTION = {
  summary: "Query the index in GraphQL, with the subgraph's schema. A faulty query is answered with `errors`.",
  answer: z.object({
    data: z.record(z.string(), z.unknown()).nullish(),
    errors: z.array(z.looseObject({ message: z.string() })).optional(),
  }),
};

/** GraphQL over HTTP has a server refuse a POST of no type. `fetch` calls such a body text/plain. */
function requireJsonNamed({ headers: { accept = "", "content-type": type = "text/plain" } }: FastifyRequest): void {
  if (!type.startsWith("text/plain") || accept.includes("application/json")) return;
  throw new Problem("invalid_message", "A POST to /graphql needs the header Content-Type: application/json.");
}

export function addGraphql(server: FastifyInstance, service: Service): void {
  const handle = createHandler<FastifyRequest, RequestParams>({
    // Read by our schemas, so that a malformed request is a problem document that names its field.
    parseRequestParams: ({ context }) => context,
    onSubscribe: ({ raw }, params) => answerQuery(service, raw, params),
  });

  async function respond(request: FastifyRequest, reply: FastifyReply, given: unknown): Promise<FastifyReply> {
    const { method, url, headers } = request;
    const context = decode(requestSchema, given);
    const [body, init] = await handle({ method, url, headers, body: null, raw: request, context });
    // An unread string would be held twice: by Node, and as the bytes on their way.
    return reply
      .status(init.status)
      .headers(init.headers ?? {})
      .send(Buffer.from(body ?? ""));
  }

  const byPost = described({ ...DESCRIPTION, name: "queryIndex", body: requestSchema });
  server.post("/graphql", byPost, (request, reply) => {
    requireJsonNamed(request);
    return respond(request, reply, request.body);
  });

  const byGet = described({ ...DESCRIPTION, name: "queryIndexByGet", query: inUrlSchema });
  server.get("/graphql", byGet, (request, reply) => {
    const { variables, query, operationName } = decode(inUrlSchema, request.query, "query");
    const given = {
      query,
      operationName: operationName || null,
      variables: variables ? parseJson(variables, "variables") : null,
    };
    return respond(request, reply, given);
  });
}
