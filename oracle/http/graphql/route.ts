// /graphql, by POST or GET. A faulty query is answered as graph-node answers it, with 200 and `errors`. Whatever else goes wrong
// is a problem document, as on every other route.
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import {
  getOperationAST,
  getVariableValues,
  GraphQLError,
  type OperationDefinitionNode,
  OperationTypeNode,
} from "graphql";
import { z } from "zod";
import { decode, object, parseJson } from "../../protocol/fields.ts";
import type { Service } from "../../service/context.ts";
import { withIndex } from "../../service/freshness.ts";
import { WATCHED_MS } from "../../service/games.ts";
import { takeTurn } from "../../service/turns.ts";
import { answerCostly } from "../costly.ts";
import { described } from "../route.ts";
import { writeAnswer } from "./answer.ts";
import { isQuickToRead, readDocument } from "./document.ts";
import { refusal } from "./limits.ts";
import { load } from "./load.ts";
import { type Plan, planReads } from "./plan.ts";
import { SCHEMA } from "./schema.ts";
import type { Scope } from "./selections.ts";

const requestSchema = object({
  query: z.string("must be a GraphQL query, as a string"),
  variables: z.record(z.string(), z.unknown(), "must be a JSON object").nullish(),
  operationName: z.string("must be a string").nullish(),
});

/** In a URL, `variables` is JSON as text. Clients add parameters of their own, so others are ignored. */
const inUrlSchema = requestSchema.extend({ variables: z.string("must be a JSON object").optional() });

const DESCRIPTION = {
  summary: "Query the index in GraphQL, with the subgraph's schema. A faulty query is answered 200, with `errors`.",
  answer: z.object({
    data: z.record(z.string(), z.unknown()).nullish(),
    errors: z.array(z.looseObject({ message: z.string() })).optional(),
  }),
};

type Request = z.output<typeof requestSchema>;

/** A query that is valid and within every limit that can be checked beforehand. */
interface Prepared extends Plan {
  operation: OperationDefinitionNode;
  scope: Scope;
}

export function addGraphql(server: FastifyInstance, service: Service): void {
  async function respond(request: FastifyRequest, reply: FastifyReply, given: Request): Promise<unknown> {
    try {
      const json = await answer(service, request, given);
      reply.type("application/json; charset=utf-8");
      return json;
    } catch (error) {
      if (error instanceof GraphQLError) return { errors: [error] };
      if (error instanceof Invalid) return { errors: error.errors };
      throw error;
    }
  }

  const byPost = described({ ...DESCRIPTION, name: "queryIndex", body: requestSchema });
  server.post("/graphql", byPost, (request, reply) => respond(request, reply, decode(requestSchema, request.body)));

  const byGet = described({ ...DESCRIPTION, name: "queryIndexByGet", query: inUrlSchema });
  server.get("/graphql", byGet, async (request, reply) => {
    await takeTurn();
    const { variables, query, operationName } = decode(inUrlSchema, request.query, "query");
    const given = {
      query,
      operationName: operationName || null,
      variables: variables ? parseJson(variables, "variables") : null,
    };
    // A cache on the way would otherwise be free to keep an answer to a GET.
    return respond(request, reply.header("cache-control", "no-store"), decode(requestSchema, given));
  });
}

async function answer(service: Service, request: FastifyRequest, given: Request): Promise<Buffer | string> {
  // A long query waits as text, which takes far less memory than its document.
  const prepared = isQuickToRead(given.query) ? prepare(given) : undefined;
  if (prepared?.isQuick) return run(service, prepared);
  return answerCostly(service, request, () => run(service, prepared ?? prepare(given)));
}

/** What validation found. */
class Invalid extends AggregateError {}

function prepare({ query, variables, operationName }: Request): Prepared {
  const checked = readDocument(query);
  const { document, fragments, errors } = checked;
  if (errors.length > 0) throw new Invalid(errors);

  const operation = getOperationAST(document, operationName);
  if (!operation) throw refusal("invalid_query", "`operationName` must name one of the document's operations.");
  if (operation.operation !== OperationTypeNode.QUERY) {
    throw refusal("invalid_query", `Only queries are served, and this is a ${operation.operation}.`);
  }
  const given = getVariableValues(SCHEMA, operation.variableDefinitions ?? [], variables ?? {}, { maxErrors: 10 });
  if (given.errors) throw new Invalid(given.errors);
  return { ...planReads(checked, operation, given.coerced), operation, scope: { fragments, variables: given.coerced } };
}

async function run(service: Service, { reads, isQuick, operation, scope }: Prepared): Promise<Buffer | string> {
  service.indexer.nudge(WATCHED_MS);
  const { escrow } = service.deployment;
  const { collation } = service.store;
  const root = await withIndex(service, isQuick ? "readPromptly" : "readAtLength", (db, cursor) =>
    load({ db, cursor, escrow, collation }, reads),
  );
  return writeAnswer(operation, scope, root);
}
