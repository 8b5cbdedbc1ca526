// Whether a correctly signed message may be added to a game's facts.
import { type Address, zeroHash } from "viem";
import { formatUsdc } from "../protocol/amounts.ts";
import type { GameStatus } from "../protocol/documents.ts";
import { encodeMessage, ROUTES, type Signed } from "../protocol/messages.ts";
import { Problem } from "../protocol/problems.ts";
import { sameMembers, sameSeats, stakedWallets } from "../protocol/seats.ts";
import { inWords } from "../protocol/text.ts";
import { approvalOf, derivePayout } from "../rules/payout.ts";
import {
  approvalFor,
  depositOf,
  fitsChain,
  type GameFacts,
  messagesOf,
  resultOf,
  rosterOf,
  termsOf,
  withoutDeposit,
} from "./facts.ts";
import { statusOf } from "./status.ts";
import { problemOf } from "./work.ts";

export interface BuyInLimits {
  minBuyIn: bigint;
  maxBuyIn: bigint;
}

const VOIDABLE: GameStatus[] = ["open", "locking", "locked", "awaiting_approval", "rejected"];

export const unknownGame = (gameId: bigint): Problem => new Problem("unknown_game", `There is no game ${gameId}.`);

export const wrongReferee = (gameId: bigint, referee: Address, signer: Address): Problem =>
  new Problem("wrong_referee", `Game ${gameId} is refereed by ${referee}, not by ${signer}.`);

export function isRepeat({ messages }: GameFacts, { digest, signer }: Signed): boolean {
  return messages.some((held) => held.digest === digest && held.signer === signer);
}

/** A new signature of an approval that the escrow refuses: a Safe disowns its old ones when its owners change. */
export function isRenewal(facts: GameFacts, signed: Signed): boolean {
  if (signed.type !== "Settlement" || statusOf(facts) !== "settling") return false;
  const held = approvalFor(facts, "Settlement", resultOf(facts)?.digest);
  const isSame = held?.digest === signed.digest && held.signer === signed.signer;
  return isSame && held.signature !== signed.signature && problemOf(facts)?.code === "call_failed";
}

/**
 * Throws the problem that refuses a new message, if there is one.
 *
 * A message is also admitted when the chain already shows its effect. That is how a referee and an approver fill in
 * what a restored database lacks: they send their messages again.
 */
export function admit(facts: GameFacts, signed: Signed, limits: BuyInLimits): void {
  const terms = termsOf(facts);
  if (!terms) {
    if (signed.type !== "Open") throw unknownGame(facts.gameId);
    return admitBuyIn(signed.message.buyIn, limits);
  }
  if (ROUTES[signed.type].role === "referee" && signed.signer !== terms.referee)
    throw wrongReferee(facts.gameId, terms.referee, signed.signer);

  switch (signed.type) {
    case "Open":
      if (signed.message.buyIn === terms.buyIn) return;
      throw new Problem("conflict", `Game ${facts.gameId} was opened with a buy-in of ${formatUsdc(terms.buyIn)}.`, {
        hint: "A buy-in cannot be changed. For another, open a game under another id.",
      });
    case "Release":
      return admitRelease(facts, signed);
    case "Roster":
      return admitRoster(facts, signed);
    case "Result":
      return admitResult(facts, signed);
    case "Cancel":
      return admitCancel(facts, signed, ["opening", "open", "locking"]);
    case "Void":
      if (signed.message.resultHash !== zeroHash) return admitApproval(facts, signed, terms.buyIn);
      return admitCancel(facts, signed, VOIDABLE);
    case "Settlement":
      return admitApproval(facts, signed, terms.buyIn);
    case "Rejection":
      // One that names no result is the reason for a Void that names none.
      if (signed.message.resultHash === zeroHash) return admitCancel(facts, signed, VOIDABLE);
      requireStatus(facts, signed, ["awaiting_approval", "rejected"]);
      requireCurrentResult(facts, signed);
  }
}

function admitBuyIn(buyIn: bigint, { minBuyIn, maxBuyIn }: BuyInLimits): void {
  if (buyIn >= minBuyIn && buyIn <= maxBuyIn) return;
  throw new Problem(
    "invalid_message",
    `message.buyIn is ${buyIn} base units, or ${formatUsdc(buyIn)}. This oracle takes ${formatUsdc(minBuyIn)} to ${formatUsdc(maxBuyIn)}.`,
    { field: "message.buyIn" },
  );
}

function admitRelease(facts: GameFacts, release: Signed<"Release">): void {
  const { wallet, depositTransaction } = release.message;
  const deposit = depositOf(facts, wallet);
  if (deposit?.status === "refunded" && deposit.transactionHash === depositTransaction) return;

  requireStatus(facts, release, ["open"]);
  if (deposit?.status !== "held") throw notDepositors(facts, [wallet]);
  if (deposit.transactionHash !== depositTransaction) {
    throw new Problem(
      "conflict",
      `The deposit that ${wallet} holds was made in ${deposit.transactionHash}, not in ${depositTransaction}.`,
      {
        hint: "A Release names one deposit. Take its transactionHash from a new verdict.",
      },
    );
  }
}

function admitRoster(facts: GameFacts, roster: Signed<"Roster">): void {
  const lockedWithoutRoster = Boolean(facts.chain?.seated.length) && !rosterOf(facts);
  if (lockedWithoutRoster) return requireSeatedWallets(facts, roster);

  requireRevisable(facts, roster, ["open"]);
  const missing = withoutDeposit(facts, stakedWallets(roster.message.seats));
  if (missing.length > 0) throw notDepositors(facts, missing);
}

function admitResult(facts: GameFacts, result: Signed<"Result">): void {
  if (result.digest === facts.chain?.resultHash) return;

  requireRevisable(facts, result, ["locked", "awaiting_approval", "rejected"]);
  requireSeatedWallets(facts, result);
  const roster = rosterOf(facts)?.message;
  if (roster && !sameSeats(roster.seats, result.message.seats)) {
    throw new Problem(
      "roster_mismatch",
      `The seats' names, kinds and wallets are not those of Roster ${roster.revision}.`,
    );
  }
}

function admitApproval(facts: GameFacts, approval: Signed<"Settlement" | "Void">, buyIn: bigint): void {
  const shown =
    approval.type === "Void" ? isUnexplainedCancel(facts) : approval.message.resultHash === facts.chain?.resultHash;
  if (!shown || !resultOf(facts)) requireStatus(facts, approval, ["awaiting_approval", "rejected"]);

  const { message, digest } = requireCurrentResult(facts, approval);
  const expected = approvalOf(facts.gameId, digest, derivePayout(message, buyIn));
  const wanted = JSON.stringify(encodeMessage(expected));
  if (JSON.stringify(encodeMessage(approval)) !== wanted) {
    throw new Problem(
      "stale_approval",
      `This ${approval.type} is not what the result gives, which is the ${expected.type} ${wanted}.`,
    );
  }
}

function admitCancel(facts: GameFacts, signed: Signed, allowed: GameStatus[]): void {
  if (isUnexplainedCancel(facts)) return;
  requireStatus(facts, signed, allowed);

  // A reorg can take an approved game back before its lock. The approval counts again as soon as the lock is back.
  const seated = stakedWallets(rosterOf(facts)?.message.seats ?? []);
  const isApproved = ({ message, digest }: Signed<"Result">): boolean =>
    sameMembers(stakedWallets(message.seats), seated) && Boolean(approvalFor(facts, "Settlement", digest));
  if (!facts.chain?.seated.length && messagesOf(facts, "Result").some(isApproved)) {
    const detail = `Game ${facts.gameId} is approved, and is settled once its lock, which a reorg took out, is mined again.`;
    throw new Problem("wrong_status", detail, { gameStatus: statusOf(facts) });
  }
}

/** The game is cancelled on chain, and no message here says why. A replaced approver's Void may no longer say so. */
function isUnexplainedCancel(facts: GameFacts): boolean {
  const isVoided = messagesOf(facts, "Void").some(({ signer }) => signer === facts.escrow.approver);
  return facts.chain?.status === "cancelled" && !isVoided && messagesOf(facts, "Cancel").length === 0;
}

const CALL_OFF =
  "To call it off, the referee sends a Result with no winners for the approver to sign, or the approver sends a Void.";
const OVER = "The game is over, and a new one needs another id.";

/** What can be done in each status, for whoever has sent a message that it does not allow. */
const WAYS_ON: Record<GameStatus, string> = {
  opening: "Wait until the game is open, and send the message again.",
  open: "The referee's Roster locks the game, and then it takes a Result. The referee's Cancel calls it off.",
  locking: "Wait until the game is locked. If a player withdraws first, it is open again.",
  locked: `The seats are fixed, and the game waits for its Result. ${CALL_OFF}`,
  awaiting_approval: `The approver signs or rejects the result, or the referee revises it. ${CALL_OFF}`,
  rejected: `The referee sends a Result with a higher revision. ${CALL_OFF}`,
  settling: "The game is approved, which is final. Wait until it is settled.",
  settled: OVER,
  cancelling: "The game is being called off. Then the oracle refunds every deposit by itself.",
  cancelled: `${OVER} The oracle refunds every deposit by itself.`,
  expired: `${OVER} The oracle refunds every deposit by itself.`,
};

function requireStatus(facts: GameFacts, { type }: Signed, allowed: GameStatus[]): void {
  const status = statusOf(facts);
  if (allowed.includes(status)) return;
  const choice = new Intl.ListFormat("en", { type: "disjunction" }).format(allowed);
  throw new Problem("wrong_status", `Game ${facts.gameId} is ${status}, and this ${type} needs it ${choice}.`, {
    gameStatus: status,
    hint: WAYS_ON[status],
  });
}

/** A Roster or a Result needs a higher revision than those that are held, and one of the statuses `allowed`. */
function requireRevisable(facts: GameFacts, signed: Signed<"Roster" | "Result">, allowed: GameStatus[]): void {
  const { type, message } = signed;
  const highest = Math.max(0, ...messagesOf(facts, type).map((held) => held.message.revision));
  if (message.revision > highest) return requireStatus(facts, signed, allowed);
  const status = statusOf(facts);
  throw new Problem(
    "conflict",
    `Game ${facts.gameId} has a ${type} of revision ${highest}, so a different one needs ${highest + 1} or more.`,
    allowed.includes(status) ? {} : { hint: `But the game is ${status}, and takes no ${type} of any revision now.` },
  );
}

function requireSeatedWallets(facts: GameFacts, signed: Signed<"Roster" | "Result">): void {
  if (fitsChain(facts, signed)) return;
  const wallets = facts.chain?.seated ?? [];
  throw new Problem("roster_mismatch", `The staked seats must be exactly those seated on chain: ${inWords(wallets)}.`, {
    wallets,
  });
}

function requireCurrentResult(
  facts: GameFacts,
  { message }: Signed<"Settlement" | "Void" | "Rejection">,
): Signed<"Result"> {
  const result = resultOf(facts);
  if (result?.digest === message.resultHash) return result;
  throw new Problem("stale_approval", `The proposal is for result ${result?.digest}, not for ${message.resultHash}.`);
}

function notDepositors({ gameId }: GameFacts, wallets: string[]): Problem {
  return new Problem(
    "not_a_depositor",
    `Game ${gameId} holds no deposit from ${inWords(wallets)}, or it has been released or withdrawn.`,
    { wallets },
  );
}
