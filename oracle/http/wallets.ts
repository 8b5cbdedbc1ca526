// The routes about one wallet: its games, and its ways out with no ETH.
import * as z from "zod";
import { claimAnswerSchema, gameSchema, walletGamesSchema } from "../protocol/documents.ts";
import { claimSchema, NO_SECOND_RELAY, withdrawalSchema } from "../protocol/exits.ts";
import { address } from "../protocol/fields.ts";
import { takeClaim, takeWithdrawal } from "../service/take-exit.ts";
import { listWalletGames } from "../service/wallets.ts";
import { RELAY_PROBLEMS } from "./deposits.ts";
import { envelope, gamePath, requireSameGame } from "./messages.ts";
import { filters, pageFilters, USUAL_PAGE } from "./queries.ts";
import { route, STORED } from "./route.ts";

export const WALLET_ROUTES = [
  route({
    name: "listWalletGames",
    method: "GET",
    path: "/v1/wallets/:wallet/games",
    summary: "List a wallet's games, newest first, with what it paid, won, got back and can still claim.",
    params: z.object({ wallet: address }),
    query: filters(pageFilters),
    answer: walletGamesSchema,
    isCostly: true,
    handle: async (service, { params, query }) => ({
      document: await listWalletGames(service, { ...params, ...query, limit: query.limit ?? USUAL_PAGE }),
    }),
  }),
  route({
    name: "relayWithdrawal",
    method: "POST",
    path: "/v1/games/:id/withdrawals",
    summary: `Have a deposit in an open game sent back, at the operator's cost. ${NO_SECOND_RELAY}`,
    params: gamePath,
    body: envelope(withdrawalSchema),
    answer: gameSchema,
    statuses: { ...STORED, 200: "The deposit is on its way back already, or has gone back." },
    problems: [...RELAY_PROBLEMS, "not_a_depositor", "conflict", "withdrawal_too_soon"],
    async handle(service, { params, body: { message, signature } }) {
      requireSameGame(params.id, message);
      const { repeat, game } = await takeWithdrawal(service, message, signature);
      return { status: repeat ? 200 : 202, document: game };
    },
  }),
  route({
    name: "relayClaim",
    method: "POST",
    path: "/v1/claims",
    summary: "Have a wallet's credit sent to it now, at the operator's cost.",
    body: envelope(claimSchema),
    answer: claimAnswerSchema,
    statuses: { 200: "The wallet has no credit.", 202: "The credit is being sent." },
    problems: ["bad_signature", "read_only", "authorization_expired", "wallet_frozen", "token_paused"],
    async handle(service, { body: { message, signature } }) {
      const credit = await takeClaim(service, message, signature);
      return { status: credit > 0n ? 202 : 200, document: { wallet: message.wallet, credit } };
    },
  }),
];
