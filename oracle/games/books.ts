// The escrow's events as entries in its books, and what it owes.
import type { Address, Hex } from "viem";
import type { Return } from "../protocol/returns.ts";
import { shareOf } from "../rules/payout.ts";
import type { EscrowEvent, Ledger } from "./ledger.ts";

/**
 * What each kind of entry does to what the escrow owes. A credit follows the prize, fee or refund that the token
 * refused, and puts it back until its claim.
 */
const DIRECTIONS = { deposit: 1n, prize: -1n, fee: -1n, refund: -1n, credit: 1n, claim: -1n };

export type EntryKind = keyof typeof DIRECTIONS;
export const ENTRY_KINDS = Object.keys(DIRECTIONS) as EntryKind[];

export interface Entry {
  kind: EntryKind;
  /** A claim takes an account's credits from all games at once, and so has none. */
  gameId: bigint | null;
  wallet: Address;
  /** Negative where the escrow pays. */
  amount: bigint;
  timestamp: number;
  blockNumber: number;
  transactionHash: Hex;
}

/** Each event says all that its entries need, so any run of events will do. */
export function entriesOf(events: EscrowEvent[]): Entry[] {
  const entries: Entry[] = [];
  for (const event of events) {
    const { timestamp, blockNumber, transactionHash } = event;
    const gameId = "gameId" in event ? event.gameId : null;
    const book = (kind: EntryKind, wallet: Address, amount: bigint): void =>
      void entries.push({
        kind,
        gameId,
        wallet,
        amount: DIRECTIONS[kind] * amount,
        timestamp,
        blockNumber,
        transactionHash,
      });

    if (event.name === "Settled") {
      event.winners.forEach((wallet, i) => book("prize", wallet, shareOf(event.prize, event.winners.length, i)));
      book("fee", event.feeRecipient, event.fee);
    }
    if (event.name === "Refunded") book("refund", event.wallet, event.amount);
    if (event.name === "Deposited") book("deposit", event.wallet, event.amount);
    if (event.name === "Credited") book("credit", event.account, event.amount);
    if (event.name === "Claimed") book("claim", event.account, event.amount);
  }
  return entries;
}

/** A return is no entry: it comes out of the surplus, and leaves what is owed as it was. */
export type Returned = Return & Pick<Entry, "timestamp" | "blockNumber" | "transactionHash">;

export function returnsOf(events: EscrowEvent[]): Returned[] {
  return events
    .filter((event) => event.name === "Returned")
    .map(({ transferHash, transferIndex, asset, wallet, amount, timestamp, blockNumber, transactionHash }) => ({
      transferHash,
      transferIndex,
      asset,
      wallet,
      amount,
      timestamp,
      blockNumber,
      transactionHash,
    }));
}

export function sumOf(entries: Entry[], kinds: EntryKind[] = ENTRY_KINDS): bigint {
  return entries.reduce((sum, { kind, amount }) => (kinds.includes(kind) ? sum + amount : sum), 0n);
}

export interface Owed {
  deposits: bigint;
  credits: bigint;
  total: bigint;
}

/** The least that the escrow must hold: the deposits that are neither refunded nor paid out, and the unclaimed credits. */
export function owedBy({ games, payouts }: Ledger): Owed {
  let deposits = 0n;
  for (const { buyIn, unpaid } of games.values()) deposits += buyIn * BigInt(unpaid);
  let credits = 0n;
  for (const { amount, delivered } of payouts) if (!delivered) credits += amount;
  return { deposits, credits, total: deposits + credits };
}
