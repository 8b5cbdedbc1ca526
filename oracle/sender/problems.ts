// Why a call does not go out, written down as the `problem` of each game that waits for it. A problem is public.
import type { Address } from "viem";
import { depositOf, type Failure, type GameFacts } from "../games/facts.ts";
import { relaysDue } from "../games/relay.ts";
import { type Call, callsDue, isSameCall } from "../games/work.ts";
import { inWords } from "../protocol/text.ts";
import { explain } from "../rpc/errors.ts";
import { type Cursor, escrowState, readCursor } from "../store/cursor.ts";
import { readEvents } from "../store/events.ts";
import { insertFailure, readFacts } from "../store/facts.ts";
import { updateStatuses } from "../store/feed-statuses.ts";
import { readRelays } from "../store/relays.ts";
import type { Db } from "../store/store.ts";
import type { SenderContext } from "./context.ts";
import { readGamesWithWork } from "./due.ts";
import type { Refusal } from "./flights.ts";

/** A failure that is no fault of the call, and that passes by itself or with the operator's help. */
export type HoldUp = Omit<Failure, "cause">;

export const SIGNER_FAILED: HoldUp = {
  code: "signer_failed",
  detail: "The operator's key does not sign. The game goes on once it does, and the oracle's log has the reason.",
  wallets: [],
};

export const providerFailed = (words: string): HoldUp => ({
  code: "provider_failed",
  detail: `No provider gets the transaction out, and it will be tried again. ${words}`,
  wallets: [],
});

const operatorUnfunded = (operator: Address): HoldUp => ({
  code: "operator_unfunded",
  detail: `The operator ${operator} has too little ETH for gas. The game goes on once it is funded.`,
  wallets: [operator],
});

export const holdUpOf = ({ kind, words }: Refusal, operator: Address): HoldUp =>
  kind === "unfunded" ? operatorUnfunded(operator) : providerFailed(words);

/** The code of a lock that waits for a deposit which a reorg has taken out. */
export const DEPOSIT_MISSING = "deposit_missing";

/** A call that has reverted in simulation. `mayWait` is false once a missing deposit has been waited for long enough. */
export interface Reverted {
  call: Call;
  revert: unknown;
  mayWait: boolean;
}

/** Why a lock cannot seat its wallets, if that is what is wrong with it. `not_a_depositor` ends its Roster. */
function unseatable(wallets: Address[], facts: GameFacts, mayWait: boolean): HoldUp | undefined {
  const withdrawn = wallets.filter((wallet) => depositOf(facts, wallet)?.status === "refunded");
  const missing = wallets.filter((wallet) => !depositOf(facts, wallet));
  const sendAnother = "Send a Roster with a higher revision.";
  if (withdrawn.length > 0) {
    const detail = `${inWords(withdrawn)} withdrew before the lock. ${sendAnother}`;
    return { code: "not_a_depositor", detail, wallets: withdrawn };
  }
  if (missing.length === 0) return undefined;
  const reorg = `A reorg has taken out the deposit of ${inWords(missing)}.`;
  return mayWait
    ? { code: DEPOSIT_MISSING, detail: `${reorg} The lock waits a minute for it to be mined again.`, wallets: missing }
    : { code: "not_a_depositor", detail: `${reorg} It has not come back. ${sendAnother}`, wallets: missing };
}

function failureOf({ call, revert, mayWait }: Reverted, facts: GameFacts): Failure {
  const { cause } = call;
  if (call.kind === "deposit") {
    const [, wallet] = call.args;
    const detail = `The deposit of ${wallet} is not relayed. ${explain(revert)}`;
    return { cause, code: "relay_failed", detail, wallets: [wallet] };
  }
  const ofLock = call.kind === "lock" && unseatable(call.args[1], facts, mayWait);
  if (ofLock) return { cause, ...ofLock };
  const detail = `The ${call.kind} cannot be sent, and will be tried again. ${explain(revert)}`;
  return { cause, code: "call_failed", detail, wallets: [] };
}

const isNews = ({ failures }: GameFacts, { cause, code }: Pick<Failure, "cause" | "code">): boolean =>
  failures.findLast((failure) => failure.cause === cause)?.code !== code;

/** Makes a failure the game's problem, unless it is that already. */
async function recordFailure(
  { log, ruleSets }: SenderContext,
  db: Db,
  facts: GameFacts,
  failure: Failure,
): Promise<void> {
  if (!isNews(facts, failure)) return;
  await insertFailure(db, facts.gameId, failure);
  await updateStatuses(db, ruleSets);
  log.warn({ gameId: String(facts.gameId), code: failure.code, detail: failure.detail }, "a call cannot be made");
}

/** Records a revert in a simulation at the head of `seen`, and returns its code. It has none where its game has moved on. */
export async function recordRevert(
  context: SenderContext,
  reverted: Reverted,
  seen: Cursor,
): Promise<string | undefined> {
  const { call } = reverted;
  const { gameId } = call;
  if (call.kind === "return")
    context.log.warn({ cause: call.cause, reason: explain(reverted.revert) }, "a return cannot be sent yet");
  // A claim fails for as long as its account is frozen, which is nobody's problem but that account's.
  if (gameId === null) return "call_failed";

  return context.store.write(async (db) => {
    const cursor = await readCursor(db);
    if (!cursor.whole || cursor.epoch !== seen.epoch || cursor.operator !== seen.operator) return undefined;
    if ((await readEvents(db, seen.tip.serial, cursor.tip.serial, gameId)).length > 0) return undefined;

    const facts = await readFacts(db, gameId, escrowState(cursor));
    const due = call.kind === "deposit" ? relaysDue(facts, await readRelays(db, gameId)) : callsDue(facts);
    if (!due.some((one) => isSameCall(one, call))) return undefined;
    const failure = failureOf(reverted, facts);
    await recordFailure(context, db, facts, failure);
    return failure.code;
  });
}

/** Tells the games whose calls are held up. A relayed deposit is never told, since any failure ends one for good. */
export async function reportHoldUp(
  context: SenderContext,
  holdUp: HoldUp,
  isHeldUp: (call: Call) => boolean,
): Promise<void> {
  async function findUntold(db: Db): Promise<{ facts: GameFacts; failure: Failure }[]> {
    const cursor = await readCursor(db);
    const games = cursor.whole ? await readGamesWithWork(db, escrowState(cursor)) : [];
    const heldUp = games.flatMap((facts) => {
      const calls = callsDue(facts).filter(isHeldUp);
      return calls.map(({ cause }) => ({ facts, failure: { cause, ...holdUp } }));
    });
    return heldUp.filter(({ facts, failure }) => isNews(facts, failure));
  }

  // A hold-up is reported again at every try, and most of those need no lock.
  if ((await context.store.read(findUntold)).length === 0) return;
  await context.store.write(async (db) => {
    for (const { facts, failure } of await findUntold(db)) await recordFailure(context, db, facts, failure);
  });
}
