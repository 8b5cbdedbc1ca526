// From a spent nonce to its outcome. What a send answers is never believed: one can fail and be mined, or succeed and
// be dropped. A nonce is spent when the chain says so, and a call succeeded when the index has its events.
import pMap, { pMapIterable } from "p-map";
import { type Hex, type RpcTransactionReceipt, toHex } from "viem";
import type { Chain } from "../rpc/connection.ts";
import { costOf } from "../rpc/cost.ts";
import { type Cursor, readCursor } from "../store/cursor.ts";
import {
  findIndexedAttempts,
  type IndexedAttempt,
  type InFlight,
  insertOutcomes,
  type Outcome,
  readInFlight,
} from "../store/transactions.ts";
import type { SenderContext } from "./context.ts";

/** A block's receipts are a large answer, so they are asked for only where it holds this many of ours. */
const WORTH_A_BLOCK = 4;
const RECEIPTS_AT_ONCE = 8;

export interface Resolved {
  transaction: InFlight;
  outcome: Outcome;
}

/**
 * Records, in order, what became of transactions whose nonces were spent by the head of `seen`. A node can count a
 * nonce before it shows the block that spent it, so one that nothing explains waits until it is below `overdueBelow`.
 */
export async function resolve(
  context: SenderContext,
  transactions: InFlight[],
  seen: Cursor,
  overdueBelow: number,
): Promise<Resolved[]> {
  const { chain, store } = context;
  const indexed = await store.read((db) => findIndexedAttempts(db, transactions, seen.tip.serial));

  /** A success has no cost yet. */
  async function outcomeOf({ sender, nonce, attempts }: InFlight): Promise<Outcome | undefined> {
    const success = indexed.get(nonce);
    if (success) return { sender, nonce, result: "succeeded", ...success, cost: null };

    const receipt = await findReceipt(chain, attempts);
    // Until the index has that block, it cannot show why the call reverted, and the call would only be sent again.
    if (receipt?.status === "0x0" && Number(receipt.blockNumber) <= seen.head.number) {
      const mined = { hash: receipt.transactionHash, blockNumber: Number(receipt.blockNumber) };
      return { sender, nonce, result: "reverted", ...mined, cost: String(costOf(receipt)) };
    }
    if (receipt || nonce >= overdueBelow) return undefined;
    // A lagging node can hide a revert, which then passes for a displacement. Either way, the call had no effect.
    return { sender, nonce, result: "displaced", hash: null, blockNumber: seen.head.number, cost: null };
  }

  // Outcomes are recorded in order, so there is no use in asking past the first that is not known.
  const found: Resolved[] = [];
  try {
    for await (const outcome of pMapIterable(transactions, outcomeOf, { concurrency: RECEIPTS_AT_ONCE })) {
      if (!outcome) break;
      found.push({ transaction: transactions[found.length] as InFlight, outcome });
    }
  } catch (error) {
    if (found.length === 0) throw error;
  }
  if (found.length === 0) return [];

  const costs = await readCosts(
    chain,
    found.flatMap(({ outcome }) => indexed.get(outcome.nonce) ?? []),
  );
  for (const { outcome } of found) outcome.cost ??= (outcome.hash && costs.get(outcome.hash)) ?? null;
  return record(context, found, seen);
}

async function record({ store, operator, log }: SenderContext, found: Resolved[], seen: Cursor): Promise<Resolved[]> {
  const recorded = await store.write(async (db) => {
    if ((await readCursor(db)).epoch !== seen.epoch) return [];
    const run: Resolved[] = [];
    for (const { nonce, attempts } of await readInFlight(db, operator.address)) {
      const resolved = found.find(({ outcome }) => outcome.nonce === nonce);
      // An attempt that was added meanwhile may be the one that was mined.
      if (resolved?.transaction.attempts.length !== attempts.length) break;
      run.push(resolved);
    }
    await insertOutcomes(
      db,
      run.map(({ outcome }) => outcome),
    );
    return run;
  });

  for (const { transaction, outcome } of recorded) {
    const { gameId, kind, nonce } = transaction;
    const { result, hash } = outcome;
    const words = `the transaction ${result === "displaced" ? "lost its nonce to another" : result}`;
    log[result === "succeeded" ? "info" : "warn"]({ gameId, kind, nonce, hash }, words);
  }
  return recorded;
}

/** What each transaction cost, in wei, as far as the providers say. The books can look the rest up later. */
async function readCosts(chain: Chain, mined: IndexedAttempt[]): Promise<Map<Hex, string>> {
  const costs = new Map<Hex, string>();
  const note = (receipt: RpcTransactionReceipt): unknown => costs.set(receipt.transactionHash, String(costOf(receipt)));

  async function readOfBlock([block, ours]: [number, IndexedAttempt[]]): Promise<void> {
    if (ours.length < WORTH_A_BLOCK) return;
    const receipts = await chain.client.request({ method: "eth_getBlockReceipts", params: [toHex(block)] });
    receipts?.filter(({ transactionHash }) => ours.some(({ hash }) => hash === transactionHash)).forEach(note);
  }

  async function readOfOne(attempt: IndexedAttempt): Promise<void> {
    const receipt = costs.has(attempt.hash) ? undefined : await findReceipt(chain, [attempt]);
    if (receipt) note(receipt);
  }

  const byBlock = Map.groupBy(mined, ({ blockNumber }) => blockNumber);
  await pMap(byBlock, readOfBlock, { concurrency: RECEIPTS_AT_ONCE }).catch(() => {});
  await pMap(mined, readOfOne, { concurrency: RECEIPTS_AT_ONCE }).catch(() => {});
  return costs;
}

async function findReceipt({ client }: Chain, attempts: { hash: Hex }[]): Promise<RpcTransactionReceipt | undefined> {
  for (const { hash } of attempts.toReversed()) {
    const receipt = await client.request({ method: "eth_getTransactionReceipt", params: [hash] });
    if (receipt) return receipt;
  }
  return undefined;
}
