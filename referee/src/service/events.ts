// What each event of the table kit's does to a game, and who is told.
import type { Standing, TableEvent } from "island-escrow/table";
import { cancelledLetter, noSeatLetter, pingLetter, seatedLetter } from "../game/join-letters.ts";
import type { Letter } from "../game/letter.ts";
import { paymentLetters, startLetters } from "../game/play-letters.ts";
import { seatPlayers } from "../game/play.ts";
import type { Game } from "../game/state.ts";
import { writeTranscript } from "../game/transcript.ts";

const TAKE_IT_BACK = "If the wallet is yours, join again with a PROOF line, or take your deposit back before the lock.";

/** A PING for each player who holds a seat and has not answered. */
export const pingsOf = (game: Game, { entrants }: Standing, now: number): Letter[] =>
  entrants.flatMap((entrant, i) => (entrant.stage === "pinged" ? pingLetter(game, entrant, i + 1, now) : []));

/** A JOIN is free to send, so only those who have a place keep a key on file. */
function forgetOtherKeys(game: Game, { entrants }: Standing): void {
  const wallets: string[] = entrants.map(({ wallet }) => wallet);
  game.keys = Object.fromEntries(Object.entries(game.keys).filter(([wallet]) => wallets.includes(wallet)));
}

export function applyEvent(game: Game, event: TableEvent, standing: Standing, now: number): Letter[] {
  // After a crash, the last event comes again.
  if (event.id <= game.lastEvent) return [];
  game.lastEvent = event.id;
  const seated = standing.entrants.filter(({ stage }) => stage === "seated");

  switch (event.type) {
    case "opened":
      game.phase = "filling";
      return [];
    case "verified":
      return pingsOf(game, standing, now).filter(({ to }) => to === event.handle);
    case "seated":
      return [seatedLetter(game, event, standing.closesAt)];
    case "turned_away": {
      forgetOtherKeys(game, standing);
      const remedy = event.reason === "wallet_taken" ? ` ${TAKE_IT_BACK}` : "";
      return [noSeatLetter(event.handle, `Game ${game.id}: ${event.detail}${remedy}`, now)];
    }
    case "locked": {
      const addresses = Object.fromEntries(seated.map(({ name, handle }) => [name, handle]));
      seatPlayers(game, { seats: event.seats, pot: event.pot, addresses }, now);
      return startLetters(game);
    }
    case "rejected":
      game.reason = event.reason;
      return [];
    case "cancelled":
      game.phase = "cancelled";
      game.reason = event.reason;
      if (game.stageIndex >= 0) game.transcript ??= writeTranscript(game);
      return seated.map(({ handle }) => cancelledLetter(game, handle));
    case "paid":
      game.phase = "paid";
      game.reason = null;
      game.payment = { transactionHash: event.transactionHash, prizes: event.prizes };
      return paymentLetters(game, game.payment);
  }
}
