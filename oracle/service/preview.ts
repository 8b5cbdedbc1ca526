// A first look at signed messages, on the index as it is, while that catches up with the chain. The sender hears at once
// what they are likely to make due, so that it can ask the chain its own questions meanwhile.
import { admit, isRepeat } from "../games/admission.ts";
import type { GameFacts } from "../games/facts.ts";
import { type Call, callsDue } from "../games/work.ts";
import { ROUTES, type Signed } from "../protocol/messages.ts";
import { escrowState } from "../store/cursor.ts";
import { readFactsOfAll } from "../store/facts.ts";
import { awaitRestOfBurst } from "./arrivals.ts";
import type { Service } from "./context.ts";
import { withIndex } from "./freshness.ts";
import { inGroups, isRefused } from "./groups.ts";

export interface Preview {
  /** The message's game, which may be behind the chain. */
  facts: GameFacts;
  /** Whether the escrow itself has shown that the message fits the chain as it is now. */
  isProven: Promise<boolean>;
}

/**
 * For these, the escrow checks all that a newer block can change: the game's status and deadline, its deposits, the
 * operator and the approver. It would take a cancel after a lock, or a refund with no Release. It does not check who
 * lost, but only a reorg can change the seats, and after one nothing is proven.
 */
const PROVEN_BY: Partial<Record<Signed["type"], Call["kind"]>> = { Open: "open", Roster: "lock", Settlement: "settle" };

export const preview = inGroups(previewAll, awaitRestOfBurst);

async function previewAll(service: Service, messages: Signed[]): Promise<Preview[]> {
  const gameIds = messages.map(({ message }) => message.gameId);
  const { games, head } = await withIndex(service, "readPromptly", async (db, cursor) => ({
    games: await readFactsOfAll(db, gameIds, escrowState(cursor)),
    head: cursor.head,
  }));
  const expected = messages.map((signed, i) => callsAfter(service, games[i] as GameFacts, signed));
  const passing = service.onExpected(expected.flat(), head);
  return messages.map(({ type }, i) => {
    const proof = expected[i]?.find(({ kind }) => kind === PROVEN_BY[type]);
    const isProven = passing.then((passed) => proof !== undefined && passed.includes(proof));
    return { facts: games[i] as GameFacts, isProven };
  });
}

/** A game that has calls due already is about to change, so nothing is foreseen for it. */
function callsAfter({ limits, key, indexer }: Service, facts: GameFacts, signed: Signed): Call[] {
  // The sender could not see such a call through.
  if (indexer.failure !== null || facts.escrow.operator !== key?.address) return [];
  const mayHaveSigned = ROUTES[signed.type].role === "referee" || signed.signer === facts.escrow.approver;
  if (!mayHaveSigned || isRepeat(facts, signed) || callsDue(facts).length > 0) return [];
  if (isRefused(() => admit(facts, signed, limits))) return [];
  return callsDue({ ...facts, messages: [...facts.messages, { ...signed, receivedAt: Date.now() }] });
}
