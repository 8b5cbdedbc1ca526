// The checks of the four addresses that an escrow is made with.
import { zeroAddress } from "viem";
import type { EscrowSetup } from "../escrow/contract.ts";
import { requireUsdc } from "../escrow/usdc/token.ts";
import type { Chain } from "../rpc/connection.ts";
import { USDBC } from "../rpc/networks.ts";

/** The contract's own rule for its keys, at a deployment and at a rotation. */
export function requireTwoKeys({ operator, approver }: Pick<EscrowSetup, "operator" | "approver">): void {
  for (const [role, address] of Object.entries({ operator, approver }))
    if (address === zeroAddress) throw new Error(`The ${role} is the zero address, which has no key.`);
  if (operator === approver)
    throw new Error(`The operator and the approver are both ${operator}. They must differ, or one key could pay out.`);
}

/** Refuses what the constructor would refuse, and the mistakes that it would fix for ever. */
export async function requireSoundSetup(chain: Chain, setup: EscrowSetup): Promise<void> {
  const { token, feeRecipient } = setup;
  requireTwoKeys(setup);
  if (token === USDBC)
    throw new Error(`The token ${token} is USDbC, an older bridged token, and not USDC. Leave the token out.`);
  await requireUsdc(chain, token);
  if (feeRecipient === zeroAddress) throw new Error("The fee recipient is the zero address.");
  if (feeRecipient === token) throw new Error("The fee recipient is the token itself, where every fee would be lost.");
}
