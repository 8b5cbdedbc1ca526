// Replays calls into books of the auditor's own, and holds each against what the token really moved.
import type { Hex } from "viem";
import { type Owed, owedBy } from "../games/books.ts";
import { emptyLedger, enter, type Ledger } from "../games/ledger.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import { inWords } from "../protocol/text.ts";
import { splitPot } from "../rules/payout.ts";
import type { MinedCall, TokenTransfer } from "./calls.ts";
import { type Check, check, count } from "./check.ts";
import type { Subject } from "./contract.ts";

export interface Books {
  ledger: Ledger;
  owed: Pick<Owed, "deposits" | "credits">;
  transfers: Check;
  /** The transactions in which the token did not move what was due. */
  amiss: Set<Hex>;
}

export function replay(subject: Subject, calls: MinedCall[]): Books {
  const ledger = emptyLedger();
  const amiss = new Set<Hex>();
  const failures = calls.flatMap((call) => {
    const differences = compareTransfers(call, enterCall(subject, ledger, call));
    if (differences.length > 0) amiss.add(call.transactionHash);
    return [...checkSplit(subject, ledger, call), ...differences];
  });

  const { deposits, credits } = owedBy(ledger);
  const moved = calls.flatMap(({ transfers }) => transfers).length;
  return {
    ledger,
    amiss,
    owed: { deposits, credits },
    transfers: check("transfers", failures, `The token made exactly the ${count(moved, "transfer")} due.`),
  };
}

/** Enters a call's events, and returns the transfers that they call for. */
function enterCall({ escrow, token }: Subject, ledger: Ledger, { events }: MinedCall): TokenTransfer[] {
  const paidBefore = ledger.payouts.length;
  const due: TokenTransfer[] = [];
  for (const event of events) {
    enter(ledger, event);
    if (event.name === "Deposited") due.push({ from: event.wallet, to: escrow, amount: event.amount });
    if (event.name === "Claimed") due.push({ from: escrow, to: event.account, amount: event.amount });
    if (event.name === "Returned" && event.asset === token)
      due.push({ from: escrow, to: event.wallet, amount: event.amount });
  }
  for (const { wallet, amount, credited } of ledger.payouts.slice(paidBefore))
    if (amount > 0n && !credited) due.push({ from: escrow, to: wallet, amount });
  return due;
}

function checkSplit({ feeRecipient }: Subject, { games }: Ledger, { events: [event] }: MinedCall): string[] {
  const game = event?.name === "Settled" && games.get(event.gameId);
  if (!game) return [];
  const { prize, fee } = splitPot(game.buyIn * BigInt(game.seated.length));
  const seated = event.winners.every((winner) => game.seated.includes(winner));
  if (seated && event.prize === prize && event.fee === fee && event.feeRecipient === feeRecipient) return [];
  return [
    `Game ${game.gameId} owed ${formatUsdc(prize)} to seated wallets and ${formatUsdc(fee)} to ${feeRecipient}, but ${event.transactionHash} gives ${formatUsdc(event.prize)} to ${inWords(event.winners)} and ${formatUsdc(event.fee)} to ${event.feeRecipient}.`,
  ];
}

function compareTransfers({ transactionHash, transfers }: MinedCall, due: TokenTransfer[]): string[] {
  const spell = ({ from, to, amount }: TokenTransfer): string => `${formatUsdc(amount)} from ${from} to ${to}`;
  const made = transfers.map(spell);
  const missing = due.map(spell).filter((transfer) => {
    const at = made.indexOf(transfer);
    if (at >= 0) made.splice(at, 1);
    return at < 0;
  });
  return [
    ...missing.map((transfer) => `In ${transactionHash}, the token did not move the ${transfer} that was due.`),
    ...made.map((transfer) => `In ${transactionHash}, the token moved ${transfer}, which was not due.`),
  ];
}
