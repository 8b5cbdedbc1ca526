// The routes by which a player with no ETH deposits.
import { z } from "zod";
import { gameSchema } from "../protocol/documents.ts";
import { address, big, object, signature, uint256 } from "../protocol/fields.ts";
import { prepareDeposit } from "../service/authorization.ts";
import { takeDeposit } from "../service/take-deposit.ts";
import { gamePath } from "./messages.ts";
import { route } from "./route.ts";

const validBefore = uint256.describe("The Unix time, in seconds, from which the signature is void.");

export const DEPOSIT_ROUTES = [
  route({
    method: "GET",
    path: "/v1/games/:id/authorization",
    summary: "Prepare the typed data that a wallet signs to deposit with no ETH. By default it lasts ten minutes.",
    params: gamePath,
    query: z.strictObject({ wallet: address, validBefore: validBefore.optional() }, "takes only wallet, validBefore"),
    answer: z.object({
      validBefore: big,
      typedData: gameSchema.shape.proposal
        .unwrap()
        .shape.typedData.describe("For eth_signTypedData_v4. Check `to` and `value` before you sign."),
    }),
    problems: ["unknown_game", "wrong_status", "already_deposited", "authorization_expired", "relay_off"],
    handle: async (service, { params, query }) => ({
      document: await prepareDeposit(service, { gameId: params.id, ...query }),
    }),
  }),
  route({
    method: "POST",
    path: "/v1/games/:id/deposits",
    summary: "Relay a signed deposit at the operator's cost.",
    params: gamePath,
    body: object({ wallet: address, validBefore, signature }),
    answer: gameSchema,
    problems: [
      "bad_signature",
      "read_only",
      "relay_off",
      "relay_cap_reached",
      "relay_too_costly",
      "unknown_game",
      "wrong_status",
      "already_deposited",
      "deposit_refunded",
      "authorization_expired",
      "authorization_used",
      "insufficient_balance",
      "wallet_frozen",
      "token_paused",
      "relay_failed",
      "too_large",
    ],
    async handle(service, { params, body }) {
      const { repeat, game } = await takeDeposit(service, { gameId: params.id, ...body });
      return { status: repeat ? 200 : 202, document: game };
    },
  }),
];
