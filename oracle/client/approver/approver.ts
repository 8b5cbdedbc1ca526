import { type Hex, zeroHash } from "viem";
import type { Game, Warning } from "../../protocol/documents.ts";
import { inWords } from "../../protocol/text.ts";
import { createOracleClient, type OracleClient, type OracleClientOptions } from "../oracle.ts";
import { signAndSubmit, type Signer } from "../signer.ts";
import { type Pins, type Review, reviewProposal } from "./review.ts";
import { latestOf, refuseEarlier, refuseReplaced, type Revision } from "./revisions.ts";

export interface ApproverOptions extends OracleClientOptions, Pins {
  account: Signer;
}

export interface Approver extends OracleClient {
  /**
   * Works the payout out again without trusting the oracle. Show it to a person. Once this approver has reviewed one of
   * a game's results, it refuses any other that is not a higher revision.
   */
  review(gameId: bigint): Promise<Review>;
  /** Signs what was reviewed. Each of its warnings must be acknowledged by its code. An accepted approval is final. */
  approve(review: Review, acknowledged?: readonly string[]): Promise<Game>;
  /** Sends a result back to the referee, who can answer with a higher revision. */
  reject(message: { gameId: bigint; resultHash: Hex; reason: string }): Promise<Game>;
  /** Cancels an open or locked game that has no approval yet. Everyone is refunded. */
  void(gameId: bigint): Promise<Game>;
}

export const unacknowledged = ({ warnings }: Review, acknowledged: readonly string[]): Warning[] =>
  warnings.filter(({ code }) => !acknowledged.includes(code));

export function createApprover(options: ApproverOptions): Approver {
  const oracle = createOracleClient(options);
  const { account } = options;
  const seen = new Map<bigint, Revision>();

  return {
    ...oracle,
    async review(gameId) {
      // An honest answer can be overtaken by a later one, so it is held only to what was seen before it was asked for.
      const seenBefore = seen.get(gameId);
      const review = await reviewProposal(options, gameId, await oracle.game(gameId));
      refuseEarlier(seenBefore, review);
      seen.set(gameId, latestOf(seen.get(gameId), review));
      return review;
    },
    async approve(review, acknowledged = []) {
      const open = unacknowledged(review, acknowledged).map(({ code }) => code);
      if (open.length > 0)
        throw new Error(`Nothing was signed, because of warnings that were not acknowledged: ${inWords(open)}.`);
      refuseReplaced(review, seen.get(review.gameId));
      return signAndSubmit(oracle, options, account, review.approval.type, review.approval.message);
    },
    reject: (message) => signAndSubmit(oracle, options, account, "Rejection", message),
    void: (gameId) => signAndSubmit(oracle, options, account, "Void", { gameId, resultHash: zeroHash }),
  };
}
