// What an approver may return, read from their own connection to the chain. The oracle gives at most a hash.
import type { Hex } from "viem";
import { isReturned, readStrays } from "../../escrow/stray.ts";
import type { Return } from "../../protocol/returns.ts";
import { requireChain } from "./review.ts";
import type { Connected } from "./signing-request.ts";

/** The final plain transfers of one transaction that have not gone back yet. */
export async function reviewReturns(pins: Connected, transferHash: Hex): Promise<Return[]> {
  await requireChain(pins);
  const unreturned: Return[] = [];
  for (const stray of await readStrays(pins, transferHash))
    if (!(await isReturned(pins, stray))) unreturned.push(stray);
  return unreturned;
}
