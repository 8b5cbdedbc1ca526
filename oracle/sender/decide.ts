// From a call that is due to a transaction that is stored.
import { toHex } from "viem";
import { explain, isContractsFault } from "../chain/errors.ts";
import { calldata } from "../chain/escrow.ts";
import type { EscrowState, Failure, GameFacts } from "../games/facts.ts";
import { RELAY_GAS, relaysDue } from "../games/relay.ts";
import { byUrgency, type Call, callsDue, claimFor } from "../games/work.ts";
import { inWords } from "../protocol/text.ts";
import { type Cursor, escrowState, readCursor } from "../store/cursor.ts";
import { readFacts, readFactsOfAll } from "../store/facts.ts";
import { findWaitingRelays, readRelays } from "../store/relays.ts";
import { findCreditedAccounts, findGamesWithWork } from "../store/search.ts";
import type { Db } from "../store/store.ts";
import { lastResolvedNonce, readInFlight } from "../store/transactions.ts";
import { readMarket, recordFailure, type SenderContext, signCall } from "./context.ts";
import { gasLimitFor } from "./fees.ts";

/** Every call that is due, the most urgent first. */
export async function readCallsDue(db: Db, cursor: Cursor): Promise<Call[]> {
  const escrow = escrowState(cursor);
  const games = await readFactsOfAll(db, await findGamesWithWork(db, escrow), escrow);
  const claims = (await findCreditedAccounts(db)).map(claimFor);
  return [...games.flatMap(callsDue), ...(await readRelaysDue(db, escrow)), ...claims].sort(byUrgency);
}

async function readRelaysDue(db: Db, escrow: EscrowState): Promise<Call[]> {
  const waiting = Map.groupBy(await findWaitingRelays(db, escrow), ({ gameId }) => gameId);
  const games = await readFactsOfAll(db, [...waiting.keys()], escrow);
  return games.flatMap((facts) => relaysDue(facts, waiting.get(facts.gameId) ?? []));
}

/** The calls that are due of the same sort as `call`: a claim, a relay, or a step of its game. */
async function readCallsLike(db: Db, call: Call, facts: GameFacts | undefined): Promise<Call[]> {
  if (!facts) return (await findCreditedAccounts(db)).map(claimFor);
  return call.kind === "deposit" ? relaysDue(facts, await readRelays(db, facts.gameId)) : callsDue(facts);
}

/**
 * Simulates a call at the index's head, outside the lock. Inside it, decides again, since a message or another replica
 * may have come between, and stores either the signed transaction or the reason why there cannot be one.
 */
export async function commitTo(
  context: SenderContext,
  call: Call,
  seen: Cursor,
  nonce: number,
): Promise<"stored" | "failed" | "outdated"> {
  const { chain, escrow, store, operator, log } = context;
  const sender = operator.address;
  const data = calldata(call);
  const gasCap = call.kind === "deposit" ? RELAY_GAS : undefined;
  const request = { from: sender, to: escrow, data, ...(gasCap && { gas: toHex(gasCap) }) };
  const [simulation, fees] = await Promise.all([
    // At "latest", a lagging node would miss a deposit, and fail a lock that is sound.
    chain.client.request({ method: "eth_estimateGas", params: [request, toHex(seen.head.number)] }).then(
      (gas) => ({ gas: Math.min(gasLimitFor(BigInt(gas)), gasCap ?? Infinity) }),
      (error: unknown) => {
        if (!isContractsFault(error)) throw error;
        return { error };
      },
    ),
    readMarket(context, seen.head),
  ]);

  return store.write(async (db) => {
    const cursor = await readCursor(db);
    const nonceIsFree = (await readInFlight(db, sender)).length === 0 && (await lastResolvedNonce(db, sender)) < nonce;
    if (!cursor.whole || cursor.epoch !== seen.epoch || !nonceIsFree) return "outdated";
    const facts = call.gameId === null ? undefined : await readFacts(db, call.gameId, escrowState(cursor));
    const due = await readCallsLike(db, call, facts);
    if (!due.some((other) => calldata(other) === data)) return "outdated";

    if ("error" in simulation) {
      if (cursor.tip.serial !== seen.tip.serial) return "outdated";
      // A claim fails for as long as its account is frozen, which is nobody's problem but that account's.
      if (facts) await recordFailure(context, db, facts, failureOf(call, facts, simulation.error));
      return "failed";
    }
    const { gameId, kind } = await signCall(context, db, call, { nonce, gas: simulation.gas }, fees, seen.head);
    log.info({ gameId, kind, nonce }, "sending a transaction");
    return "stored";
  });
}

function failureOf(call: Call, { deposits }: GameFacts, error: unknown): Failure {
  const { cause } = call;
  if (call.kind === "deposit") {
    const [, wallet] = call.args;
    const detail = `The deposit of ${wallet} is not relayed. ${explain(error)}`;
    return { cause, code: "relay_failed", detail, wallets: [wallet] };
  }
  const wallets =
    call.kind === "lock"
      ? call.args[1].filter(
          (wallet) => !deposits.some((deposit) => deposit.wallet === wallet && deposit.status === "held"),
        )
      : [];
  return wallets.length > 0
    ? {
        cause,
        code: "not_a_depositor",
        detail: `${inWords(wallets)} withdrew before the lock. Send a Roster with a higher revision.`,
        wallets,
      }
    : {
        cause,
        code: "call_failed",
        detail: `The ${call.kind} cannot be sent, and will be tried again. ${explain(error)}`,
        wallets,
      };
}
