import type { Hex } from "viem";
import type { Game } from "../../protocol/documents.ts";
import type { Return, ReturnDocument } from "../../protocol/returns.ts";
import { inWords } from "../../protocol/text.ts";
import { typedData } from "../../protocol/typed-data.ts";
import { createOracleClient, type OracleClient, type OracleClientOptions } from "../oracle.ts";
import { type Signer, submitFor } from "../signer.ts";
import { approve, approveReturn, callOff, type Desk, reject, unacknowledged, withObjections } from "./decide.ts";
import { createMemory } from "./memory.ts";
import { reviewReturns } from "./returns.ts";
import { type Pins, type Review, reviewProposal } from "./review.ts";

export interface ApproverOptions extends OracleClientOptions, Pins {
  account: Signer;
}

export interface Approver extends OracleClient {
  /**
   * Works the payout out again without trusting the oracle. Show it to a person. Once this approver has reviewed one of
   * a game's results, it refuses any other that is not a higher revision.
   */
  review(gameId: bigint): Promise<Review>;
  /**
   * Signs what was reviewed, unless it has been revised, rejected or voided since. Each of its warnings must be
   * acknowledged by its code. An accepted approval is final.
   */
  approve(review: Review, acknowledged?: readonly string[]): Promise<Game>;
  /** Sends a result back to the referee, who can answer with a higher revision. */
  reject(message: { gameId: bigint; resultHash: Hex; reason: string }): Promise<Game>;
  /** Cancels an open or locked game that has no approval yet. Everyone is refunded. The reason is public. */
  void(gameId: bigint, reason?: string): Promise<Game>;
  /** Reads from the chain a transaction's plain transfers that have not gone back yet. Show them to a person. */
  reviewReturns(transferHash: Hex): Promise<Return[]>;
  /** Signs one of them. It goes back to its sender, which may be an exchange and not the player. */
  approveReturn(reviewed: Return): Promise<ReturnDocument[]>;
}

export function createApprover(options: ApproverOptions): Approver {
  const oracle = createOracleClient(options);
  const desk: Desk = {
    oracle: { ...oracle, submit: (typed, signature) => submitFor(oracle, options, typed, signature) },
    memory: createMemory(),
    sign: (typed) => options.account.signTypedData(typedData(options, typed)),
  };

  return {
    ...oracle,
    review: (gameId) =>
      desk.memory.hold(gameId, async () => {
        const game = await oracle.game(gameId);
        return withObjections(desk.memory, game, await reviewProposal(options, gameId, game));
      }),
    async approve(review, acknowledged = []) {
      const open = unacknowledged(review, acknowledged).map(({ code }) => code);
      if (open.length > 0)
        throw new Error(`Nothing was signed, because of warnings that were not acknowledged: ${inWords(open)}.`);
      return approve(desk, options, review);
    },
    reject: (message) => reject(desk, message),
    void: (gameId, reason) => callOff(desk, gameId, reason),
    reviewReturns: (transferHash) => reviewReturns(options, transferHash),
    approveReturn: (reviewed) => approveReturn(desk, options, reviewed),
  };
}
