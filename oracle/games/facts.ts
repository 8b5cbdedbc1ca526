// Everything that is known about one game. Its status, its proposal and the work that it needs are derived from these
// facts whenever they are wanted, and never stored.
import type { Address, Hex } from "viem";
import type { TransactionDocument } from "../protocol/documents.ts";
import type { SignedWithdrawal } from "../protocol/exits.ts";
import { type MessageType, ROUTES, type Signed, type Typed } from "../protocol/messages.ts";
import { sameMembers, stakedWallets } from "../protocol/seats.ts";
import type { ChainGame, Deposit } from "./ledger.ts";

/** The escrow as of the block that the index has reached. */
export interface EscrowState {
  block: number;
  /** That block's time, which decides what has expired. */
  timestamp: number;
  safeBlock: number;
  finalizedBlock: number;
  operator: Address;
  approver: Address;
}

export type CallKind = TransactionDocument["kind"] | "claim" | "return";

/** A call that could not be made. */
export interface Failure {
  /** The `cause` of the call. */
  cause: string;
  code: string;
  detail: string;
  wallets: Address[];
}

export interface GameFacts {
  gameId: bigint;
  escrow: EscrowState;
  /** Missing until `open` is mined. */
  chain: ChainGame | undefined;
  deposits: Deposit[];
  /** In the order of their acceptance. `receivedAt` is in milliseconds. */
  messages: (Signed & { receivedAt: number })[];
  /** The players' requests for a deposit back. They are in no receipt, so they are kept apart from the messages. */
  withdrawals: SignedWithdrawal[];
  failures: Failure[];
}

export function messagesOf<Type extends MessageType>(
  { messages }: Pick<GameFacts, "messages">,
  type: Type,
): Signed<Type>[] {
  return messages.filter((message) => message.type === type) as Signed[] as Signed<Type>[];
}

/** The game's referee and buy-in: the chain's, or before that the Open's. Undefined for a game that nobody opened. */
export function termsOf(facts: GameFacts): { referee: Address; buyIn: bigint } | undefined {
  const [open] = messagesOf(facts, "Open");
  return facts.chain ?? (open && { referee: open.signer, buyIn: open.message.buyIn });
}

/** False for the message of a referee whose Open was accepted, but whose game id the chain then gave to another. */
export function countsFor(chain: ChainGame | undefined, { type, signer }: Signed): boolean {
  return !chain || ROUTES[type].role !== "referee" || signer === chain.referee;
}

/** Whether a Roster or a Result has exactly the wallets that are seated on chain. */
export function fitsChain({ chain }: GameFacts, { message }: Typed<"Roster" | "Result">): boolean {
  return sameMembers(stakedWallets(message.seats), chain?.seated ?? []);
}

export const lockCause = (roster: Signed<"Roster">): string => `lock:${roster.message.revision}`;

/** The Roster that the game was locked with or, before the lock, the one that it is being locked with. */
export function rosterOf(facts: GameFacts): Signed<"Roster"> | undefined {
  const rosters = messagesOf(facts, "Roster");
  if (facts.chain?.seated.length) return rosters.findLast((roster) => fitsChain(facts, roster));
  const latest = rosters.at(-1);
  return latest && !failureEnding(facts, latest) ? latest : undefined;
}

/** The failure that ended a Roster: one of its players withdrew before the lock. Depositing again does not undo it. */
export function failureEnding({ failures }: GameFacts, roster: Signed<"Roster">): Failure | undefined {
  return failures.find(({ cause, code }) => cause === lockCause(roster) && code === "not_a_depositor");
}

/** The Result that counts: the one that was settled or, until then, the latest for the seats on chain. */
export function resultOf(facts: GameFacts): Signed<"Result"> | undefined {
  const settled = facts.chain?.resultHash;
  return messagesOf(facts, "Result").findLast((result) =>
    settled ? result.digest === settled : fitsChain(facts, result),
  );
}

/** The current approver's word on a result. Once the approver is rotated, the old one's no longer counts. */
export function approvalFor<Type extends "Settlement" | "Void">(
  facts: GameFacts,
  type: Type,
  resultHash: Hex | undefined,
): Signed<Type> | undefined {
  return messagesOf(facts, type).find(
    ({ signer, message }) => signer === facts.escrow.approver && message.resultHash === resultHash,
  );
}

export function rejectionOf(facts: GameFacts, resultHash: Hex): Signed<"Rejection"> | undefined {
  return messagesOf(facts, "Rejection").findLast(({ message }) => message.resultHash === resultHash);
}

/** A Release and a Withdrawal each name one deposit. A later one from the same wallet is another. */
const naming =
  ({ wallet, transactionHash }: Deposit) =>
  ({ message }: Signed<"Release"> | SignedWithdrawal): boolean =>
    message.wallet === wallet && message.depositTransaction === transactionHash;

export const isReleased = (facts: GameFacts, deposit: Deposit): boolean =>
  messagesOf(facts, "Release").some(naming(deposit));

export const withdrawalOf = ({ withdrawals }: GameFacts, deposit: Deposit): SignedWithdrawal | undefined =>
  withdrawals.find(naming(deposit));

export const depositOf = ({ deposits }: GameFacts, wallet: Address): Deposit | undefined =>
  deposits.find((deposit) => deposit.wallet === wallet);

/**
 * A deposit's status on chain. Until its refund is mined, it is `released` after the referee's Release, and `withdrawn`
 * after the player's Withdrawal. Only `held` can be seated.
 */
export type DepositState = Deposit["status"] | "released" | "withdrawn";

/** The verdict, the Roster's admission and the relay all go by this, so that they agree. */
export function depositStateOf(facts: GameFacts, deposit: Deposit): DepositState {
  if (deposit.status !== "held") return deposit.status;
  if (isReleased(facts, deposit)) return "released";
  return withdrawalOf(facts, deposit) ? "withdrawn" : "held";
}

/** Those of `wallets` that cannot be seated, because they hold no deposit or it is on its way back. */
export function withoutDeposit(facts: GameFacts, wallets: Address[]): Address[] {
  const seatable = facts.deposits.filter((deposit) => depositStateOf(facts, deposit) === "held");
  return wallets.filter((wallet) => !seatable.some((deposit) => deposit.wallet === wallet));
}
