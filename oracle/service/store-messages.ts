// Messages whose signatures have been checked, stored under the lock if their games allow them.
import { admit, isRenewal, isRepeat } from "../games/admission.ts";
import type { GameFacts } from "../games/facts.ts";
import { ROUTES, type Signed } from "../protocol/messages.ts";
import { Problem } from "../protocol/problems.ts";
import { type Cursor, escrowState } from "../store/cursor.ts";
import { insertMessages, readFactsOfAll, renewSignature } from "../store/facts.ts";
import { updateStatuses } from "../store/feed-statuses.ts";
import type { Db } from "../store/store.ts";
import { findCancelsInFlight } from "../store/transactions.ts";
import { badSignature } from "./bad-signature.ts";
import type { Service } from "./context.ts";
import { withIndex } from "./freshness.ts";
import { type Admission, type Taken, withGames } from "./games.ts";
import { asRefusal, inGroups } from "./groups.ts";

export const storeMessage = inGroups<Signed, Taken>((service, messages) =>
  withIndex(service, "write", async (db, cursor) => {
    const admissions: Admission[] = [];
    for (const run of runsOf(messages)) admissions.push(...(await storeRun(service, db, cursor, run)));
    await updateStatuses(db, service.ruleSets);
    return withGames(service, db, cursor, admissions);
  }),
);

/** Cuts the messages, in their order, into runs that name no game twice. So each sees what those before it have changed. */
function runsOf(messages: Signed[]): Signed[][] {
  const runs: Signed[][] = [];
  for (const signed of messages) {
    const run = runs.at(-1);
    if (run?.every(({ message }) => message.gameId !== signed.message.gameId)) run.push(signed);
    else runs.push([signed]);
  }
  return runs;
}

async function storeRun(service: Service, db: Db, cursor: Cursor, run: Signed[]): Promise<Admission[]> {
  const gameIds = run.map(({ message }) => message.gameId);
  const games = await readFactsOfAll(db, gameIds, escrowState(cursor));
  const approved = run.flatMap(({ type, message }) => (type === "Settlement" ? message.gameId : []));
  const cancelling = await findCancelsInFlight(db, cursor.operator, approved);
  const added: Signed[] = [];

  /** Every refusal comes before the first write, since the rest of the group is stored all the same. */
  async function take(signed: Signed, facts: GameFacts): Promise<Admission> {
    const { gameId } = facts;
    const renewal = isRenewal(facts, signed);
    if (!renewal && isRepeat(facts, signed)) return { gameId, repeat: true };

    requireOperator(service, cursor);
    if (ROUTES[signed.type].role !== "referee" && signed.signer !== cursor.approver)
      throw await badSignature(service, signed, `the approver ${cursor.approver}`);
    if (!renewal) admit(facts, signed, service.limits);
    if (cancelling.includes(gameId)) throw cancelIsSigned(gameId);
    if (renewal) await renewSignature(db, signed);
    else added.push(signed);
    return { gameId, repeat: false };
  }

  const admissions: Admission[] = [];
  for (const [i, signed] of run.entries()) admissions.push(await take(signed, games[i] as GameFacts).catch(asRefusal));
  await insertMessages(db, added);
  return admissions;
}

/** An oracle that cannot send must not promise to. */
export function requireOperator(service: Service, { operator }: Cursor): void {
  if (operator === service.key?.address) return;
  const detail = `The escrow's operator is ${operator}, and this oracle holds the key of ${service.key?.address}.`;
  throw new Problem("read_only", detail);
}

/** A rotation takes back the old approver's Void, but not a cancel that was signed for it, which would undo an approval. */
function cancelIsSigned(gameId: bigint): Problem {
  const detail = `A transaction that cancels game ${gameId} is signed already, and cannot be taken back.`;
  return new Problem("wrong_status", detail, { gameStatus: "cancelling" });
}
