// One pass of the indexer: read the head, and bring the index to it. Every step is its own short write, so a pass that
// is killed, or overtaken by another replica, leaves work that the next one takes up.
import { setImmediate, setTimeout } from "node:timers/promises";
import type { Logger } from "pino";
import { type Address, withRetry } from "viem";
import { type Link, readActivity } from "../escrow/contract.ts";
import { type Page, readPage } from "../escrow/walk.ts";
import { type Block, findBlock, readBlock } from "../rpc/blocks.ts";
import type { Chain } from "../rpc/connection.ts";
import { ChainError } from "../rpc/errors.ts";
import { CALLS_PER_PAGE, type LogWindow } from "../rpc/log-window.ts";
import type { RuleSet } from "../rules/rule-set.ts";
import { type Cursor, moveCursor, Overtaken, readCursor, requireCursor } from "../store/cursor.ts";
import { deleteEventsAfter, insertEvents, placeOfCall } from "../store/events.ts";
import { moveHead, project, rollBack } from "../store/projections.ts";
import type { Store } from "../store/store.ts";

export interface SyncContext {
  chain: Chain;
  escrow: Address;
  store: Store;
  /** For the sentences that tell of changes of status. */
  ruleSets: readonly RuleSet[];
  window: LogWindow;
  log: Logger;
  signal: AbortSignal;
}

export type FinalBlocks = Pick<Cursor, "safeBlock" | "finalizedBlock">;

type Walk = NonNullable<Cursor["walk"]>;

const PROGRESS_EVERY_MS = 2_000;
const HEAD_TRIES = 4;
const FORK_TRIES = 3;

/** The chain changed under a walk, and the walk was dropped. */
class Forked extends ChainError {
  constructor() {
    super("behind", "The provider's nodes disagree about the chain.");
  }
}

/** The provider's chain is shorter than the index's, and lacks a call of it. Its node lags, or a reorg has undone the call. */
export class Disputed extends ChainError {
  constructor(head: Block, tip: Cursor["tip"]) {
    super("behind", `The node is at block ${head.number}, behind the index, and lacks its call in block ${tip.block}.`);
  }
}

/** Resolves once the index is whole as of a head that was read after this call, or a later one. */
export function sync(context: SyncContext, finality?: FinalBlocks): Promise<Cursor> {
  const headsRead: Block[] = [];
  let forks = 0;
  return withRetry(() => trySync(context, headsRead, finality), {
    delay: 0,
    // Whoever overtakes this pass has made progress, so only forks are counted.
    retryCount: Infinity,
    shouldRetry: ({ error }) => (error instanceof Forked ? ++forks < FORK_TRIES : error instanceof Overtaken),
  });
}

/** `headsRead` are those of the pass's earlier tries. This try adds its own. */
async function trySync(context: SyncContext, headsRead: Block[], finality: FinalBlocks | undefined): Promise<Cursor> {
  context.signal.throwIfAborted();
  let cursor = await context.store.read(readCursor);
  // Another replica can overtake every try, so it is enough that the index has come as far as any of them wanted.
  if (await hasReachedAny(context, cursor, headsRead)) return cursor;
  if (cursor.walk) {
    cursor = await finishWalk(context, cursor, cursor.walk);
    if (await hasReachedAny(context, cursor, headsRead)) return cursor;
  }
  const head = await readBlock(context.chain, "latest");
  headsRead.push(head);
  return advance(context, cursor, head, finality);
}

async function hasReachedAny({ chain }: SyncContext, { whole, head }: Cursor, wanted: Block[]): Promise<boolean> {
  if (!whole) return false;
  if (wanted.some(({ hash }) => hash === head.hash)) return true;
  const isHigher = wanted.some(({ number }) => number < head.number);
  // After a reorg, a higher block may be on the chain that was left.
  return isHigher && (await findBlock(chain, head.number))?.hash === head.hash;
}

async function advance(
  context: SyncContext,
  seen: Cursor,
  head: Block,
  finality: FinalBlocks | undefined,
): Promise<Cursor> {
  const { chain, escrow, store } = context;
  // A lower block that is also newer cannot be an ancestor of the indexed head. That is a reorg; the rest may be lag.
  if (head.number < seen.head.number && head.timestamp <= seen.head.timestamp) {
    if (!(await isOnChain(context, seen.tip, head))) throw new Disputed(head, seen.tip);
    throw new ChainError("behind", `The node is at block ${head.number}, behind the index at ${seen.head.number}.`);
  }
  const marks = {
    safeBlock: Math.min(head.number, Math.max(seen.safeBlock, finality?.safeBlock ?? 0)),
    finalizedBlock: Math.min(head.number, Math.max(seen.finalizedBlock, finality?.finalizedBlock ?? 0)),
  };
  if (seen.whole && head.hash === seen.head.hash) {
    const unchanged = marks.safeBlock === seen.safeBlock && marks.finalizedBlock === seen.finalizedBlock;
    return unchanged ? seen : store.write((db) => moveCursor(db, seen, marks));
  }

  const [top, onChain] = await Promise.all([
    readActivity({ client: chain.client, address: escrow }, head.hash),
    isOnChain(context, seen.tip, head),
  ]);
  const cursor = onChain ? seen : await rewind(context, seen, head);
  if (top.serial > cursor.tip.serial) return finishWalk(context, { ...cursor, ...marks }, { head, top, next: top });
  if (top.serial < cursor.tip.serial || top.block !== cursor.tip.block) throw new Forked();
  return store.write((db) => moveHead(db, cursor, { ...marks, head }, context.ruleSets));
}

async function isOnChain({ chain }: SyncContext, call: Cursor["tip"], head: Block): Promise<boolean> {
  if (call.serial === 0) return true;
  if (call.block > head.number) return false;
  return (call.block === head.number ? head : await readBlock(chain, call.block)).hash === call.hash;
}

/** A node that lacks the block may only lag, so it is given a moment before that counts as a shorter chain. */
async function isHeadOnChain({ chain }: SyncContext, head: Block): Promise<boolean> {
  for (let tries = 1; ; tries++) {
    const block = await findBlock(chain, head.number);
    if (block || tries === HEAD_TRIES) return block?.hash === head.hash;
    await setTimeout(chain.network.blockMs);
  }
}

/** Rolls the index back to the last call whose block is still on the chain. */
async function rewind(context: SyncContext, cursor: Cursor, head: Block): Promise<Cursor> {
  const { store, log } = context;
  let [kept, lost] = [0, cursor.tip.serial];
  for (let stride = 1; lost - kept > 1; stride *= 2) {
    // Most reorgs are shallow, so the search starts at the tip.
    const serial = Math.max(lost - stride, Math.floor((kept + lost) / 2));
    const call = await store.read(async (db) => {
      await requireCursor(db, cursor);
      return placeOfCall(db, serial);
    });
    if (await isOnChain(context, call, head)) kept = serial;
    else lost = serial;
  }
  const rewound = await store.write((db) => rollBack(db, cursor, kept));
  log.warn({ calls: cursor.tip.serial - kept, afterBlock: rewound.tip.block }, "reorg: rolled the index back");
  return rewound;
}

/** Stores the walk's events newest first, as the links lead, and then projects them oldest first. */
async function finishWalk(context: SyncContext, start: Cursor, walk: Walk): Promise<Cursor> {
  const { store, signal } = context;
  const floor = start.tip;
  const progress = progressLog(context.log, walk.top.serial - floor.serial, floor.serial === 0);
  let cursor = start;

  async function dropWalk(): Promise<never> {
    await store.write(async (db) => {
      await moveCursor(db, cursor, { walk: null });
      await deleteEventsAfter(db, floor.serial);
    });
    throw new Forked();
  }

  function startReading(link: Link): Promise<Page> | undefined {
    // Where projecting was under way when the last pass ended, the tip has moved past the walk's end.
    if (link.serial <= floor.serial) return undefined;
    const reading = readPage({ ...context, finalizedBlock: start.finalizedBlock }, link, floor);
    // It is awaited below, unless this pass ends first.
    reading.catch(() => {});
    return reading;
  }

  for (let reading = startReading(walk.next); reading;) {
    const { logs, next } = await reading.catch(async (error: unknown) => {
      const unreadable = error instanceof ChainError && error.fault === "behind";
      if (unreadable && !(await isHeadOnChain(context, walk.head))) await dropWalk();
      throw error;
    });
    // The provider works on the next page while this one is stored. The request needs a turn of the loop to leave.
    reading = startReading(next);
    if (reading) await setTimeout(1);
    // Both ends are checked again last, since a reorg during the walk would join calls of two forks.
    if (next.serial === floor.serial) {
      const ends = await Promise.all([isOnChain(context, floor, walk.head), isHeadOnChain(context, walk.head)]);
      if (next.block !== floor.block || ends.includes(false)) await dropWalk();
    }
    cursor = await store.write(async (db) => {
      const moved = await moveCursor(db, cursor, { walk: { ...walk, next } });
      await insertEvents(db, logs);
      return moved;
    });
    progress("reading", walk.top.serial - next.serial);
  }

  while (cursor.walk) {
    signal.throwIfAborted();
    const through = Math.min(walk.top.serial, cursor.tip.serial + CALLS_PER_PAGE);
    const changes = through === walk.top.serial ? { walk: null, head: walk.head, whole: true } : { whole: false };
    cursor = await store.write((db) => project(db, cursor, through, changes, context.ruleSets));
    progress("projecting", through - floor.serial);
    // SQLite never waits, so without this a long sync would starve the HTTP server.
    await setImmediate();
  }
  return cursor;
}

/** Speaks every two seconds, and at once only in a first sync, so that the usual short walk says nothing. */
function progressLog(log: Logger, total: number, isFirst: boolean): (step: string, done: number) => void {
  let due = isFirst ? 0 : Date.now() + PROGRESS_EVERY_MS;
  return (step, done) => {
    if (Date.now() < due) return;
    due = Date.now() + PROGRESS_EVERY_MS;
    log.info({ step, done, total }, "syncing the escrow's history");
  };
}
