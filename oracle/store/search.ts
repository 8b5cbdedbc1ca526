// Finding games. Status and work are derived in games/, so these queries only rule out what cannot qualify.
import { type RawBuilder, sql } from "kysely";
import type { Address } from "viem";
import type { EscrowState } from "../games/facts.ts";
import type { ChainGame, Deposit } from "../games/ledger.ts";
import { type GameFilters, type GameStatus, isFinished } from "../protocol/documents.ts";
import { isExpired, isLive, UNCLAIMED, UNFINISHED } from "./conditions.ts";
import { HAS_FREE_SEATS, isFoundBy } from "./game-filters.ts";
import { oldestFirst, toDeposit, toGame } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";
import { readUnopened } from "./unopened.ts";

/** Games that are not on chain yet are listed first, so their positions are past any serial. */
const UNOPENED = 2 ** 40;

const hasMessage = (...types: Tables["messages"]["type"][]): RawBuilder<boolean> =>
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
      // The sum keeps the index of deadlines out of it. Expired games are many, so they must be read in order.
      return sql`${UNFINISHED} and games.deadline + 0 < ${now}`;
  }
}

export interface Listed {
  gameId: bigint;
  position: number;
}

async function unopened(db: Db): Promise<Listed[]> {
  const rows = await readUnopened(db);
  return rows.map(({ gameId, messageId }) => ({ gameId: BigInt(gameId), position: UNOPENED + messageId }));
}

/** Up to `limit` games that may pass the filters, newest first, from below the position `after`. */
export async function findGames(
  db: Db,
  escrow: EscrowState,
  { status, seats, search }: GameFilters,
  after: number,
  limit: number,
): Promise<Listed[]> {
  // A game that is not on chain yet has no row for a search or for its seats to be asked of.
  const listsUnopened = after > UNOPENED && !seats && !search;
  const first = listsUnopened ? (await unopened(db)).reverse().filter(({ position }) => position < after) : [];
  // Games that are on are few, and are found by their deadlines. The sum keeps the indexes of serials out of it.
  const position = sql.raw<number>(status && !isFinished(status) ? "serial + 0" : "serial");
  let query = db.selectFrom("games").select(["gameId", "serial"]).where(position, "<", after);
  if (status) query = query.where(mayHave(status, escrow.timestamp));
  if (seats) query = query.where(HAS_FREE_SEATS);
  if (search) query = query.where(isFoundBy(search));
  const rest = await query.orderBy(position, "desc").limit(limit).execute();
  return [...first, ...rest.map(({ gameId, serial }) => ({ gameId: BigInt(gameId), position: serial }))].slice(
    0,
    limit,
  );
}

/** The games for which a call may be due, oldest first. */
export async function findGamesWithWork(db: Db, { timestamp: now }: EscrowState): Promise<bigint[]> {
  const { rows } = await sql<{ gameId: string; serial: number }>`
    select "gameId", serial from games
      where ${isLive(now, "open")} and ${hasMessage("Release", "Withdrawal", "Roster", "Cancel", "Void")}
    union all select "gameId", serial from games
      where ${isLive(now, "locked")} and (${hasMessage("Settlement", "Cancel", "Void")} or exists (
        select 1 from deposits where deposits."gameId" = games."gameId" and deposits.status = 'held'))
    union all select "gameId", serial from games where unpaid > 0 and status in ('settled', 'cancelled')
    union all select "gameId", serial from games where unpaid > 0 and ${isExpired(now)}`.execute(db);
  return [...oldestFirst(rows), ...(await unopened(db)).map(({ gameId }) => gameId)];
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

/** A wallet with more deposits than this is a regular, whose past costs more to go through than the games that are on. */
const FEW_DEPOSITS = sql.lit(16);

const FOUND = sql`games.*, amount, deposits.status as "depositStatus", deposits.serial as "depositSerial", "blockNumber",
  timestamp, "transactionHash",
  exists (select 1 from messages where messages."gameId" = games."gameId" and type <> 'Open') as "hasMessages"`;

/** A wallet's deposits in games that are still on, and in the one game named, newest first. */
export async function findDeposits(
  db: Db,
  { timestamp }: EscrowState,
  wallet: Address,
  gameId: bigint | undefined,
): Promise<FoundDeposit[]> {
  // Every verdict runs this, so it is plain SQL, which takes no time to build, and it asks SQLite for no sorting.
  // A cross join makes SQLite go through the tables in the order given. Without the casts, it would plan the query anew
  // for each value, in case a partial index fits, which takes ten times as long as running it.
  const isOwn = sql`wallet = cast(${wallet} as text)`;
  const isRegular = sql`exists (select 1 from deposits where ${isOwn} limit 1 offset ${FEW_DEPOSITS})`;
  const isWanted = sql`${isOwn} and games."gameId" = deposits."gameId"
    and (${isLive(timestamp)} or games."gameId" = cast(${String(gameId ?? "")} as text))`;
  const { rows } = await sql<FoundRow>`
    select ${FOUND} from (select 1 where not ${isRegular}) newcomer cross join deposits cross join games
      where ${isWanted}
    union all select ${FOUND} from (select 1 where ${isRegular}) regular cross join games cross join deposits
      where ${isWanted}`.execute(db);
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
