// POST /graphql. A faulty query is answered as graph-node answers it, with 200 and `errors`. Whatever else goes wrong
// is a problem document, as on every other route.
import type { FastifyInstance } from "fastify";
import {
  executeSync,
  type ExecutionResult,
  getOperationAST,
  getVariableValues,
  GraphQLError,
  OperationTypeNode,
} from "graphql";
import { z } from "zod";
import { decode, object } from "../../protocol/fields.ts";
import type { Service } from "../../service/context.ts";
import { withIndex } from "../../service/freshness.ts";
import { WATCHED_MS } from "../../service/games.ts";
import { described } from "../route.ts";
import { readDocument } from "./document.ts";
import { refusal } from "./limits.ts";
import { load, resolveLoaded } from "./load.ts";
import { planReads } from "./plan.ts";
import { SCHEMA } from "./schema.ts";

const requestSchema = object({
  query: z.string("must be a GraphQL query, as a string"),
  variables: z.record(z.string(), z.unknown(), "must be a JSON object").nullish(),
  operationName: z.string("must be a string").nullish(),
});

const OPTIONS = described({
  name: "queryIndex",
  summary: "Query the index in GraphQL, with the subgraph's schema. A faulty query is answered 200, with `errors`.",
  body: requestSchema,
  answer: z.object({
    data: z.record(z.string(), z.unknown()).nullish(),
    errors: z.array(z.looseObject({ message: z.string() })).optional(),
  }),
});

export function addGraphql(server: FastifyInstance, service: Service): void {
  server.post("/graphql", OPTIONS, ({ body }) =>
    answer(service, decode(requestSchema, body)).catch((error: unknown) => {
      if (error instanceof GraphQLError) return { errors: [error] };
      throw error;
    }),
  );
}

async function answer(service: Service, request: z.output<typeof requestSchema>): Promise<ExecutionResult> {
  const { query, variables, operationName } = request;
  const checked = readDocument(query);
  const { document, errors } = checked;
  if (errors.length > 0) return { errors };

  const operation = getOperationAST(document, operationName);
  if (!operation) throw refusal("invalid_query", "`operationName` must name one of the document's operations.");
  if (operation.operation !== OperationTypeNode.QUERY) {
    throw refusal("invalid_query", `Only queries are served, and this is a ${operation.operation}.`);
  }
  const given = getVariableValues(SCHEMA, operation.variableDefinitions ?? [], variables ?? {}, { maxErrors: 10 });
  if (given.errors) return { errors: given.errors };
  const reads = planReads(checked, operation, given.coerced);

  service.indexer.nudge(WATCHED_MS);
  const { escrow } = service.deployment;
  const { collation } = service.store;
  const rootValue = await withIndex(service, "read", (db, cursor) => load({ db, cursor, escrow, collation }, reads));

  const result = executeSync({
    schema: SCHEMA,
    document,
    operationName,
    variableValues: variables,
    rootValue,
    fieldResolver: resolveLoaded,
  });
  const fault = result.errors?.find(({ originalError }) => originalError && !(originalError instanceof GraphQLError));
  if (fault) throw new Error(fault.message);
  return result;
}
