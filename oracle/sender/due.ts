// The calls that the operator has to send, as the database has it.
import type { EscrowState, GameFacts } from "../games/facts.ts";
import { relaysDue } from "../games/relay.ts";
import { byUrgency, type Call, callsDue, claimFor, isSameCall, returnCall } from "../games/work.ts";
import { type Cursor, escrowState } from "../store/cursor.ts";
import { readFactsOfAll } from "../store/facts.ts";
import { findWaitingRelays } from "../store/relays.ts";
import { findApproved } from "../store/returns.ts";
import { findCreditedAccounts, findGamesWithWork } from "../store/search.ts";
import type { Db } from "../store/store.ts";

/** The games for which a call may be due. */
export async function readGamesWithWork(db: Db, escrow: EscrowState): Promise<GameFacts[]> {
  return readFactsOfAll(db, await findGamesWithWork(db, escrow), escrow);
}

/** Every call that is due, the most urgent first. */
export async function readCallsDue(db: Db, cursor: Cursor): Promise<Call[]> {
  const escrow = escrowState(cursor);
  const steps = (await readGamesWithWork(db, escrow)).flatMap(callsDue);
  const relays = await readRelaysDue(db, escrow);
  const claims = await readClaimsDue(db);
  const returns = await readReturnsDue(db, escrow);
  return [...steps, ...relays, ...claims, ...returns].sort(byUrgency);
}

/** Those of `calls` that are still due. It reads only what bears on them, since it runs under the write lock. */
export async function keepDue(db: Db, cursor: Cursor, calls: Call[]): Promise<Call[]> {
  const escrow = escrowState(cursor);
  const has = (wanted: Call["kind"]): boolean => calls.some(({ kind }) => kind === wanted);
  const gameIds = calls.flatMap(({ kind, gameId }) => (kind === "deposit" ? [] : (gameId ?? [])));
  const due = [
    ...(await readFactsOfAll(db, gameIds, escrow)).flatMap(callsDue),
    ...(has("deposit") ? await readRelaysDue(db, escrow) : []),
    ...(has("claim") ? await readClaimsDue(db) : []),
    ...(has("return") ? await readReturnsDue(db, escrow) : []),
  ];
  return calls.filter((call) => due.some((one) => isSameCall(one, call)));
}

const readClaimsDue = async (db: Db): Promise<Call[]> => (await findCreditedAccounts(db)).map(claimFor);

const readReturnsDue = async (db: Db, { approver }: EscrowState): Promise<Call[]> =>
  (await findApproved(db, approver)).map(returnCall);

async function readRelaysDue(db: Db, escrow: EscrowState): Promise<Call[]> {
  const waiting = Map.groupBy(await findWaitingRelays(db, escrow), ({ gameId }) => gameId);
  const games = await readFactsOfAll(db, [...waiting.keys()], escrow);
  return games.flatMap((facts) => relaysDue(facts, waiting.get(facts.gameId) ?? []));
}
