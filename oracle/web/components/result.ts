// A result: who is paid, who sat at the table, and what the referee signed.
import { zeroHash } from "viem";
import type { Preview } from "../../client/approver/review.ts";
import { isStaked, type Seat, seatsNamed } from "../../protocol/seats.ts";
import { type Child, h } from "../dom.ts";
import { badge, card, facts, hex, muted, name, outLink, type Row, rows, usdc } from "./basics.ts";

const seatLabel = (seat: Seat): Child => [
  name(seat.name),
  seat.kind === "host" && badge("HOST", "warn"),
  seat.kind === "house" && badge("house bot"),
];

export function payoutCard({ outcome, result, payouts, fee, buyIn }: Preview, title = "Payout"): HTMLElement {
  const staked = result.seats.filter(isStaked);
  const line = (seat: Seat, amount: bigint): Row => [seatLabel(seat), usdc(amount), hex(seat.wallet)];
  if (outcome === "void")
    return card(
      "Refunds",
      muted("Nobody won. Every deposit goes back in full, with no fee."),
      rows(staked.map((seat) => line(seat, buyIn))),
    );

  return card(
    title,
    seatsNamed(staked, result.winners).length === 0 &&
      muted("Only house bots won, so all the staked seats share the prize."),
    h(
      "div",
      { className: "prizes" },
      rows(payouts.map(({ wallet, amount }) => line(staked.find((seat) => seat.wallet === wallet) as Seat, amount))),
    ),
    rows([["The house's fee, 10%", usdc(fee)]]),
  );
}

export function seatsCard(seats: Seat[], winnerNames: string[]): HTMLElement {
  const winners = seatsNamed(seats, winnerNames);
  return card(
    "Seats",
    rows(
      seats.map((seat) => [
        seatLabel(seat),
        winners.includes(seat) && badge("winner", "good"),
        isStaked(seat) && hex(seat.wallet),
      ]),
    ),
  );
}

export function sourceCard({ referee, result }: Preview): HTMLElement {
  const { transcriptUri, transcriptHash, rules, revision } = result;
  return card(
    "Signed by the referee",
    facts("facts", [
      ["Referee", hex(referee)],
      ["Rules", [name(rules), `, revision ${revision}`]],
      [
        "Transcript",
        transcriptUri ? outLink(transcriptUri, `Read it at ${new URL(transcriptUri).host}`) : "No link was given.",
      ],
      ["Transcript's SHA-256", transcriptHash === zeroHash ? "None was given." : hex(transcriptHash)],
    ]),
  );
}
