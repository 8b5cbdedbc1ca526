// Who sat where. The chain knows only wallets, so the names and the house's seats come from the referee's messages.
import type { Address } from "viem";
import { type GameFacts, resultOf, rosterOf } from "../games/facts.ts";
import type { Seat } from "../protocol/seats.ts";
import { type Cursor, escrowState } from "../store/cursor.ts";
import { readFactsOfAll } from "../store/facts.ts";
import type { Db } from "../store/store.ts";

/** A game has none where the database holds neither its Roster nor its Result. */
export async function readSeats(db: Db, cursor: Cursor, gameIds: bigint[]): Promise<Map<bigint, Seat[] | undefined>> {
  const read = (ids: bigint[], only: "Roster" | "Result"): Promise<GameFacts[]> =>
    readFactsOfAll(db, ids, escrowState(cursor), { withDeposits: false, only });
  const games = await read([...new Set(gameIds)], "Roster");
  const seats = new Map(games.map((facts) => [facts.gameId, rosterOf(facts)?.message.seats]));
  // A Result is many times the size of a Roster, so it is read only where it is needed.
  const withoutRoster = [...seats.keys()].filter((gameId) => !seats.get(gameId));
  for (const facts of await read(withoutRoster, "Result")) seats.set(facts.gameId, resultOf(facts)?.message.seats);
  return seats;
}

/** `name` is that of the wallet's seat, where the database holds the game's Roster or Result. */
export type Named<Row> = Row & { name: string | null };

interface Payment {
  kind: string;
  detail?: string;
  gameId: bigint | null;
  wallet: Address;
}

export async function withNames<Row extends Payment>(db: Db, cursor: Cursor, rows: Row[]): Promise<Named<Row>[]> {
  const gameIds = rows.flatMap(({ gameId }) => gameId ?? []);
  const seats = await readSeats(db, cursor, gameIds);
  function nameOf({ kind, detail, gameId, wallet }: Row): string | null {
    // The fee is the house's, even where its wallet also has a seat.
    if (gameId === null || kind === "fee" || detail === "fee") return null;
    return seats.get(gameId)?.find((seat) => seat.wallet === wallet)?.name ?? null;
  }
  return rows.map((row) => ({ ...row, name: nameOf(row) }));
}
