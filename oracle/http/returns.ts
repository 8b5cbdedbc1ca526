// The routes by which money that was sent with a plain transfer comes back.
import { bytes32, object } from "../protocol/fields.ts";
import type { ProblemCode } from "../protocol/problems.ts";
import { returnListSchema, returnSchema } from "../protocol/returns.ts";
import { approveReturn, listReturns, QUEUED_RETURNS, requestReturn } from "../service/returns.ts";
import { envelope } from "./messages.ts";
import { filter, filters } from "./queries.ts";
import { route, STORED } from "./route.ts";

const RETURN_PROBLEMS: ProblemCode[] = ["read_only", "no_transfer", "not_final", "return_impossible"];

export const RETURN_ROUTES = [
  route({
    name: "listReturns",
    method: "GET",
    path: "/v1/returns",
    summary: `List the ${QUEUED_RETURNS} largest returns that have not gone out yet, or all those of one transaction.`,
    query: filters({ transferHash: filter(bytes32) }),
    answer: returnListSchema,
    handle: async (service, { query }) => ({ document: { returns: await listReturns(service, query.transferHash) } }),
  }),
  route({
    name: "requestReturn",
    method: "POST",
    path: "/v1/returns",
    summary: "Ask for a plain transfer to the escrow to go back to its sender. A person then approves it.",
    body: object({ transferHash: bytes32 }),
    answer: returnListSchema,
    statuses: STORED,
    problems: [...RETURN_PROBLEMS, "too_small"],
    async handle(service, { body }) {
      const { repeat, returns } = await requestReturn(service, body.transferHash);
      return { status: repeat ? 200 : 202, document: { returns } };
    },
  }),
  route({
    name: "postReturnApproval",
    method: "POST",
    path: "/v1/returns/approval",
    summary: "Approve the return of one transfer.",
    body: envelope(returnSchema),
    answer: returnListSchema,
    statuses: STORED,
    problems: [...RETURN_PROBLEMS, "bad_signature"],
    async handle(service, { body: { message, signature } }) {
      const { repeat, returns } = await approveReturn(service, message, signature);
      return { status: repeat ? 200 : 202, document: { returns } };
    },
  }),
];
