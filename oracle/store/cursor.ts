// How far the index has come. Every change to the index moves the cursor by compare-and-swap, so any replica may sync.
import { CompiledQuery } from "kysely";
import { type Address, type Hex, zeroAddress, zeroHash } from "viem";
import type { Link } from "../escrow/contract.ts";
import type { EscrowState } from "../games/facts.ts";
import type { Block } from "../rpc/blocks.ts";
import type { Db } from "./schema.ts";

export interface Cursor {
  version: number;
  /** Counts the rollbacks. What was concluded from the index in one epoch may not hold in the next. */
  epoch: number;
  /** The last call in the projections. */
  tip: Link & { hash: Hex };
  head: Block;
  /** Whether the projections hold every call up to `head`. They do not during a first sync, or after a rollback. */
  whole: boolean;
  /** A walk under way, back from the call `top` that `head` showed. The events after `next` are stored already. */
  walk: { head: Block; top: Link; next: Link } | null;
  safeBlock: number;
  finalizedBlock: number;
  operator: Address;
  approver: Address;
}

export const START: Cursor = {
  version: 0,
  epoch: 0,
  tip: { serial: 0, block: 0, hash: zeroHash },
  head: { number: 0, hash: zeroHash, timestamp: 0, baseFee: "0x0" },
  whole: false,
  walk: null,
  safeBlock: 0,
  finalizedBlock: 0,
  operator: zeroAddress,
  approver: zeroAddress,
};

/** Another replica moved the cursor first. */
export class Overtaken extends Error {}

/** Every request begins with this, so it is built once. */
const READ_CURSOR = CompiledQuery.raw("select state from cursor");

export async function readCursor(db: Db): Promise<Cursor> {
  const [row] = (await db.executeQuery<{ state: string }>(READ_CURSOR)).rows;
  return row ? (JSON.parse(row.state) as Cursor) : START;
}

/** Throws `Overtaken` unless the cursor is still `seen`. Only then are the events that it names sure to be there. */
export async function requireCursor(db: Db, seen: Cursor): Promise<void> {
  if ((await readCursor(db)).version !== seen.version) throw new Overtaken();
}

/** Moves the cursor on from `seen`, or throws `Overtaken`, which undoes the rest of the transaction too. */
export async function moveCursor(db: Db, seen: Cursor, changes: Partial<Cursor>): Promise<Cursor> {
  await requireCursor(db, seen);
  const cursor = { ...seen, ...changes, version: seen.version + 1 };
  const row = { version: cursor.version, state: JSON.stringify(cursor) };
  await (seen.version === 0 ? db.insertInto("cursor").values(row) : db.updateTable("cursor").set(row)).execute();
  return cursor;
}

export function escrowState({ head, safeBlock, finalizedBlock, operator, approver }: Cursor): EscrowState {
  return { block: head.number, timestamp: head.timestamp, safeBlock, finalizedBlock, operator, approver };
}
