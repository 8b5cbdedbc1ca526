// Taking a referee's commitment. The oracle is the witness that it came before any player, and has not changed since.
import type { Hex } from "viem";
import { termsOf } from "../games/facts.ts";
import { statusOf } from "../games/status.ts";
import type { Commitment } from "../protocol/commitment.ts";
import { Problem } from "../protocol/problems.ts";
import { readCommitments, saveCommitment } from "../store/commitments.ts";
import { escrowState } from "../store/cursor.ts";
import { readFacts } from "../store/facts.ts";
import { requireReferee } from "./bad-signature.ts";
import type { Service } from "./context.ts";
import { withIndex } from "./freshness.ts";

/** Resolves with whether the oracle had it already. */
export async function takeCommitment(service: Service, message: Commitment, given: Hex): Promise<boolean> {
  const { gameId, hash } = message;
  const { signer, signature } = await requireReferee(service, { type: "Commitment", message }, given);

  return withIndex(service, "write", async (db, cursor) => {
    const held = await readCommitments(db, [gameId]);
    if (held.some((one) => one.signer === signer && one.hash === hash)) return true;
    const facts = await readFacts(db, gameId, escrowState(cursor));
    if (termsOf(facts)) {
      const detail = `Game ${gameId} has been opened, so no Commitment can be added or changed.`;
      throw new Problem("wrong_status", detail, { gameStatus: statusOf(facts) });
    }
    await saveCommitment(db, { gameId, hash, signer, signature });
    return false;
  });
}
