// From a transaction that is stored to its outcome. What a send answers is never believed: one can fail and be mined,
// or succeed and be dropped. A nonce is spent when the chain says so, and a call succeeded when the index has its events.
import { type Hex, type RpcTransactionReceipt, zeroAddress } from "viem";
import { costOf } from "../chain/cost.ts";
import { chainErrorOf, explain, sendRefusalOf } from "../chain/errors.ts";
import { claimFor } from "../games/work.ts";
import { type Cursor, escrowState, readCursor } from "../store/cursor.ts";
import { readFacts } from "../store/facts.ts";
import {
  type Attempt,
  findIndexedAttempt,
  forgetOutcomesFrom,
  type InFlight,
  insertOutcome,
  type Outcome,
  readInFlight,
} from "../store/transactions.ts";
import { readMarket, recordFailure, type SenderContext, signAttempt, signCall } from "./context.ts";
import { replacementFees } from "./fees.ts";

const FILLER_GAS = 100_000;

export const latestAttempt = ({ attempts }: InFlight): Attempt => attempts.at(-1) as Attempt;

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
  const receipt = await findReceipt(context, indexed ? [indexed.hash] : transaction.attempts.map(({ hash }) => hash));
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
 * A reorg gave back the nonces from `nonce` on. The index sees no such thing where the calls had left no events.
 *
 * If this database never signed that nonce, as after a restore or a use of the key elsewhere, every later one would
 * wait for ever. It is then spent on a claim for the zero address, which has no credit, so that nothing moves.
 */
export async function reopen(context: SenderContext, nonce: number, { head }: Cursor): Promise<void> {
  const { store, operator, log } = context;
  const sender = operator.address;
  const fees = await readMarket(context, head);
  await store.write(async (db) => {
    if ((await readCursor(db)).head.hash !== head.hash) return;
    await forgetOutcomesFrom(db, sender, nonce);
    const [first] = await readInFlight(db, sender);
    if (!first || first.nonce <= nonce) return;

    await signCall(context, db, claimFor(zeroAddress), { nonce, gas: FILLER_GAS }, fees, head);
    log.warn({ nonce }, "filling a nonce that a reorg gave back, with a call that will revert");
  });
}

/** Stores another attempt with higher fees. Returns false where the ceiling leaves no room for one. */
export async function replace(context: SenderContext, transaction: InFlight, { head }: Cursor): Promise<boolean> {
  const { store, log, maxFeePerGas } = context;
  const last = latestAttempt(transaction);
  const previous = { maxFeePerGas: BigInt(last.maxFeePerGas), maxPriorityFeePerGas: BigInt(last.maxPriorityFeePerGas) };
  const fees = replacementFees(previous, await readMarket(context, head), maxFeePerGas);
  if (!fees) return false;

  await store.write(async (db) => {
    const [first] = await readInFlight(db, transaction.sender);
    if (!first || latestAttempt(first).hash !== last.hash) return;
    await signAttempt(context, db, transaction, last.ordinal + 1, fees, head);
    log.warn(
      { gameId: transaction.gameId, nonce: transaction.nonce, maxFeePerGas: String(fees.maxFeePerGas) },
      "replacing a stuck transaction",
    );
  });
  return true;
}

/** Sends the stored bytes. Returns false where the operator cannot pay for them. */
export async function broadcast(context: SenderContext, transaction: InFlight): Promise<boolean> {
  const { chain, store, log } = context;
  const { gameId, cause, sender, nonce } = transaction;
  try {
    await chain.client.request({ method: "eth_sendRawTransaction", params: [latestAttempt(transaction).raw] });
  } catch (error) {
    if (!chainErrorOf(error)) throw error;
    log.debug({ nonce, reason: explain(error) }, "a broadcast was not accepted");
    if (sendRefusalOf(error) !== "unfunded") return true;
    if (gameId === null) return false;
    const detail = `The operator ${sender} has too little ETH for gas. The game goes on once it is funded.`;
    await store.write(async (db) => {
      const facts = await readFacts(db, BigInt(gameId), escrowState(await readCursor(db)));
      await recordFailure(context, db, facts, { cause, code: "operator_unfunded", detail, wallets: [sender] });
    });
    return false;
  }
  return true;
}
