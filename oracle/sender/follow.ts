// From a transaction that is stored to its outcome. What a send answers is never believed: one can fail and be mined,
// or succeed and be dropped. A nonce is spent when the chain says so, and a call succeeded when the index has its events.
import { type Hex, type RpcTransactionReceipt, zeroAddress } from "viem";
import { claimFor } from "../games/work.ts";
import { costOf } from "../rpc/cost.ts";
import { chainErrorOf, explain, sendRefusalOf } from "../rpc/errors.ts";
import { type Cursor, readCursor } from "../store/cursor.ts";
import {
  findIndexedAttempt,
  forgetOutcomesFrom,
  type InFlight,
  insertAttempt,
  insertOutcome,
  insertTransaction,
  lastResolvedNonce,
  type Outcome,
  readInFlight,
} from "../store/transactions.ts";
import { readMarket, type SenderContext, signAttempt, signCall } from "./context.ts";
import { replacementFees } from "./fees.ts";
import type { Broadcast } from "./pacing.ts";
import { type ChainView, latestAttempt } from "./plan.ts";

const FILLER_GAS = 100_000;

/**
 * Records what became of a transaction whose nonce was spent by the head of `seen`. A node can count a nonce before it
 * shows the block that spent it, so one that nothing explains is left in flight until it is `overdue`.
 */
export async function resolve(
  context: SenderContext,
  transaction: InFlight,
  seen: Cursor,
  overdue: boolean,
): Promise<Outcome["result"] | undefined> {
  const { store, log } = context;
  const { sender, nonce, gameId, kind } = transaction;
  const indexed = await store.read((db) => findIndexedAttempt(db, transaction, seen.tip.serial));
  const hashes = transaction.attempts.map(({ hash }) => hash);
  // Of a call that the index has, the receipt adds only the cost, which the books can also look up later.
  const receipt = await (indexed
    ? findReceipt(context, [indexed.hash]).catch(() => undefined)
    : findReceipt(context, hashes));
  const reverted =
    receipt?.status === "0x0" ? { hash: receipt.transactionHash, blockNumber: Number(receipt.blockNumber) } : undefined;
  if (!indexed && !reverted && (receipt || !overdue)) return undefined;
  // A lagging node can hide a revert, which then passes for a displacement. Either way, the call is simply due again.
  const result = indexed ? "succeeded" : reverted ? "reverted" : "displaced";
  const { hash, blockNumber } = indexed ?? reverted ?? { hash: null, blockNumber: seen.head.number };
  const cost = hash && receipt ? String(costOf(receipt)) : null;

  return store.write(async (db) => {
    const [first] = await readInFlight(db, sender);
    if (
      (await readCursor(db)).epoch !== seen.epoch ||
      first?.nonce !== nonce ||
      first.attempts.length !== transaction.attempts.length
    )
      return undefined;
    await insertOutcome(db, { sender, nonce, result, hash, blockNumber, cost });
    log[indexed ? "info" : "warn"](
      { gameId, kind, nonce, hash },
      `the transaction ${result === "displaced" ? "lost its nonce to another" : result}`,
    );
    return result;
  });
}

async function findReceipt({ chain }: SenderContext, hashes: Hex[]): Promise<RpcTransactionReceipt | undefined> {
  for (const hash of hashes.toReversed()) {
    const receipt = await chain.client.request({ method: "eth_getTransactionReceipt", params: [hash] });
    if (receipt) return receipt;
  }
  return undefined;
}

/**
 * Puts the transactions whose nonces a reorg gave back in flight again. The index sees no such thing where the calls
 * had left no events. Returns false where the index has moved on, since the view may then be the one that is wrong.
 */
export function reopen({ store, operator }: SenderContext, { cursor, noncesSpent }: ChainView): Promise<boolean> {
  return store.write(async (db) => {
    if ((await readCursor(db)).head.hash !== cursor.head.hash) return false;
    await forgetOutcomesFrom(db, operator.address, noncesSpent);
    return true;
  });
}

/**
 * Spends a nonce that a reorg gave back, and that this database never signed, as after a restore or a use of the key
 * elsewhere. Every later one would wait for it for ever. It goes on a claim for the zero address, so nothing moves.
 */
export async function fill(context: SenderContext, { cursor, noncesSpent: nonce }: ChainView): Promise<boolean> {
  const { store, operator, log } = context;
  const fees = await readMarket(context, cursor.head);
  const filler = await signCall(context, claimFor(zeroAddress), { nonce, gas: FILLER_GAS }, fees, cursor.head);

  return store.write(async (db) => {
    const [first] = await readInFlight(db, operator.address);
    const isGap = first && nonce < first.nonce && nonce > (await lastResolvedNonce(db, operator.address));
    if (!isGap || (await readCursor(db)).epoch !== cursor.epoch) return false;
    await insertTransaction(db, filler);
    log.warn({ nonce }, "filling a nonce that a reorg gave back, with a call that will revert");
    return true;
  });
}

/** Stores another attempt with higher fees. Returns false where the ceiling leaves no room for one. */
export async function replace(context: SenderContext, transaction: InFlight, { head }: Cursor): Promise<boolean> {
  const { store, log, maxFeePerGas } = context;
  const { sender, gameId, nonce } = transaction;
  const last = latestAttempt(transaction);
  const previous = { maxFeePerGas: BigInt(last.maxFeePerGas), maxPriorityFeePerGas: BigInt(last.maxPriorityFeePerGas) };
  const fees = replacementFees(previous, await readMarket(context, head), maxFeePerGas);
  if (!fees) return false;
  const attempt = await signAttempt(context, transaction, last.ordinal + 1, fees, head);

  await store.write(async (db) => {
    const [first] = await readInFlight(db, sender);
    if (!first || latestAttempt(first).hash !== last.hash) return;
    await insertAttempt(db, attempt);
    log.warn({ gameId, nonce, maxFeePerGas: attempt.maxFeePerGas }, "replacing a stuck transaction");
  });
  return true;
}

/** Sends the stored bytes. */
export async function broadcast({ chain, clock, log }: SenderContext, transaction: InFlight): Promise<Broadcast> {
  const { hash, raw, nonce } = latestAttempt(transaction);
  try {
    await chain.client.request({ method: "eth_sendRawTransaction", params: [raw] });
    return { hash, at: clock.now() };
  } catch (error) {
    if (!chainErrorOf(error)) throw error;
    const words = explain(error);
    log.debug({ nonce, reason: words }, "a broadcast was not accepted");
    const kind = sendRefusalOf(error) ?? "provider";
    return { hash, at: clock.now(), refusal: kind === "known" ? undefined : { kind, words } };
  }
}
