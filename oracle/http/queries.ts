// The routes that answer questions. All are public.
import * as z from "zod";
import { GAME_STATUSES, gamePageSchema, gameSchema, statusSchema, verdictSchema } from "../protocol/documents.ts";
import { address, decode, small, text, uint256, uint32 } from "../protocol/fields.ts";
import { GAMES_AT_ONCE, messageListSchema, receiptSchema } from "../protocol/receipt.ts";
import { getGame, listGames } from "../service/games.ts";
import { getReceipt, listMessages } from "../service/receipt.ts";
import { getStatus, requireReady } from "../service/status.ts";
import { giveVerdict } from "../service/verdict.ts";
import { gamePath } from "./messages.ts";
import { route } from "./route.ts";

export const USUAL_PAGE = 50;
const LONGEST_PAGE = 100;
const LONGEST_SEARCH = 200;

/** An empty filter, as in `?gameId=`, is no filter. */
export const filter = <Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> =>
  z.preprocess((value) => (value === "" ? undefined : value), schema.optional()).optional();

/** A misspelt filter is refused: ignored, it would turn a "no" for this game into a "yes" for any. */
export const filters = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> =>
  z.strictObject(shape, `takes only ${Object.keys(shape).join(", ")}`);

export const pageFilters = {
  after: filter(small.refine(Number.isSafeInteger, "must be the `next` of an earlier page")).describe(
    "The `next` of the page before.",
  ),
  limit: filter(
    uint32.refine((limit) => limit >= 1 && limit <= LONGEST_PAGE, `must be from 1 to ${LONGEST_PAGE}`),
  ).describe(`From 1 to ${LONGEST_PAGE}, and ${USUAL_PAGE} by default.`),
};

const searchWords = text(1, LONGEST_SEARCH).refine(
  (words) => !/\p{Cc}/u.test(words),
  "must have no control characters",
);

export const gameFilters = filters({
  status: filter(z.enum(GAME_STATUSES, `must be one of ${GAME_STATUSES.join(", ")}`)),
  seats: filter(z.enum(["free"], "must be free")).describe(
    "Leave out the games whose referee says that every seat is taken.",
  ),
  search: filter(searchWords).describe("The name that a game was made from, or a part of its title in any case."),
  ...pageFilters,
});

export const depositFilters = filters({
  gameId: filter(uint256).describe("Count only this game."),
  referee: filter(address).describe("Count only this referee's games."),
});

const idList = z
  .string("must be game ids with commas between")
  .refine((ids) => ids.split(",").length <= GAMES_AT_ONCE, `must be at most ${GAMES_AT_ONCE} ids`)
  .describe(`Up to ${GAMES_AT_ONCE} game ids, with commas between.`);

const health = z.object({ ok: z.literal(true) });

export const QUERY_ROUTES = [
  route({
    name: "listGames",
    method: "GET",
    path: "/v1/games",
    summary: "List games, newest first.",
    query: gameFilters,
    answer: gamePageSchema,
    isCostly: true,
    handle: async (service, { query }) => ({
      document: await listGames(service, { ...query, limit: query.limit ?? USUAL_PAGE }),
    }),
  }),
  route({
    name: "getGame",
    method: "GET",
    path: "/v1/games/:id",
    summary: "Get a game.",
    params: gamePath,
    answer: gameSchema,
    problems: ["unknown_game"],
    handle: async (service, { params }) => ({ document: await getGame(service, params.id) }),
  }),
  route({
    name: "getReceipt",
    method: "GET",
    path: "/v1/games/:id/receipt",
    summary: "Get every signed message and transaction of a game, for anyone to check against the chain.",
    params: gamePath,
    answer: receiptSchema,
    isCostly: true,
    problems: ["unknown_game"],
    handle: async (service, { params }) => ({ document: await getReceipt(service, params.id) }),
  }),
  route({
    name: "listMessages",
    method: "GET",
    path: "/v1/messages",
    summary: "Get the signed messages of several games, as their receipts hold them. An unknown game has none.",
    query: filters({ games: idList }),
    answer: messageListSchema,
    isCostly: true,
    async handle(service, { query }) {
      const gameIds = query.games.split(",").map((id) => decode(uint256, id, "games"));
      return { document: { games: await listMessages(service, gameIds) } };
    },
  }),
  route({
    name: "checkDeposit",
    method: "GET",
    path: "/v1/deposits/:wallet",
    summary: "Ask whether a wallet holds a deposit in an open game.",
    params: z.object({ wallet: address }),
    query: depositFilters,
    answer: verdictSchema,
    handle: async (service, { params, query }) => ({ document: await giveVerdict(service, { ...params, ...query }) }),
  }),
  route({
    name: "getStatus",
    method: "GET",
    path: "/v1/status",
    summary: "Describe the deployment, and how far the index has come.",
    answer: statusSchema,
    handle: async (service) => ({ document: await getStatus(service) }),
  }),
  route({
    name: "getHealth",
    method: "GET",
    path: "/healthz",
    summary: "200 while the process runs.",
    answer: health,
    handle: () => Promise.resolve({ document: { ok: true as const } }),
  }),
  route({
    name: "getReadiness",
    method: "GET",
    path: "/readyz",
    summary: "200 while the index follows the chain, the database answers and the operator's key signs.",
    answer: health,
    problems: ["chain_unavailable", "store_unavailable", "database_locked", "signer_unavailable"],
    async handle(service) {
      await requireReady(service);
      return { document: { ok: true as const } };
    },
  }),
];
