// A signature cannot be checked without its message's digest, and anyone may post a message. Only a Result can be large
// enough for that to be costly, so a large one first meets every check that needs no digest.
import { isDeepStrictEqual } from "node:util";
import type { Hex } from "viem";
import { refusalOfUnsigned } from "../games/admission.ts";
import { messagesOf } from "../games/facts.ts";
import type { Result, Typed } from "../protocol/messages.ts";
import type { Problem } from "../protocol/problems.ts";
import { digestOf } from "../protocol/typed-data.ts";
import { escrowState } from "../store/cursor.ts";
import { readFacts } from "../store/facts.ts";
import type { Service } from "./context.ts";
import { catchUp, withIndex } from "./freshness.ts";
import { digestInSteps } from "./result-digest.ts";
import { inSlowLane } from "./turns.ts";

/** So many take about as long to hash as the largest Roster. */
export const FEW_BALLOTS = 64;

/** Until its signature is checked, a Result is nobody's, so all of them stand in one line. */
const UNCHECKED = "unchecked results";

export async function digestOfPosted(service: Service, typed: Typed): Promise<Hex> {
  if (typed.type !== "Result" || typed.message.ballots.length <= FEW_BALLOTS)
    return digestOf(service.deployment, typed);

  let known = await recall(service, typed.message);
  if (known.refusal) {
    // The lock may have been mined a moment ago.
    await catchUp(service, Date.now());
    known = await recall(service, typed.message);
  }
  if (known.refusal) throw known.refusal;
  return known.digest ?? inSlowLane(UNCHECKED, () => digestInSteps(service.deployment, typed.message));
}

/** What the index alone says of a Result: its digest, if it is held already, or else why it would be refused. */
async function recall(service: Service, message: Result): Promise<{ digest?: Hex; refusal?: Problem | undefined }> {
  const facts = await withIndex(service, "read", (db, cursor) => readFacts(db, message.gameId, escrowState(cursor)));
  for (const held of messagesOf(facts, "Result")) {
    if (held.message.revision !== message.revision) continue;
    if (await inSlowLane(UNCHECKED, () => isDeepStrictEqual(held.message, message))) return { digest: held.digest };
  }
  return { refusal: refusalOfUnsigned(facts, { type: "Result", message }) };
}
