// Many calls tried in one request, each on the state that those before it leave.
import type { Address, Hex } from "viem";
import type { Chain } from "./connection.ts";
import { chainErrorOf, isPassing } from "./errors.ts";

/** How long providers that would not do this are not asked again. */
const REST_MS = 60_000;

const restingUntil = new WeakMap<Chain, number>();

export interface Trial {
  from: Address | undefined;
  to: Address;
  data: Hex;
  gas?: Hex;
}

/** The gas that each call uses, after refunds, or undefined where it is not shown to succeed. */
export type GasUsed = (bigint | undefined)[];

/** A lone call is better tried alone, and some providers lack `eth_simulateV1`. */
const canTryTogether = (chain: Chain, calls: unknown[]): boolean =>
  calls.length > 1 && Date.now() >= (restingUntil.get(chain) ?? 0);

/** Where this does not show that a call succeeds, the caller tries it alone, which also says why it fails. */
export async function tryTogether(chain: Chain, calls: Trial[], block: Hex): Promise<GasUsed> {
  const unknown = calls.map(() => undefined);
  if (!canTryTogether(chain, calls)) return unknown;
  try {
    const blockStateCalls = [{ calls }];
    const blocks = await chain.client.request({ method: "eth_simulateV1", params: [{ blockStateCalls }, block] });
    const results = blocks[0]?.calls;
    if (results?.length !== calls.length) return unknown;
    return results.map(({ status, gasUsed }) => (status === "0x1" ? BigInt(gasUsed) : undefined));
  } catch (error) {
    // A provider that is busy or behind would only do worse with a request for each call.
    if (!chainErrorOf(error) || isPassing(error)) throw error;
    restingUntil.set(chain, Date.now() + REST_MS);
    return unknown;
  }
}
