// A player's signed request for a refund is in no receipt. The operator puts it in the refund's own transaction.
import { calldata } from "../escrow/contract.ts";
import type { Deposit } from "../games/ledger.ts";
import { readConsent, type Withdrawal } from "../protocol/exits.ts";
import { digestOf } from "../protocol/typed-data.ts";
import { readTransaction } from "../rpc/mined.ts";
import { provesOwner, readWalletKind } from "../rpc/wallets.ts";
import type { MinedCall } from "./calls.ts";
import type { Subject } from "./contract.ts";

/**
 * The Withdrawal that the deposit's own wallet signed, if the call that refunded it carries one. It is `disowned` where
 * a smart wallet does not accept the signature, which it may have done at the time.
 */
export async function readWithdrawal(
  { chain, escrow }: Subject,
  { transactionHash, events }: MinedCall,
  { gameId, wallet }: Deposit,
): Promise<Withdrawal | "disowned" | undefined> {
  const { input } = await readTransaction(chain, transactionHash, events[0]?.blockNumber);
  const bare = calldata({ kind: "refund", functionName: "refundFor", args: [gameId, [wallet]] });
  const consent = input.startsWith(bare) && readConsent(`0x${input.slice(bare.length)}`);
  if (!consent) return undefined;

  const { depositTransaction, signature } = consent;
  const message = { gameId, wallet, depositTransaction };
  const digest = digestOf({ chainId: chain.network.chainId, escrow }, { type: "Withdrawal", message });
  if (await provesOwner(chain.client, escrow, { wallet, digest, signature })) return message;
  return (await readWalletKind(chain.client, wallet)) === "codeless" ? undefined : "disowned";
}
