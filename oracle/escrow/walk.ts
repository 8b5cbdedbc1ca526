// The walk back along the activity chain. It skips every quiet stretch, and believes no reply that it cannot check:
// a call counts only when its `Activity` has the serial and the block that the call after it points to.
import pMap from "p-map";
import { type Address, toHex } from "viem";
import { sleep } from "../protocol/time.ts";
import { readBlock } from "../rpc/blocks.ts";
import type { Chain } from "../rpc/connection.ts";
import { ChainError, mayBeTooLarge } from "../rpc/errors.ts";
import { CALLS_PER_PAGE, type LogWindow } from "../rpc/log-window.ts";
import type { Link } from "./contract.ts";
import { activityOf, type EscrowLog, logsOf } from "./logs.ts";
import { keepWhole } from "./whole.ts";

export interface Walker {
  chain: Chain;
  escrow: Address;
  window: LogWindow;
  /** Up to this block there is only one fork, so no hash needs checking. */
  finalizedBlock: number;
}

export interface Page {
  /** The events of consecutive calls, oldest first, without their `Activity`. */
  logs: EscrowLog[];
  /** The `Activity` that ends each of those calls. */
  ends: EscrowLog[];
  /** The call before the oldest of them. */
  next: Link;
}

/** What comes before the constructor. */
export const ORIGIN: Link = { serial: 0, block: 0 };

/** How many incomplete replies in a row are put down to a lagging node before the walk gives up for now. */
const PATIENCE = 6;
const HEADERS_AT_ONCE = 8;

/** Reads the call at `link`, and as many before it as one reply holds, down to but not including `floor`. */
export async function readPage(walker: Walker, link: Link, floor: Link): Promise<Page> {
  const { chain, window } = walker;
  const blocksLeft = link.block - floor.block;
  if (blocksLeft <= 0)
    throw new ChainError("behind", `Call ${link.serial} does not come after the calls already read.`);
  const evenSpan = Math.ceil((blocksLeft * CALLS_PER_PAGE) / (link.serial - floor.serial));

  // One block can hold more logs than a provider will list, and then only its receipts will do.
  let byReceipts = false;
  let misses = 0;
  for (;;) {
    const span = Math.min(window.span, blocksLeft, evenSpan);
    let why = "left it out";
    try {
      const { page, isEmpty }: Reading = await (byReceipts
        ? pageInReceipts(walker, link, floor)
        : pageInRange(walker, link, floor, span));
      if (page.logs.length > 0 && (await isCanonical(walker, page))) {
        if (!byReceipts) window.succeeded(span, link.serial - page.next.serial);
        await addTimestamps(chain, page.logs);
        return page;
      }
      // Once may be lag. A reply that keeps stopping short has met a cap that the provider does not mention.
      const isCutShort: boolean = !isEmpty && misses > 0;
      if (isCutShort && span > 1) window.failed(span);
      const isLastResort = span === 1 || misses === PATIENCE - 2;
      const hasTriedReceipts: boolean = byReceipts;
      byReceipts = isCutShort && isLastResort && !hasTriedReceipts;
    } catch (error) {
      if (!mayBeTooLarge(error)) throw error;
      if (span > 1 && !byReceipts) {
        window.failed(span, error.message);
        continue;
      }
      byReceipts = !byReceipts;
      why = `said: ${error.message}`;
    }
    misses += 1;
    if (misses === PATIENCE)
      throw new ChainError("behind", `Call ${link.serial} is in block ${link.block}, but the provider ${why}.`);
    chain.failOver();
    await sleep((misses - 1) * chain.network.blockMs);
  }
}

/** Every page from the constructor to the call at `top`, oldest first. */
export async function readAllPages(
  walker: Walker,
  top: Link,
  onProgress?: (callsLeft: number) => void,
): Promise<Page[]> {
  const pages: Page[] = [];
  for (let link = top; link.serial > 0; onProgress?.(link.serial)) {
    const page = await readPage(walker, link, ORIGIN);
    pages.push(page);
    link = page.next;
  }
  return pages.reverse();
}

/** The events of those pages. */
export async function readAllLogs(walker: Walker, top: Link): Promise<EscrowLog[]> {
  return (await readAllPages(walker, top)).flatMap(({ logs }) => logs);
}

/** A page, which may have no calls, and whether the reply behind it had no logs at all. */
interface Reading {
  page: Page;
  isEmpty: boolean;
}

async function pageInRange(walker: Walker, link: Link, floor: Link, span: number): Promise<Reading> {
  const { chain, escrow } = walker;
  const filter = { address: escrow, fromBlock: toHex(link.block - span + 1), toBlock: toHex(link.block) };
  const reply = await chain.client.request({ method: "eth_getLogs", params: [filter] });
  const logs = logsOf(reply ?? [], escrow);
  // A reply without the link's block gives no page, so it is not worth the calls that check it.
  const whole = logs.at(-1)?.blockNumber === link.block ? await keepWhole(walker, logs) : [];
  return { page: linkUp(whole, link, floor), isEmpty: logs.length === 0 };
}

async function pageInReceipts({ chain, escrow }: Walker, link: Link, floor: Link): Promise<Reading> {
  const receipts = await chain.client.request({ method: "eth_getBlockReceipts", params: [toHex(link.block)] });
  const reply = receipts?.flatMap((receipt) => receipt.logs) ?? [];
  // A block's logs are numbered from 0, so a lost one shows.
  const isWhole = logsOf(reply).every(({ logIndex }, i) => logIndex === i);
  return { page: linkUp(isWhole ? logsOf(reply, escrow) : [], link, floor), isEmpty: reply.length === 0 };
}

interface LoggedCall {
  block: number;
  previousBlock: number;
  logs: EscrowLog[];
  end: EscrowLog;
}

/** The calls in the escrow's `ordered` logs, by serial. Each event is given its call's serial. */
export function groupIntoCalls(ordered: EscrowLog[]): Map<number, LoggedCall> {
  const calls = new Map<number, LoggedCall>();
  let logs: EscrowLog[] = [];
  for (const log of ordered) {
    if (logs[0]?.transactionHash !== log.transactionHash) logs = [];
    const activity = activityOf(log);
    if (!activity) {
      logs.push(log);
      continue;
    }
    const { serial, previousBlock } = activity;
    for (const event of logs) event.serial = serial;
    // Every call has an event of its own, so a bare Activity has lost it.
    if (logs.length > 0) calls.set(serial, { block: log.blockNumber, previousBlock, logs, end: log });
    logs = [];
  }
  return calls;
}

/** Takes the unbroken run of calls that ends at `link`. It is empty where that call is missing. */
function linkUp(ordered: EscrowLog[], link: Link, floor: Link): Page {
  const calls = groupIntoCalls(ordered);
  const run: LoggedCall[] = [];
  let next = link;
  while (next.serial > floor.serial) {
    const call = calls.get(next.serial);
    if (call?.block !== next.block) break;
    run.push(call);
    next = { serial: next.serial - 1, block: call.previousBlock };
  }
  run.reverse();
  return { logs: run.flatMap(({ logs }) => logs), ends: run.map(({ end }) => end), next };
}

/** Two forks can show the same serials in the same blocks. A reply is of one fork, so its newest block decides. */
async function isCanonical({ chain, finalizedBlock }: Walker, { logs }: Page): Promise<boolean> {
  const { blockNumber, blockHash } = logs.at(-1) as EscrowLog;
  return blockNumber <= finalizedBlock || (await readBlock(chain, blockNumber)).hash === blockHash;
}

/** Older nodes put no time on a log. */
async function addTimestamps(chain: Chain, logs: EscrowLog[]): Promise<void> {
  const undated = logs.filter((log) => log.timestamp === 0);
  async function dateBlock([number, inBlock]: [number, EscrowLog[]]): Promise<void> {
    const { timestamp } = await readBlock(chain, number);
    for (const log of inBlock) log.timestamp = timestamp;
  }
  const byBlock = Map.groupBy(undated, (log) => log.blockNumber);
  await pMap(byBlock, dateBlock, { concurrency: HEADERS_AT_ONCE });
}
