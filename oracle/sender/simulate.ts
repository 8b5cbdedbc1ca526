// Whether calls would succeed, and the gas limits that they need.
import { type Hex, toHex } from "viem";
import { calldata } from "../escrow/contract.ts";
import { RELAY_GAS } from "../games/relay.ts";
import type { Call } from "../games/work.ts";
import { chainErrorOf, isContractsFault } from "../rpc/errors.ts";
import { type GasUsed, type Trial, tryTogether } from "../rpc/simulate.ts";
import type { SenderContext } from "./context.ts";
import { gasLimitFor } from "./fees.ts";
import { laneOf } from "./lanes.ts";
import type { Estimate } from "./quotes.ts";

/** The rest wait for the next quote, so that an urgent call is never more than one round of these away. */
const MOST_ALONE = 16;

/** `revert` is the contract's answer. `silence` is why no provider gave one. */
export type Simulated = Estimate | { call: Call; revert: unknown } | { call: Call; silence: unknown };

const gasCapOf = ({ kind }: Call): number | undefined => (kind === "deposit" ? RELAY_GAS : undefined);

const estimateOf = (call: Call, needed: bigint): Estimate => ({
  call,
  gas: Math.min(gasLimitFor(needed), gasCapOf(call) ?? Infinity),
});

/** A refund clears a slot for each wallet, for which up to a fifth of its gas is given back only at its end. */
const neededFor = ({ kind }: Call, used: bigint): bigint => (kind === "refund" ? (used * 5n) / 4n : used);

/** For those of the calls that passed when they were tried together. */
const estimatesByUse = (calls: Call[], used: GasUsed): Estimate[] =>
  calls.flatMap((call, i) => (used[i] ? estimateOf(call, neededFor(call, used[i])) : []));

function trialOf({ escrow, operator }: SenderContext, call: Call): Trial {
  const gasCap = gasCapOf(call);
  return { from: operator.address, to: escrow, data: calldata(call), ...(gasCap && { gas: toHex(gasCap) }) };
}

/**
 * Tries the calls together, and then alone those that did not pass. Alone, a call would not see what an earlier one in
 * its lane has spent, so such a call is left out.
 */
export async function simulate(context: SenderContext, calls: Call[], block: Hex): Promise<Simulated[]> {
  const trials = calls.map((call) => trialOf(context, call));
  const used = await tryTogether(context.chain, trials, block);
  const passed = estimatesByUse(calls, used);

  const lanes = calls.map(laneOf);
  const rest = calls.filter((call, i) => !used[i] && lanes.indexOf(laneOf(call)) === i).slice(0, MOST_ALONE);
  const alone = await Promise.all(rest.map((call) => simulateAlone(context, call, block)));

  // What passed together did so without the calls that failed there. One of those may yet pass alone, and go first.
  const spoiled = new Set(alone.filter((one) => "gas" in one).map(({ call }) => laneOf(call)));
  return [...passed.filter(({ call }) => !spoiled.has(laneOf(call))), ...alone];
}

async function simulateAlone(context: SenderContext, call: Call, block: Hex): Promise<Simulated> {
  try {
    const params: [Trial, Hex] = [trialOf(context, call), block];
    return estimateOf(call, BigInt(await context.chain.client.request({ method: "eth_estimateGas", params })));
  } catch (error) {
    if (isContractsFault(error)) return { call, revert: error };
    if (chainErrorOf(error)) return { call, silence: error };
    throw error;
  }
}
