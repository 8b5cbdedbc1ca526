// Every failure leaves as a problem document, whoever raised it.
import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { LIMITS } from "../protocol/messages.ts";
import { Problem } from "../protocol/problems.ts";
import { chainErrorOf, explain } from "../rpc/errors.ts";
import { storeUnavailable } from "../service/status.ts";
import { StoreError } from "../store/store.ts";

const RETRY_AFTER_SECONDS = 2;

export function toProblem(error: unknown, log: FastifyRequest["log"]): Problem {
  if (error instanceof Problem) return error;
  if (chainErrorOf(error)) return new Problem("chain_unavailable", explain(error));

  const { statusCode = 500, message } = error as FastifyError;
  if (statusCode === 413) return new Problem("too_large", `The body is larger than ${LIMITS.bodyBytes / 1024} KiB.`);
  if (statusCode < 500) return new Problem("invalid_message", message);

  log.error({ reason: explain(error), stack: (error as Error).stack }, "a request failed");
  return error instanceof StoreError
    ? storeUnavailable(error)
    : new Problem("internal", "The oracle failed. Its log has the cause.");
}

export function sendProblem(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
  const { document } = toProblem(error, request.log);
  if (document.status === 503 || document.code === "too_many_at_once") reply.header("retry-after", RETRY_AFTER_SECONDS);
  void reply.status(document.status).type("application/problem+json").send(document);
}
