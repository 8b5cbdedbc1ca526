// The routes by which a player with no ETH deposits.
import { gameSchema, preparedDepositSchema } from "../protocol/documents.ts";
import { address, object, signature, uint256 } from "../protocol/fields.ts";
import type { ProblemCode } from "../protocol/problems.ts";
import { prepareDeposit } from "../service/authorization.ts";
import { takeDeposit } from "../service/take-deposit.ts";
import { gamePath } from "./messages.ts";
import { filters } from "./queries.ts";
import { route, STORED } from "./route.ts";

const validBefore = uint256.describe("The Unix time, in seconds, from which the signature is void.");

export const depositToPrepare = filters({ wallet: address, validBefore: validBefore.optional() });
export const signedDeposit = object({ wallet: address, validBefore, signature });

/** What can refuse anything that the operator would pay the gas of. */
export const RELAY_PROBLEMS: ProblemCode[] = [
  "bad_signature",
  "read_only",
  "relay_off",
  "relay_cap_reached",
  "relay_too_costly",
  "unknown_game",
  "wrong_status",
];

export const DEPOSIT_ROUTES = [
  route({
    name: "prepareDeposit",
    method: "GET",
    path: "/v1/games/:id/authorization",
    summary: "Prepare the typed data that a wallet signs to deposit with no ETH. By default it lasts ten minutes.",
    params: gamePath,
    query: depositToPrepare,
    answer: preparedDepositSchema,
    problems: [
      "unknown_game",
      "wrong_status",
      "already_deposited",
      "deposit_refunded",
      "deposit_released",
      "authorization_expired",
      "relay_off",
    ],
    handle: async (service, { params, query }) => ({
      document: await prepareDeposit(service, { gameId: params.id, ...query }),
    }),
  }),
  route({
    name: "relayDeposit",
    method: "POST",
    path: "/v1/games/:id/deposits",
    summary: "Relay a signed deposit at the operator's cost.",
    params: gamePath,
    body: signedDeposit,
    answer: gameSchema,
    statuses: STORED,
    problems: [
      ...RELAY_PROBLEMS,
      "already_deposited",
      "deposit_refunded",
      "deposit_released",
      "authorization_expired",
      "authorization_used",
      "insufficient_balance",
      "wallet_frozen",
      "token_paused",
      "wallet_not_deployed",
      "wallet_not_updated",
      "delegate_refuses",
      "relay_failed",
    ],
    async handle(service, { params, body }) {
      const { repeat, game } = await takeDeposit(service, { gameId: params.id, ...body });
      return { status: repeat ? 200 : 202, document: game };
    },
  }),
];
