// Whether each return undid one real transfer. The contract cannot see past transfers, so it takes both keys' word.
import pMap from "p-map";
import { straysIn } from "../escrow/stray.ts";
import type { EscrowEvent } from "../games/ledger.ts";
import { isSameReturn } from "../protocol/returns.ts";
import { READS_AT_ONCE, readTransactionReceipt, UnknownTransaction } from "../rpc/mined.ts";
import { eventsNamed, type MinedCall } from "./calls.ts";
import { type Check, check, count } from "./check.ts";
import type { Subject } from "./contract.ts";

/** There is no check where there was no return. That none was made twice is the contract's own rule. */
export async function returnChecks(subject: Subject, calls: MinedCall[]): Promise<Check[]> {
  const returns = eventsNamed(calls, "Returned");
  if (returns.length === 0) return [];
  const failures = await pMap(returns, (event) => faultsOf(subject, event), { concurrency: READS_AT_ONCE });
  const established = `The ${count(returns.length, "return")} each undid one plain transfer, to its sender.`;
  return [check("returns", failures.flat(), established)];
}

async function faultsOf({ chain, escrow }: Subject, event: EscrowEvent & { name: "Returned" }): Promise<string[]> {
  const { transactionHash, transferHash, transferIndex, asset, wallet, amount } = event;
  const paid = `In ${transactionHash}, ${amount} base units of ${asset} were returned to ${wallet}`;
  try {
    const receipt = await readTransactionReceipt(chain, transferHash);
    if (straysIn(escrow, transferHash, receipt).some((stray) => isSameReturn(stray, event))) return [];
    return [`${paid}, but log ${transferIndex} of ${transferHash} is no such plain transfer from that wallet.`];
  } catch (error) {
    if (!(error instanceof UnknownTransaction)) throw error;
    return [`${paid}, for ${transferHash}, which this RPC does not know. If it drops old transactions, use another.`];
  }
}
