// Whether calls would succeed, and the gas limits that they need.
import pMap from "p-map";
import { type Address, type Hex, toHex } from "viem";
import { calldata } from "../escrow/contract.ts";
import { RELAY_GAS } from "../games/relay.ts";
import type { Call } from "../games/work.ts";
import { chainErrorOf, explain, isContractsFault } from "../rpc/errors.ts";
import type { SenderContext } from "./context.ts";
import { gasLimitFor } from "./fees.ts";
import { laneOf } from "./lanes.ts";
import type { Estimate } from "./situation.ts";

const ESTIMATES_AT_ONCE = 16;

/** How long providers that would not simulate calls together are not asked to. */
const ALONE_MS = 60_000;

/** `revert` is the contract's answer. `silence` is why no provider gave one. */
export type Simulated = Estimate | { call: Call; revert: unknown } | { call: Call; silence: unknown };

const gasCapOf = ({ kind }: Call): number | undefined => (kind === "deposit" ? RELAY_GAS : undefined);

const estimateOf = (call: Call, gasUsed: Hex): Estimate => ({
  call,
  gas: Math.min(gasLimitFor(BigInt(gasUsed)), gasCapOf(call) ?? Infinity),
});

export class Simulator {
  readonly #context: SenderContext;
  #aloneUntil = 0;

  constructor(context: SenderContext) {
    this.#context = context;
  }

  /**
   * Tries the calls together, in one request. Those that this does not pass are tried alone, which says why they fail.
   * Alone, a call would not see what an earlier one in its lane has spent, so such a call is left out.
   */
  async simulate(calls: Call[], block: Hex | "latest"): Promise<Simulated[]> {
    const passed = calls.length > 1 ? await this.#together(calls, block) : [];
    const isFirstInLane = (call: Call): boolean => calls.find((other) => laneOf(other) === laneOf(call)) === call;
    const rest = calls.filter((call) => !passed.some((estimate) => estimate.call === call) && isFirstInLane(call));
    const alone = await pMap(rest, (call) => this.#alone(call, block), { concurrency: ESTIMATES_AT_ONCE });

    // What passed together did so without the calls that failed there. One of those may yet pass alone, and go first.
    const spoiled = new Set(alone.filter((one) => "gas" in one).map(({ call }) => laneOf(call)));
    return [...passed.filter(({ call }) => !spoiled.has(laneOf(call))), ...alone];
  }

  #requestFor(call: Call): { from: Address; to: Address; data: Hex; gas?: Hex } {
    const { escrow, operator } = this.#context;
    const gasCap = gasCapOf(call);
    return { from: operator.address, to: escrow, data: calldata(call), ...(gasCap && { gas: toHex(gasCap) }) };
  }

  async #together(calls: Call[], block: Hex | "latest"): Promise<Estimate[]> {
    const { chain, clock, log } = this.#context;
    if (clock.now() < this.#aloneUntil) return [];
    try {
      const blockStateCalls = [{ calls: calls.map((call) => this.#requestFor(call)) }];
      const blocks = await chain.client.request({ method: "eth_simulateV1", params: [{ blockStateCalls }, block] });
      const results = blocks[0]?.calls;
      if (results?.length !== calls.length) return [];
      return calls.flatMap((call, i) => (results[i]?.status === "0x1" ? estimateOf(call, results[i].gasUsed) : []));
    } catch (error) {
      const fault = chainErrorOf(error)?.fault;
      if (!fault) throw error;
      log.debug({ reason: explain(error) }, "the calls are simulated one by one");
      if (fault !== "behind" && fault !== "rate_limited") this.#aloneUntil = clock.now() + ALONE_MS;
      return [];
    }
  }

  async #alone(call: Call, block: Hex | "latest"): Promise<Simulated> {
    const { client } = this.#context.chain;
    try {
      return estimateOf(
        call,
        await client.request({ method: "eth_estimateGas", params: [this.#requestFor(call), block] }),
      );
    } catch (error) {
      if (isContractsFault(error)) return { call, revert: error };
      if (chainErrorOf(error)) return { call, silence: error };
      throw error;
    }
  }
}
