// What the operator has to send for a game. It is derived from the facts each time, so there is no queue to go stale:
// a call is due until the index shows its effect.
import type { Address, Hex } from "viem";
import { consentOf } from "../protocol/exits.ts";
import type { Signed } from "../protocol/messages.ts";
import type { Return } from "../protocol/returns.ts";
import { stakedWallets } from "../protocol/seats.ts";
import {
  approvalFor,
  type CallKind,
  type Failure,
  type GameFacts,
  isReleased,
  lockCause,
  messagesOf,
  resultOf,
  rosterOf,
  depositStateOf,
  termsOf,
  withdrawalOf,
  failureEnding,
} from "./facts.ts";
import { statusOf } from "./status.ts";

/** Enough for any table, and a small part of a block even if every transfer becomes a credit. */
const REFUNDS_PER_CALL = 50;

/** A function of the escrow, with its arguments. */
export type Invocation =
  | { kind: "open"; functionName: "open"; args: [bigint, bigint, Address] }
  | { kind: "lock"; functionName: "lock"; args: [bigint, Address[]] }
  | { kind: "settle"; functionName: "settle"; args: [bigint, Address[], Hex, Hex] }
  | { kind: "cancel"; functionName: "cancel"; args: [bigint] }
  | { kind: "refund"; functionName: "refundFor"; args: [bigint, Address[]]; consent?: Hex }
  | { kind: "deposit"; functionName: "depositWithAuthorization"; args: [bigint, Address, bigint, Hex] }
  | { kind: "claim"; functionName: "claim"; args: [Address] }
  | { kind: "return"; functionName: "returnTransfer"; args: [Hex, bigint, Address, Address, bigint, Hex] };

export type Call = Invocation & {
  /** Null for a claim or a return, which belong to no game. */
  gameId: bigint | null;
  /** Names the reason for the call within its game, so that its tries and failures can be matched to it. */
  cause: string;
};

/** People are waiting on a settlement or a lock, so those go first. */
const URGENCY: CallKind[] = ["settle", "lock", "cancel", "open", "refund", "deposit", "claim", "return"];

/** The lower, the sooner. */
export const urgencyOf = ({ kind }: Call): number => URGENCY.indexOf(kind);

export const byUrgency = (a: Call, b: Call): number => urgencyOf(a) - urgencyOf(b);

/** One cause can come to have other arguments, as a refund does when one more wallet is owed. */
export const isSameCall = (a: Call, b: Call): boolean =>
  a.gameId === b.gameId && a.cause === b.cause && String(a.args) === String(b.args);

export function settleCall({ message, signer, signature }: Omit<Signed<"Settlement">, "digest">): Call {
  const { gameId, winners, resultHash } = message;
  return {
    gameId,
    cause: `settle:${signer}:${resultHash}`,
    kind: "settle",
    functionName: "settle",
    args: [gameId, winners, resultHash, signature],
  };
}

export function claimFor(account: Address): Call {
  return { gameId: null, cause: `claim:${account}`, kind: "claim", functionName: "claim", args: [account] };
}

export function returnCall({ message, signature }: { message: Return; signature: Hex }): Call {
  const { transferHash, transferIndex, asset, wallet, amount } = message;
  return {
    gameId: null,
    cause: `return:${transferHash}:${transferIndex}`,
    kind: "return",
    functionName: "returnTransfer",
    args: [transferHash, transferIndex, asset, wallet, amount, signature],
  };
}

export function callsDue(facts: GameFacts): Call[] {
  return [nextStep(facts), refunds(facts) ?? withdrawal(facts)].filter((call) => call !== undefined);
}

function nextStep(facts: GameFacts): Call | undefined {
  const { gameId } = facts;
  const terms = termsOf(facts);
  // A game that is cancelled before it opens is opened all the same, so that the chain agrees that its id is spent.
  if (!facts.chain)
    return (
      terms && { gameId, cause: "open", kind: "open", functionName: "open", args: [gameId, terms.buyIn, terms.referee] }
    );

  switch (statusOf(facts)) {
    case "locking": {
      const roster = rosterOf(facts);
      return (
        roster && {
          gameId,
          cause: lockCause(roster),
          kind: "lock",
          functionName: "lock",
          args: [gameId, stakedWallets(roster.message.seats)],
        }
      );
    }
    case "settling": {
      const approval = approvalFor(facts, "Settlement", resultOf(facts)?.digest);
      return approval && settleCall(approval);
    }
    case "cancelling":
      return { gameId, cause: "cancel", kind: "cancel", functionName: "cancel", args: [gameId] };
    default:
      return undefined;
  }
}

function refunds(facts: GameFacts): Call | undefined {
  const { gameId, chain } = facts;
  const status = statusOf(facts);
  const calledOff = status === "cancelled" || status === "expired";
  const returning = facts.deposits.filter((deposit) => {
    if (deposit.status === "refunded") return false;
    if (calledOff) return true;
    return deposit.status === "held" && (chain?.status !== "open" || isReleased(facts, deposit));
  });
  const wallets = returning.slice(0, REFUNDS_PER_CALL).map((deposit) => deposit.wallet);
  return (
    returning[0] && {
      gameId,
      cause: `refund:${returning[0].serial}`,
      kind: "refund",
      functionName: "refundFor",
      args: [gameId, wallets],
    }
  );
}

/** Each is a call of its own, which carries the player's signature. Once the game is not open, `refunds` has them all. */
function withdrawal(facts: GameFacts): Call | undefined {
  const { gameId, deposits } = facts;
  const deposit = deposits.find((one) => depositStateOf(facts, one) === "withdrawn");
  const signed = deposit && withdrawalOf(facts, deposit);
  if (!signed) return undefined;
  const cause = `withdrawal:${deposit.serial}`;
  const consent = consentOf(signed);
  return { gameId, cause, kind: "refund", functionName: "refundFor", args: [gameId, [deposit.wallet]], consent };
}

/** What is holding the game up: the latest failure of a call that is still due, or the end of its latest Roster. */
export function problemOf(facts: GameFacts): Failure | undefined {
  const due = callsDue(facts).map((call) => call.cause);
  const failure = facts.failures.findLast(({ cause }) => due.includes(cause));
  const roster = messagesOf(facts, "Roster").at(-1);
  return failure ?? (roster && statusOf(facts) === "open" ? failureEnding(facts, roster) : undefined);
}
