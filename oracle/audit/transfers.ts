// What the token did in each call of a history. Two searches of its logs show that for a whole page of calls. But a
// search can lose a log, so no call fails on its word alone: that transaction's receipt decides.
import pMap from "p-map";
import { type Hex, pad, toHex } from "viem";
import { type EscrowLog, logsOf } from "../escrow/logs.ts";
import type { Page } from "../escrow/walk.ts";
import { TRANSFER } from "../escrow/whole.ts";
import type { EscrowEvent } from "../games/ledger.ts";
import { chainErrorOf } from "../rpc/errors.ts";
import { READS_AT_ONCE } from "../rpc/mined.ts";
import { type Books, replay } from "./books.ts";
import { callsIn, type MinedCall, readCalls, reorganised } from "./calls.ts";
import type { Subject } from "./contract.ts";

/** One for the transfers into the escrow, and one for those out of it. */
const SEARCHES_PER_PAGE = 2;

export type OnProgress = (step: "calls" | "pages" | "transactions" | "games", done: number, total: number) => void;

/** Every call of the `pages` with its transfers, and the books that they make. */
export async function replayHistory(
  subject: Subject,
  pages: Page[],
  onProgress?: OnProgress,
): Promise<Books & { calls: MinedCall[] }> {
  const searched = await readEach(
    pages,
    (page) => searchTransfers(subject, page),
    READS_AT_ONCE / SEARCHES_PER_PAGE,
    (done) => onProgress?.("pages", done, pages.length),
  );
  const callsOf = (page: Page, i: number): MinedCall[] =>
    callsIn(subject.escrow, [...page.logs, ...page.ends], searched[i] ?? []);
  const calls = pages.flatMap(callsOf);
  const books = replay(subject, calls);

  const unsearched = pages.filter((_, i) => !searched[i]).flatMap(({ ends }) => ends);
  const doubtful = new Set([...books.amiss, ...unsearched.map(({ transactionHash }) => transactionHash)]);
  if (doubtful.size === 0) return { ...books, calls };

  const transactions = Map.groupBy(calls, ({ transactionHash }) => transactionHash);
  await readEach(
    [...doubtful],
    async (hash) => transactions.set(hash, await readAgain(subject, transactions.get(hash) as MinedCall[])),
    READS_AT_ONCE,
    (done) => onProgress?.("transactions", done, doubtful.size),
  );
  const confirmed = [...transactions.values()].flat();
  return { ...replay(subject, confirmed), calls: confirmed };
}

/** Reads a few items side by side, and reports each one that is done. The values keep the items' order. */
function readEach<Item, Value>(
  items: Item[],
  read: (item: Item) => Promise<Value>,
  concurrency: number,
  onDone: (done: number) => void,
): Promise<Value[]> {
  let done = 0;
  async function readAndReport(item: Item): Promise<Value> {
    const value = await read(item);
    onDone(++done);
    return value;
  }
  return pMap(items, readAndReport, { concurrency });
}

/** Undefined where the provider will not search, or where the page's receipts take no more calls. */
async function searchTransfers({ chain, escrow, token }: Subject, { ends }: Page): Promise<EscrowLog[] | undefined> {
  if (new Set(ends.map(({ transactionHash }) => transactionHash)).size <= SEARCHES_PER_PAGE) return undefined;
  const [first, last] = [ends[0], ends.at(-1)] as [EscrowLog, EscrowLog];
  const range = { address: token, fromBlock: toHex(first.blockNumber), toBlock: toHex(last.blockNumber) };
  const search = async (topics: (Hex | null)[]): Promise<EscrowLog[]> =>
    logsOf((await chain.client.request({ method: "eth_getLogs", params: [{ ...range, topics }] })) ?? [], token);

  const party = pad(escrow.toLowerCase() as Hex);
  try {
    return (await Promise.all([search([TRANSFER, party]), search([TRANSFER, null, party])])).flat();
  } catch (error) {
    if (!chainErrorOf(error)) throw error;
    return undefined;
  }
}

/** The calls of one transaction, from its receipt. */
async function readAgain(subject: Subject, known: MinedCall[]): Promise<MinedCall[]> {
  const { transactionHash, blockHash, blockNumber, timestamp, serial } = known.at(-1)?.events[0] as EscrowEvent;
  const calls = await readCalls(subject, transactionHash, timestamp);
  if (calls.at(-1)?.serial !== serial || calls[0]?.blockHash !== blockHash) throw reorganised(blockNumber);
  return calls;
}
