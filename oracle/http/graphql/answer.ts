// A query's way to its answer: it is checked, planned, loaded, measured and executed.
import type { FastifyRequest } from "fastify";
import {
  type ExecutionArgs,
  type ExecutionResult,
  getOperationAST,
  getVariableValues,
  GraphQLError,
  OperationTypeNode,
} from "graphql";
import type { RequestParams } from "graphql-http";
import type { Service } from "../../service/context.ts";
import { withIndex } from "../../service/freshness.ts";
import { WATCHED_MS } from "../../service/games.ts";
import { answerCostly } from "../costly.ts";
import type { Gate } from "../gate.ts";
import { isQuickToRead, readDocument } from "./document.ts";
import { executeLoaded } from "./execute.ts";
import { refusal } from "./limits.ts";
import { load } from "./load.ts";
import { type Plan, planReads } from "./plan.ts";
import { SCHEMA } from "./schema.ts";
import { requireSmallAnswer } from "./size.ts";

/** A query that is valid and within every limit that can be checked beforehand. */
interface Prepared extends Plan {
  args: ExecutionArgs;
}

/** What validation found. */
class Invalid extends AggregateError {}

/** Returns the result, or why the query is refused. */
export async function answerQuery(
  service: Service,
  request: FastifyRequest,
  params: RequestParams,
): Promise<ExecutionResult | GraphQLError[]> {
  const { gate } = request.server;
  try {
    // A long query waits as text, which takes far less memory than its document.
    const prepared = isQuickToRead(params.query) ? prepare(params) : undefined;
    if (prepared?.isQuick) return await run(service, gate, prepared);
    return await answerCostly(service, request, () => run(service, gate, prepared ?? prepare(params)));
  } catch (error) {
    if (error instanceof GraphQLError) return [error];
    if (error instanceof Invalid) return error.errors as GraphQLError[];
    throw error;
  }
}

function prepare({ query, variables, operationName }: RequestParams): Prepared {
  const { document, fragments, errors } = readDocument(query);
  if (errors.length > 0) throw new Invalid(errors);

  const operation = getOperationAST(document, operationName);
  if (!operation) throw refusal("invalid_query", "`operationName` must name one of the document's operations.");
  if (operation.operation !== OperationTypeNode.QUERY) {
    throw refusal("invalid_query", `Only queries are served, and this is a ${operation.operation}.`);
  }
  const given = getVariableValues(SCHEMA, operation.variableDefinitions ?? [], variables ?? {}, { maxErrors: 10 });
  if (given.errors) throw new Invalid(given.errors);

  const plan = planReads(operation, { fragments, variables: given.coerced });
  return { ...plan, args: { schema: SCHEMA, document, operationName, variableValues: variables } };
}

async function run(service: Service, gate: Gate, { shape, isQuick, args }: Prepared): Promise<ExecutionResult> {
  service.indexer.nudge(WATCHED_MS);
  const { escrow } = service.deployment;
  const { collation } = service.store;
  const rootValue = await withIndex(service, isQuick ? "readPromptly" : "readAtLength", (db, cursor) =>
    load({ db, cursor, escrow, collation }, shape.below),
  );
  requireSmallAnswer(rootValue, shape);
  return executeLoaded({ ...args, rootValue }, isQuick ? undefined : () => gate.nextStepIfDue());
}
