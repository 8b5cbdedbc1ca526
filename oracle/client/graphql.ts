// Queries of the index, typed. They work unchanged against the oracle's /graphql and against the subgraph.
import { ClientError, GraphQLClient } from "graphql-request";
import type { Address } from "viem";
import * as z from "zod";
import { depositKey } from "../games/ledger.ts";
import { address, big, bytes32, oneOfSoFar, small } from "../protocol/fields.ts";
import { printable } from "../protocol/text.ts";

const movement = {
  id: z.string(),
  game: z.object({ id: big }),
  wallet: address,
  amount: big,
  blockNumber: small,
  timestamp: small,
  transactionHash: bytes32,
};

const gameSchema = z.object({
  id: big,
  referee: address,
  buyIn: big,
  status: oneOfSoFar(["OPEN", "LOCKED", "SETTLED", "CANCELLED"]),
  pot: big,
  deadline: small,
  resultHash: bytes32.nullable(),
});
const depositSchema = z.object({ ...movement, status: oneOfSoFar(["HELD", "SEATED", "REFUNDED"]) });
const payoutSchema = z.object({ ...movement, kind: oneOfSoFar(["PRIZE", "FEE", "REFUND"]), delivered: z.boolean() });

export type IndexedGame = z.output<typeof gameSchema>;
export type IndexedDeposit = z.output<typeof depositSchema>;
export type IndexedPayout = z.output<typeof payoutSchema>;

export interface GraphClientOptions {
  /** The whole endpoint: `https://oracle.example/graphql`, or a subgraph's query URL. */
  url: string;
  /** Such as a gateway's `authorization`. */
  headers?: Record<string, string>;
  /** How many entities to ask for in one request. 1,000 by default, which is the most that either endpoint gives. */
  pageSize?: number;
}

/** A list is read to its end, a page at a time, and comes in the order of its ids as text. */
export interface GraphClient {
  /** The block that the index has reached. Its answers say nothing of later ones. */
  blockNumber(): Promise<number>;
  game(gameId: bigint): Promise<IndexedGame | null>;
  deposit(gameId: bigint, wallet: Address): Promise<IndexedDeposit | null>;
  games(where?: { status?: IndexedGame["status"]; referee?: Address }): Promise<IndexedGame[]>;
  deposits(where?: {
    gameId?: bigint;
    wallet?: Address;
    status?: IndexedDeposit["status"];
    /** True for those that the escrow still holds. A subgraph from before this field refuses the filter. */
    inEscrow?: boolean;
  }): Promise<IndexedDeposit[]>;
  payouts(where?: {
    gameId?: bigint;
    wallet?: Address;
    kind?: IndexedPayout["kind"];
    delivered?: boolean;
  }): Promise<IndexedPayout[]>;
}

const MOVEMENT = "id game { id } wallet amount blockNumber timestamp transactionHash";
const FIELDS = {
  Game: "id referee buyIn status pot deadline resultHash",
  Deposit: `${MOVEMENT} status`,
  Payout: `${MOVEMENT} kind delivered`,
};
type EntityName = keyof typeof FIELDS;

const oneQuery = (entity: EntityName): string =>
  `query ${entity}($id: ID!) { found: ${entity.toLowerCase()}(id: $id) { ${FIELDS[entity]} } }`;

const pageQuery = (entity: EntityName): string =>
  `query ${entity}s($where: ${entity}_filter!, $first: Int!) {
    found: ${entity.toLowerCase()}s(where: $where, first: $first, orderBy: id) { ${FIELDS[entity]} }
  }`;

const BLOCK_QUERY = "query Block { found: _meta { block { number } } }";

const REQUEST_TIMEOUT_MS = 20_000;

export function createGraphClient({ url, headers, pageSize = 1_000 }: GraphClientOptions): GraphClient {
  if (!URL.canParse(url)) throw new Error("The GraphQL endpoint must be a whole URL, with its https://.");
  const client = new GraphQLClient(url, { headers });
  const { origin } = new URL(url);

  async function ask<Found extends z.ZodType>(
    document: string,
    variables: object,
    found: Found,
  ): Promise<z.output<Found>> {
    const data = await client
      .request<{ found: unknown } | undefined>({ document, variables, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) })
      .catch((error: unknown) => {
        throw failureOf(origin, error);
      });
    const parsed = found.safeParse(data?.found);
    if (parsed.success) return parsed.data;
    throw new Error(`The answer of ${origin} is malformed at "${parsed.error.issues[0]?.path.join(".")}".`);
  }

  async function all<Item extends { id: string | bigint }>(
    entity: EntityName,
    schema: z.ZodType<Item>,
    { gameId, ...filters }: { gameId?: bigint; [filter: string]: unknown },
  ): Promise<Item[]> {
    const items: Item[] = [];
    for (;;) {
      const where = { ...filters, game: gameId?.toString(), id_gt: items.at(-1)?.id.toString() };
      const page = await ask(pageQuery(entity), { where, first: pageSize }, z.array(schema));
      items.push(...page);
      if (page.length < pageSize) return items;
    }
  }

  return {
    blockNumber: async () =>
      (await ask(BLOCK_QUERY, {}, z.object({ block: z.object({ number: z.int() }) }))).block.number,
    game: (gameId) => ask(oneQuery("Game"), { id: String(gameId) }, gameSchema.nullable()),
    deposit: (gameId, wallet) => ask(oneQuery("Deposit"), { id: depositKey(gameId, wallet) }, depositSchema.nullable()),
    games: (where = {}) => all("Game", gameSchema, where),
    deposits: (where = {}) => all("Deposit", depositSchema, where),
    payouts: (where = {}) => all("Payout", payoutSchema, where),
  };
}

/** Names only the origin, since a gateway's key can be in the path. */
function failureOf(origin: string, error: unknown): Error {
  if (!(error instanceof ClientError)) return new Error(`${origin} cannot be reached, or does not answer in GraphQL.`);
  const { status, errors } = error.response;
  const reasons = errors?.map(({ message }) => message).join(" ");
  if (reasons) return new Error(`${origin} refused the query: ${printable(reasons)}`);
  return new Error(`${origin} answered HTTP ${status}${status === 503 ? ": its index is not ready" : ""}.`);
}
