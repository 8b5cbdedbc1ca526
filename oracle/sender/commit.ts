// From a call that is due to a transaction that is stored.
import { toHex } from "viem";
import { calldata } from "../escrow/contract.ts";
import { RELAY_GAS } from "../games/relay.ts";
import type { Call } from "../games/work.ts";
import type { Block } from "../rpc/blocks.ts";
import { isContractsFault } from "../rpc/errors.ts";
import { escrowState, readCursor } from "../store/cursor.ts";
import { readFacts } from "../store/facts.ts";
import { type InFlight, insertTransaction, lastResolvedNonce, readInFlight } from "../store/transactions.ts";
import { readMarket, type SenderContext, signCall } from "./context.ts";
import { readCallsLike } from "./due.ts";
import { gasLimitFor } from "./fees.ts";
import type { ChainView } from "./plan.ts";
import { failureOf, recordFailure } from "./problems.ts";

/** The gas limit that a call needs at `head`, or how it reverts. It throws where no provider says which. */
async function simulate(
  { chain, escrow, operator }: SenderContext,
  call: Call,
  head: Block,
): Promise<{ gas: number } | { revert: unknown }> {
  const gasCap = call.kind === "deposit" ? RELAY_GAS : undefined;
  const request = { from: operator.address, to: escrow, data: calldata(call), ...(gasCap && { gas: toHex(gasCap) }) };
  try {
    // At "latest", a lagging node would miss a deposit, and fail a lock that is sound.
    const estimate = await chain.client.request({ method: "eth_estimateGas", params: [request, toHex(head.number)] });
    return { gas: Math.min(gasLimitFor(BigInt(estimate)), gasCap ?? Infinity) };
  } catch (error) {
    if (isContractsFault(error)) return { revert: error };
    throw error;
  }
}

async function prepare(
  context: SenderContext,
  call: Call,
  { cursor: { head }, noncesSpent: nonce }: ChainView,
): Promise<{ transaction: InFlight } | { revert: unknown }> {
  const [simulation, fees] = await Promise.all([simulate(context, call, head), readMarket(context, head)]);
  if ("revert" in simulation) return simulation;
  return { transaction: await signCall(context, call, { nonce, gas: simulation.gas }, fees, head) };
}

/**
 * Simulates and signs a call outside the lock. Inside it, decides again, since a message or another replica may have
 * come between, and stores either the signed transaction or the reason why there cannot be one.
 */
export async function commitTo(
  context: SenderContext,
  call: Call,
  view: ChainView,
): Promise<"stored" | "reverts" | "outdated"> {
  const { store, operator, log } = context;
  const { cursor: seen, noncesSpent: nonce } = view;
  const prepared = await prepare(context, call, view);

  return store.write(async (db) => {
    const cursor = await readCursor(db);
    const isSameChain = cursor.whole && cursor.epoch === seen.epoch && cursor.operator === operator.address;
    const isIdle = (await readInFlight(db, operator.address)).length === 0;
    const isNonceFree = (await lastResolvedNonce(db, operator.address)) < nonce;
    if (!isSameChain || !isIdle || !isNonceFree) return "outdated";

    const facts = call.gameId === null ? undefined : await readFacts(db, call.gameId, escrowState(cursor));
    const due = await readCallsLike(db, call, facts);
    if (!due.map(calldata).includes(calldata(call))) return "outdated";

    if ("revert" in prepared) {
      if (cursor.tip.serial !== seen.tip.serial) return "outdated";
      // A claim fails for as long as its account is frozen, which is nobody's problem but that account's.
      if (facts) await recordFailure(context, db, facts, failureOf(call, facts, prepared.revert));
      return "reverts";
    }
    await insertTransaction(db, prepared.transaction);
    log.info({ gameId: prepared.transaction.gameId, kind: call.kind, nonce }, "sending a transaction");
    return "stored";
  });
}
