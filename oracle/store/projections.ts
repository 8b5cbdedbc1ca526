// Events into the games, deposits and payouts that queries read, and out again after a reorg.
import { sql } from "kysely";
import type { Address } from "viem";
import { decodeLog, type EscrowLog, gameIdOf } from "../escrow/logs.ts";
import { type Deposit, depositKey, emptyLedger, enter, type EscrowEvent, type Ledger } from "../games/ledger.ts";
import type { RuleSet } from "../rules/rule-set.ts";
import { UNCLAIMED } from "./conditions.ts";
import { type Cursor, moveCursor, requireCursor, START } from "./cursor.ts";
import { deleteEventsAfter, hasEvent, insertEvents, placeOfCall, readEvents, readRotations } from "./events.ts";
import { clearMark, updateStatuses } from "./feed-statuses.ts";
import { appendEvents, appendReorg, gamesIn } from "./feed.ts";
import { projectReturns } from "./returns.ts";
import { CREDITED, depositRow, gameRow, inChunks, insertAll, payoutRow, toDeposit, toGame } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";
import { forgetOutcomesAfter } from "./transactions.ts";
import { noteIfUnopened, noteOpened } from "./unopened.ts";

/** The cursor gets its head when the index is first whole. What is read until then is history, and not for the feed. */
const isFirstSync = ({ head }: Cursor): boolean => head.hash === START.head.hash;

/** Moves the cursor to a head that brings no new call. */
export async function moveHead(
  db: Db,
  cursor: Cursor,
  changes: Partial<Cursor>,
  ruleSets: readonly RuleSet[],
): Promise<Cursor> {
  const moved = await moveCursor(db, cursor, { ...changes, whole: true });
  await updateStatuses(db, ruleSets);
  return moved;
}

/** Projects the stored calls after the cursor's tip, up to `through`, and moves the cursor. */
export async function project(
  db: Db,
  cursor: Cursor,
  through: number,
  changes: Partial<Cursor>,
  ruleSets: readonly RuleSet[],
): Promise<Cursor> {
  await requireCursor(db, cursor);
  const events = await readEvents(db, cursor.tip.serial, through);
  const moved = await moveCursor(db, cursor, { ...changes, ...keysAfter(events), tip: await placeOfCall(db, through) });

  await enterAndSave(db, await loadNamed(db, events), events);
  await noteOpened(
    db,
    events.flatMap((event) => (event.name === "Opened" ? event.gameId : [])),
  );
  await markClaimed(db, events);
  await projectReturns(db, events);
  await (isFirstSync(cursor) ? clearMark(db) : appendEvents(db, events));
  await updateStatuses(db, ruleSets);
  return moved;
}

/** Drops every call after `serial`, and rebuilds the games that those calls touched from the events that remain. */
export async function rollBack(db: Db, cursor: Cursor, serial: number): Promise<Cursor> {
  await requireCursor(db, cursor);
  const tip = serial === 0 ? START.tip : await placeOfCall(db, serial);
  const moved = await moveCursor(db, cursor, {
    ...keysAfter(await readRotations(db, serial)),
    tip,
    epoch: cursor.epoch + 1,
    whole: false,
    walk: null,
  });

  const touched = await db.selectFrom("events").select(["gameId", "name"]).where("serial", ">", serial).execute();
  const gameIds = gamesIn(touched);
  await deleteEventsAfter(db, serial);
  await db.deleteFrom("returns").where("serial", ">", serial).execute();
  const losesClaim = touched.some(({ name }) => name === "Claimed");
  if (losesClaim) await db.updateTable("payments").set({ delivered: 0 }).where(CREDITED).execute();
  await rebuildGames(db, gameIds, serial, losesClaim);
  await forgetOutcomesAfter(db, tip.block);
  if (!isFirstSync(cursor)) await appendReorg(db, moved, gameIds);
  return moved;
}

/** Adds events to calls that are projected already, and rebuilds their games. Another replica may have added some. */
export async function addLostEvents(db: Db, cursor: Cursor, lost: EscrowLog[]): Promise<void> {
  await moveCursor(db, cursor, {});
  for (const log of lost) {
    if (await hasEvent(db, log)) continue;
    await insertEvents(db, [log]);
    await appendEvents(db, [decodeLog(log)]);
  }
  const gameIds = new Set(lost.flatMap(({ topics }) => gameIdOf(topics) ?? []));
  await rebuildGames(db, [...gameIds], cursor.tip.serial);
}

/** Projects games anew from their calls up to `through`. All claims are entered again only if some credit is in doubt. */
async function rebuildGames(db: Db, gameIds: bigint[], through: number, doubtsCredits = false): Promise<void> {
  for (const gameId of gameIds) {
    for (const table of ["games", "deposits", "payments"] as const)
      await db.deleteFrom(table).where("gameId", "=", String(gameId)).execute();
    const events = await readEvents(db, 0, through, gameId);
    await enterAndSave(db, emptyLedger(), events);
    doubtsCredits ||= events.some(({ name }) => name === "Credited");
  }
  await noteIfUnopened(db, gameIds);
  if (doubtsCredits) await markClaimed(db, await readEvents(db, 0, through, null));
}

function keysAfter(events: EscrowEvent[]): Partial<Cursor> {
  const rotated = events.findLast((event) => event.name === "Rotated");
  return rotated ? { operator: rotated.operator, approver: rotated.approver } : {};
}

/** The games and deposits from earlier calls that these events name. */
async function loadNamed(db: Db, events: EscrowEvent[]): Promise<Ledger> {
  const opened = new Set<bigint>();
  const earlier = new Map<bigint, Address[]>();
  for (const event of events) {
    if (event.name === "Opened") opened.add(event.gameId);
    if (!("gameId" in event) || opened.has(event.gameId)) continue;
    const wallets = earlier.get(event.gameId) ?? [];
    if (event.name === "Locked") wallets.push(...event.seated);
    if (event.name === "Refunded") wallets.push(event.wallet);
    earlier.set(event.gameId, wallets);
  }

  const ledger = emptyLedger();
  const games = await inChunks([...earlier.keys()].map(String), (ids) =>
    db.selectFrom("games").selectAll().where("gameId", "in", ids).execute(),
  );
  for (const game of games.map(toGame)) ledger.games.set(game.gameId, game);

  const named = [...earlier].flatMap(([gameId, wallets]) => wallets.map((wallet) => ({ gameId, wallet })));
  for (const deposit of await readDeposits(db, named))
    ledger.deposits.set(depositKey(deposit.gameId, deposit.wallet), deposit);
  return ledger;
}

/** Anyone can deposit, so a game may have far more than are named. */
async function readDeposits(db: Db, named: Pick<Deposit, "gameId" | "wallet">[]): Promise<Deposit[]> {
  const found = await inChunks(named, async (some) => {
    const keys = some.map(({ gameId, wallet }) => sql`(${String(gameId)}, ${wallet})`);
    // The cross join makes SQLite start at the names.
    const { rows } = await sql<Tables["deposits"]>`
      with named ("gameId", wallet) as (values ${sql.join(keys)})
      select deposits.* from named cross join deposits
      where deposits."gameId" = named."gameId" and deposits.wallet = named.wallet`.execute(db);
    return rows;
  });
  return found.map(toDeposit);
}

async function enterAndSave(db: Db, ledger: Ledger, events: EscrowEvent[]): Promise<void> {
  for (const event of events) enter(ledger, event);

  await insertAll(db, [...ledger.games.values()].map(gameRow), (rows) =>
    db
      .insertInto("games")
      .values(rows)
      .onConflict((conflict) =>
        conflict.column("gameId").doUpdateSet((eb) => ({
          status: eb.ref("excluded.status"),
          deadline: eb.ref("excluded.deadline"),
          seated: eb.ref("excluded.seated"),
          pot: eb.ref("excluded.pot"),
          resultHash: eb.ref("excluded.resultHash"),
          unpaid: eb.ref("excluded.unpaid"),
        })),
      ),
  );
  await insertAll(db, [...ledger.deposits.values()].map(depositRow), (rows) =>
    db
      .insertInto("deposits")
      .values(rows)
      .onConflict((conflict) =>
        conflict.columns(["gameId", "wallet"]).doUpdateSet((eb) => ({
          status: eb.ref("excluded.status"),
          serial: eb.ref("excluded.serial"),
          blockNumber: eb.ref("excluded.blockNumber"),
          timestamp: eb.ref("excluded.timestamp"),
          transactionHash: eb.ref("excluded.transactionHash"),
        })),
      ),
  );
  await insertAll(db, ledger.payouts.map(payoutRow), (rows) => db.insertInto("payments").values(rows));
}

/** A claim delivers all of an account's earlier credits, whichever games they came from. */
async function markClaimed(db: Db, events: EscrowEvent[]): Promise<void> {
  for (const event of events) {
    if (event.name !== "Claimed") continue;
    await db
      .updateTable("payments")
      .set({ delivered: 1 })
      .where(UNCLAIMED)
      .where("wallet", "=", event.account)
      .where("serial", "<", event.serial)
      .execute();
  }
}
