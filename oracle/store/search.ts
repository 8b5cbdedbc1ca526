// Finding games. Status and work are derived in games/, so these queries only rule out what cannot qualify.
import { type RawBuilder, sql } from "kysely";
import type { Address } from "viem";
import type { EscrowState } from "../games/facts.ts";
import type { ChainGame, Deposit } from "../games/ledger.ts";
import type { GameStatus } from "../protocol/documents.ts";
import type { MessageType } from "../protocol/messages.ts";
import { isExpired, isLive, UNCLAIMED } from "./conditions.ts";
import { toDeposit, toGame } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

/** Games that are not on chain yet are listed first, so their positions are past any serial. */
const UNOPENED = 2 ** 40;

const hasMessage = (...types: MessageType[]): RawBuilder<boolean> =>
  sql`exists (select 1 from messages where messages."gameId" = games."gameId" and messages.type in (${sql.join(types.map((type) => sql.lit(type)))}))`;

function mayHave(status: GameStatus, now: number): RawBuilder<boolean> {
  switch (status) {
    case "opening":
      return sql`false`;
    case "open":
    case "locked":
      return isLive(now, status);
    case "locking":
      return sql`${isLive(now, "open")} and ${hasMessage("Roster")}`;
    case "awaiting_approval":
    case "rejected":
    case "settling":
      return sql`${isLive(now, "locked")} and ${hasMessage("Result")}`;
    case "cancelling":
      return sql`${isLive(now)} and ${hasMessage("Cancel", "Void")}`;
    case "settled":
    case "cancelled":
      return sql`games.status = ${status}`;
    case "expired":
      return isExpired(now);
  }
}

export interface Listed {
  gameId: bigint;
  position: number;
}

async function unopened(db: Db): Promise<Listed[]> {
  const rows = await db
    .selectFrom("messages")
    .select(["gameId", "id"])
    .where("type", "=", "Open")
    .where(sql<boolean>`not exists (select 1 from games where games."gameId" = messages."gameId")`)
    .orderBy("id")
    .execute();
  return rows.map(({ gameId, id }) => ({ gameId: BigInt(gameId), position: UNOPENED + id }));
}

/** Up to `limit` games that may have `status`, newest first, from below the position `after`. */
export async function findGames(
  db: Db,
  escrow: EscrowState,
  status: GameStatus | undefined,
  after: number,
  limit: number,
): Promise<Listed[]> {
  const first = after > UNOPENED ? (await unopened(db)).reverse().filter(({ position }) => position < after) : [];
  let query = db.selectFrom("games").select(["gameId", "serial"]).where("serial", "<", after);
  if (status) query = query.where(mayHave(status, escrow.timestamp));
  const rest = await query.orderBy("serial", "desc").limit(limit).execute();
  return [...first, ...rest.map(({ gameId, serial }) => ({ gameId: BigInt(gameId), position: serial }))].slice(
    0,
    limit,
  );
}

/** The games for which a call may be due, oldest first. */
export async function findGamesWithWork(db: Db, { timestamp: now }: EscrowState): Promise<bigint[]> {
  const { rows } = await sql<{ gameId: string }>`
    select "gameId", serial from games
      where ${isLive(now, "open")} and ${hasMessage("Release", "Roster", "Cancel", "Void")}
    union select "gameId", serial from games
      where ${isLive(now, "locked")} and (${hasMessage("Settlement", "Cancel", "Void")} or exists (
        select 1 from deposits where deposits."gameId" = games."gameId" and deposits.status = 'held'))
    union select "gameId", serial from games where unpaid > 0 and status in ('settled', 'cancelled')
    union select "gameId", serial from games where unpaid > 0 and ${isExpired(now)}
    order by serial`.execute(db);
  return [...rows.map(({ gameId }) => BigInt(gameId)), ...(await unopened(db)).map(({ gameId }) => gameId)];
}

export async function findCreditedAccounts(db: Db): Promise<Address[]> {
  const rows = await db.selectFrom("payments").select("wallet").distinct().where(UNCLAIMED).execute();
  return rows.map(({ wallet }) => wallet);
}

export interface FoundDeposit {
  deposit: Deposit;
  game: ChainGame;
  /** Whether the game has any message but its Open. Without one, the chain alone gives its status. */
  hasMessages: boolean;
}

type FoundRow = Tables["games"] &
  Omit<Tables["deposits"], "status" | "serial"> & {
    depositStatus: Deposit["status"];
    depositSerial: number;
    hasMessages: number | boolean;
  };

/** A wallet's deposits in games that are still on, and in the one game named, newest first. */
export async function findDeposits(
  db: Db,
  { timestamp }: EscrowState,
  wallet: Address,
  gameId: bigint | undefined,
): Promise<FoundDeposit[]> {
  // Every verdict runs this, so it is plain SQL, which takes no time to build, and it asks SQLite for no sorting.
  // The cross join keeps SQLite from starting at every open game rather than at the wallet. Without the casts, it
  // would plan the query anew for each value, in case a partial index fits, which takes ten times as long as running it.
  const { rows } = await sql<FoundRow>`
    select games.*, amount, deposits.status as "depositStatus", deposits.serial as "depositSerial", "blockNumber",
      timestamp, "transactionHash",
      exists (select 1 from messages where messages."gameId" = games."gameId" and type <> 'Open') as "hasMessages"
    from deposits cross join games
    where wallet = cast(${wallet} as text) and games."gameId" = deposits."gameId"
      and (${isLive(timestamp)} or games."gameId" = cast(${String(gameId ?? "")} as text))
  `.execute(db);
  return rows
    .sort((a, b) => b.depositSerial - a.depositSerial)
    .map(({ amount, depositStatus, depositSerial, blockNumber, timestamp, transactionHash, hasMessages, ...game }) => ({
      deposit: toDeposit({
        gameId: game.gameId,
        wallet,
        amount,
        status: depositStatus,
        serial: depositSerial,
        blockNumber,
        timestamp,
        transactionHash,
      }),
      game: toGame(game),
      hasMessages: Boolean(hasMessages),
    }));
}
