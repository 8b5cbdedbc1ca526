// Messages whose signatures have been checked, stored under the lock if their games allow them.
import { admit, isRenewal, isRepeat } from "../games/admission.ts";
import type { GameFacts } from "../games/facts.ts";
import { ROUTES, type Signed } from "../protocol/messages.ts";
import { Problem } from "../protocol/problems.ts";
import { type Cursor, escrowState } from "../store/cursor.ts";
import { insertMessage, readFacts, readFactsOfAll, renewSignature } from "../store/facts.ts";
import { updateStatuses } from "../store/feed-statuses.ts";
import type { Db } from "../store/store.ts";
import { isCancelInFlight } from "../store/transactions.ts";
import { badSignature } from "./bad-signature.ts";
import type { Service } from "./context.ts";
import { withIndex } from "./freshness.ts";
import { type Taken, withGames } from "./games.ts";
import { asRefusal, inGroups } from "./groups.ts";

export const storeMessage = inGroups<Signed, Taken>((service, messages) =>
  withIndex(service, "write", async (db, cursor) => {
    const escrow = escrowState(cursor);
    const gameIds = messages.map(({ message }) => message.gameId);
    const games = await readFactsOfAll(db, gameIds, escrow);

    const verdicts = [];
    for (const [i, signed] of messages.entries()) {
      const { gameId } = signed.message;
      // An earlier message of the group may have changed the game.
      const facts = gameIds.indexOf(gameId) === i ? (games[i] as GameFacts) : await readFacts(db, gameId, escrow);
      verdicts.push(await storeOne(service, db, cursor, facts, signed).catch(asRefusal));
    }
    await updateStatuses(db);
    return withGames(service, db, cursor, verdicts);
  }),
);

/** Every refusal comes before the first write, since the rest of the group is stored all the same. */
async function storeOne(
  service: Service,
  db: Db,
  cursor: Cursor,
  facts: GameFacts,
  signed: Signed,
): Promise<{ gameId: bigint; repeat: boolean }> {
  const { gameId } = facts;
  const renewal = isRenewal(facts, signed);
  if (!renewal && isRepeat(facts, signed)) return { gameId, repeat: true };

  requireOperator(service, cursor);
  if (ROUTES[signed.type].role !== "referee" && signed.signer !== cursor.approver)
    throw await badSignature(service, signed, `the approver ${cursor.approver}`);
  if (!renewal) admit(facts, signed, service.limits);
  if (signed.type === "Settlement") await requireNoCancel(db, cursor, gameId);
  await (renewal ? renewSignature : insertMessage)(db, signed);
  return { gameId, repeat: false };
}

/** An oracle that cannot send must not promise to. */
export function requireOperator(service: Service, { operator }: Cursor): void {
  if (operator === service.key?.address) return;
  const detail = `The escrow's operator is ${operator}, and this oracle holds the key of ${service.key?.address}.`;
  throw new Problem("read_only", detail);
}

/** A rotation takes back the old approver's Void, but not a cancel that was signed for it, which would undo an approval. */
async function requireNoCancel(db: Db, { operator }: Cursor, gameId: bigint): Promise<void> {
  if (!(await isCancelInFlight(db, operator, gameId))) return;
  const detail = `A transaction that cancels game ${gameId} is signed already, and cannot be taken back.`;
  throw new Problem("wrong_status", detail, { gameStatus: "cancelling" });
}
