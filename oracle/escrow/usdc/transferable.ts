// Whether USDC's issuer stands in the way of a transfer. Revert strings differ from one token to the next, so this asks
// the token's views.
import { type Address, erc20Abi, type Hex, parseAbi } from "viem";
import { Problem } from "../../protocol/problems.ts";
import { inWords } from "../../protocol/text.ts";
import type { Chain } from "../../rpc/connection.ts";
import { explain, isContractsFault } from "../../rpc/errors.ts";

const abi = parseAbi(["function paused() view returns (bool)", "function isBlacklisted(address) view returns (bool)"]);

/** A transfer between a wallet and the escrow, in either direction. */
export interface Parties {
  token: Address;
  escrow: Address;
  wallet: Address;
}

/** A token on `local` need not have USDC's views. */
export function absentView(error: unknown): false {
  if (isContractsFault(error)) return false;
  throw error;
}

/** Names each restriction on the transfer, as of that block or else the latest. Undefined where there is none. */
export async function readRestriction(
  { client }: Chain,
  { token, escrow, wallet }: Parties,
  blockHash?: Hex,
): Promise<Problem | undefined> {
  const contract = { address: token, abi, blockHash };
  const isFrozen = (account: Address): Promise<boolean> =>
    client.readContract({ ...contract, functionName: "isBlacklisted", args: [account] }).catch(absentView);
  const [paused, walletFrozen, escrowFrozen] = await Promise.all([
    client.readContract({ ...contract, functionName: "paused" }).catch(absentView),
    isFrozen(wallet),
    isFrozen(escrow),
  ]);
  const wallets = [...(walletFrozen ? [wallet] : []), ...(escrowFrozen ? [escrow] : [])];
  const causes = [
    ...(paused ? ["the token is paused"] : []),
    ...wallets.map((frozen) => `the ${frozen === wallet ? "wallet" : "escrow"} ${frozen} is frozen`),
  ];
  if (causes.length === 0) return undefined;
  const detail = `USDC refuses the transfer, because ${inWords(causes)}.`;
  return paused ? new Problem("token_paused", detail) : new Problem("wallet_frozen", detail, { wallets });
}

/** Tries a transfer that the sender can afford, without sending it, so that a pause or a freeze is named beforehand. */
export async function requireTransferable(
  chain: Chain,
  parties: Parties,
  direction: "into the escrow" | "out of the escrow",
  amount: bigint,
): Promise<void> {
  const { token, escrow, wallet } = parties;
  const [from, to] = direction === "into the escrow" ? [wallet, escrow] : [escrow, wallet];
  try {
    await chain.client.simulateContract({
      account: from,
      address: token,
      abi: erc20Abi,
      functionName: "transfer",
      args: [to, amount],
    });
  } catch (error) {
    if (!isContractsFault(error)) throw error;
    throw (
      (await readRestriction(chain, parties)) ??
      new Error(`A trial of the USDC transfer from ${from} to ${to} failed. ${explain(error)}`, { cause: error })
    );
  }
}
