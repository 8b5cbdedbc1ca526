// What a player with no ETH signs to get money out, and how the operator shows on chain that it was asked to.
import { concat, type Hex, size, slice } from "viem";
import type { z } from "zod";
import { address, object, uint256 } from "./fields.ts";
import * as v1 from "./v1/messages.ts";

/** How long a deposit that the relay has brought must stay, before the relay takes it back. */
export const RELAYED_STAY_MINUTES = 10;

/** What a player should know before leaving an open game. USDC takes one signed deposit of a wallet in each game. */
export const NO_SECOND_RELAY =
  "Once you take a deposit back, the relay pays for no other from this wallet in this game. Joining again takes ETH.";

/** A player's own Release. It names one deposit, so it cannot be used against a later one. */
export const withdrawalSchema = v1.messageSchemas.Release;
export type Withdrawal = z.output<typeof withdrawalSchema>;

export const claimSchema = object({
  wallet: address,
  validBefore: uint256.describe("The Unix time, in seconds, from which the signature is void."),
});
export type Claim = z.output<typeof claimSchema>;

export interface SignedWithdrawal {
  message: Withdrawal;
  digest: Hex;
  signature: Hex;
}

/** The bytes that follow the arguments of the operator's `refundFor`. The contract ignores them, and an audit reads them. */
export const consentOf = ({ message, signature }: SignedWithdrawal): Hex =>
  concat([message.depositTransaction, signature]);

/** Undefined where the bytes are too few to be a consent. */
export function readConsent(bytes: Hex): { depositTransaction: Hex; signature: Hex } | undefined {
  if (size(bytes) < 32) return undefined;
  return { depositTransaction: slice(bytes, 0, 32), signature: `0x${bytes.slice(2 + 64)}` };
}
