// A game's money and its record, as the oracle reports them.
import type { Hex } from "viem";
import { type Game, isFinished } from "../../protocol/documents.ts";
import { badge, card, facts, hex, muted, name, outLink, type Row, rows, timeLeft, usdc } from "../components/basics.ts";
import { type Child, h } from "../dom.ts";
import type { Site } from "../site.ts";

export const transactionLink = ({ network }: Site, hash: Hex): Child =>
  network.explorer ? outLink(`${network.explorer}/tx/${hash}`, hex(hash)) : hex(hash);

const held = ({ deposits }: Game): Game["deposits"] => deposits.filter(({ status }) => status === "held");

export function figuresCard(game: Game): HTMLElement {
  const { pot, buyIn, deadline, status, seats, deposits } = game;
  const isOver = isFinished(status);
  const figures: [string, Child][] = [
    ["Pot", pot > 0n && usdc(pot)],
    // There is no pot until the lock.
    ["Deposited", pot === 0n && usdc(buyIn * BigInt((isOver ? deposits : held(game)).length))],
    ["Buy-in", usdc(buyIn)],
    ["Time left", !isOver && deadline !== null && timeLeft(deadline)],
    ["Seats", isOver && seats.length > 0 && String(seats.length)],
  ];
  return facts("card figures", figures);
}

export function depositsCard(game: Game): Child {
  const deposits = held(game);
  const isOpen = game.status === "open";
  if (deposits.length === 0) return isOpen && card("Deposits", muted("The escrow holds none for this game."));
  return card(
    `${isOpen ? "Deposits" : "Deposits without a seat"} (${deposits.length})`,
    rows(deposits.map(({ wallet }) => [hex(wallet), null])),
  );
}

const PAYEES = { prize: "Winner", fee: "The house", refund: "Depositor" };

export function paymentsCard({ payouts }: Game): Child {
  const list = (wanted: keyof typeof PAYEES): Child => {
    const lines = payouts
      .filter(({ kind }) => kind === wanted)
      .map(({ name: seat, wallet, amount, delivered }): Row => [
        [
          name(seat ?? PAYEES[wanted]),
          badge(wanted, wanted === "prize" ? "good" : "plain"),
          !delivered && badge("waits to be claimed", "warn"),
        ],
        usdc(amount),
        hex(wallet),
      ]);
    return lines.length > 0 && rows(lines);
  };
  return (
    payouts.length > 0 && card("Payouts", h("div", { className: "prizes" }, list("prize")), list("fee"), list("refund"))
  );
}

export function recordCard(site: Site, { gameId, referee, deadline, status, proposal, transactions }: Game): Child {
  const lines: [string, Child][] = [
    ["Game id", hex(String(gameId))],
    ["Referee", !proposal && hex(referee)],
    ["Expires into refunds", deadline !== null && !isFinished(status) && new Date(deadline * 1000).toUTCString()],
    ["Result hash", proposal && hex(proposal.resultHash)],
    ...transactions
      .filter(({ kind }) => kind !== "deposit" && kind !== "refund")
      .map(({ kind, hash }): [string, Child] => [`The ${kind} transaction`, hash && transactionLink(site, hash)]),
  ];
  return card(
    "Receipt",
    facts("facts", lines),
    h(
      "a",
      { className: "button", href: `${site.root}v1/games/${gameId}/receipt`, download: `receipt-${gameId}.json` },
      "Download the receipt",
    ),
    muted("It holds every signed message. With it and any RPC, anyone can check the payout."),
  );
}
