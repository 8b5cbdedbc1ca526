// Games that are done, as a referee would have stored them after years of play.
import { derivePayout } from "island-escrow";
import { type Address, keccak256, numberToHex, slice } from "viem";
import { BUY_IN } from "../practice/cast.ts";
import { countOf } from "../src/game/stages.ts";
import type { Game } from "../src/game/state.ts";
import { writeTranscript } from "../src/game/transcript.ts";
import { playOnPaper, STRATEGIES } from "./strategies.ts";

const PLAYED_AT = Date.parse("2030-01-01T11:00:00Z");

export const walletOf = (player: number): Address => slice(keccak256(numberToHex(player)), 0, 20);

/** A game between that many players and the bots, played on paper and paid. */
export function paidGame(number: number, players: number): Game {
  const strategies = Array.from({ length: players }, () => STRATEGIES.leader);
  const game = playOnPaper(number, strategies, false);
  for (const ballot of game.ballots) ballot.at = PLAYED_AT;
  game.terms.buyIn = BUY_IN;
  game.pot = BUY_IN * BigInt(players);
  game.transcript = writeTranscript(game);

  const { payouts } = derivePayout({ seats: game.seats, winners: countOf(game).winners }, BUY_IN);
  const prizes = payouts.map(({ name, amount }) => ({ name, amount }));
  const payment = { transactionHash: keccak256(numberToHex(number)), prizes, credited: [] };
  return { ...game, phase: "paid", payment, isDone: true };
}

/** The same game under another id, with the players of those numbers in its paying seats. */
export function replayedBy(game: Game, id: number, players: number[]): Game {
  const seats = game.seats.map((seat, i) =>
    seat.kind === "player" ? { ...seat, wallet: walletOf(players[i] as number) } : seat,
  );
  return { ...game, id: BigInt(id), seats };
}
