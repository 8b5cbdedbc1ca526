// A referee's commitment to a game's secret, as a player or an approver checks it.
import { type Address, isAddressEqual } from "viem";
import type { SignedCommitment } from "../protocol/commitment.ts";
import { recoverSigner } from "../protocol/signatures.ts";
import { type Deployment, digestOf } from "../protocol/typed-data.ts";

/** Whether `referee` signed it. Two that differ, for one game, prove that the referee has changed its secret. */
export async function verifyCommitment(
  deployment: Deployment,
  { gameId, hash, signature }: SignedCommitment,
  referee: Address,
): Promise<boolean> {
  const digest = digestOf(deployment, { type: "Commitment", message: { gameId, hash } });
  const recovered = await recoverSigner(digest, signature);
  return recovered !== null && isAddressEqual(recovered.signer, referee);
}
