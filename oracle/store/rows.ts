// The ledger's values, to and from their rows.
import { type Compilable, CompiledQuery, sql } from "kysely";
import type { Address } from "viem";
import type { ChainGame, Deposit, Payout } from "../games/ledger.ts";
import type { Db, Tables } from "./schema.ts";

/** A partial index is used only where the query has its condition as a literal. */
export const CREDITED = sql<boolean>`credited = 1`;

export const gameRow = (game: ChainGame): Tables["games"] => ({
  ...game,
  gameId: String(game.gameId),
  buyIn: String(game.buyIn),
  pot: String(game.pot),
  seated: JSON.stringify(game.seated),
});

export const toGame = (row: Tables["games"]): ChainGame => ({
  ...row,
  gameId: BigInt(row.gameId),
  buyIn: BigInt(row.buyIn),
  pot: BigInt(row.pot),
  seated: JSON.parse(row.seated) as Address[],
});

export const depositRow = (deposit: Deposit): Tables["deposits"] => ({
  ...deposit,
  gameId: String(deposit.gameId),
  amount: String(deposit.amount),
});

export const toDeposit = (row: Tables["deposits"]): Deposit => ({
  ...row,
  gameId: BigInt(row.gameId),
  amount: BigInt(row.amount),
});

export const payoutRow = (payout: Payout): Tables["payments"] => ({
  ...payout,
  gameId: String(payout.gameId),
  amount: String(payout.amount),
  credited: Number(payout.credited),
  delivered: Number(payout.delivered),
});

export const toPayout = (row: Tables["payments"]): Payout => ({
  ...row,
  gameId: BigInt(row.gameId),
  amount: BigInt(row.amount),
  credited: row.credited === 1,
  delivered: row.delivered === 1,
});

/** The games' ids, each once and oldest first. Asked for either, a database may walk through every game in order. */
export const oldestFirst = (games: Pick<Tables["games"], "gameId" | "serial">[]): bigint[] => [
  ...new Set(games.toSorted((a, b) => a.serial - b.serial).map(({ gameId }) => BigInt(gameId))),
];

/** Runs a query for each 500 items, since a statement takes a limited number of parameters, and joins the rows. */
export async function inChunks<Item, Row>(items: Item[], query: (chunk: Item[]) => Promise<Row[]>): Promise<Row[]> {
  const results: Row[][] = [];
  for (let i = 0; i < items.length; i += 500) results.push(await query(items.slice(i, i + 500)));
  return results.flat();
}

/** 0 while the table is empty. Under the write lock, the ids after it are free. */
export async function lastIdOf(
  db: Db,
  table: "deliveries" | "failures" | "feed" | "messages" | "relays",
): Promise<number> {
  const last = await db.selectFrom(table).select("id").orderBy("id", "desc").limit(1).executeTakeFirst();
  return last?.id ?? 0;
}

const ROWS_PER_INSERT = 50;

/**
 * Inserts many rows. One statement is built for all full chunks, and run with each chunk's values. If Kysely builds one
 * for each chunk, a first sync takes 16% more CPU time. So `insert` must bind the rows' values and nothing else.
 */
export async function insertAll<Row extends object>(
  db: Db,
  rows: Row[],
  insert: (chunk: Row[]) => Compilable,
): Promise<void> {
  let columns: (keyof Row)[] = [];
  let statement = "";
  for (let i = 0; i < rows.length; i += ROWS_PER_INSERT) {
    const chunk = rows.slice(i, i + ROWS_PER_INSERT);
    if (i === 0 || chunk.length < ROWS_PER_INSERT) {
      columns = Object.keys(chunk[0] as Row) as (keyof Row)[];
      statement = insert(chunk).compile().sql;
    }
    const parameters: unknown[] = [];
    for (const row of chunk) for (const column of columns) parameters.push(row[column]);
    await db.executeQuery(CompiledQuery.raw(statement, parameters));
  }
}
