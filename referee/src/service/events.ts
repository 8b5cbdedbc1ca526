// What each event of the table kit's does to a game, and who is told.
import type { Standing, TableEvent } from "island-escrow/table";
import { tokenHandleOf, walletIn } from "../game/handles.ts";
import { callOff } from "../game/holds.ts";
import { cancelledLetter, howToPay, noSeatLetter, pingLetter, seatedLetter, wayBack } from "../game/join-letters.ts";
import type { Letter } from "../game/letter.ts";
import { paymentLetters, rejectionLetters, startLetters } from "../game/play-letters.ts";
import { seatPlayers } from "../game/play.ts";
import type { Game } from "../game/state.ts";
import { writeTranscript } from "../game/transcript.ts";
import type { Context } from "./context.ts";

export const LOST_MOVES = "The referee was restored from a backup, which may lack some of this game.";
const TAKE_IT_BACK = "If the wallet is yours, join again with a PROOF line, or take your deposit back before the lock.";

/** A PING for each player who holds a seat and has not answered. */
export const pingsOf = (game: Game, { entrants }: Standing, now: number): Letter[] =>
  entrants.flatMap((entrant, i) => (entrant.stage === "pinged" ? pingLetter(game, entrant, i + 1, now) : []));

/** A JOIN is free to send, so only those who have a place keep a key on file. */
function forgetOtherKeys(game: Game, { entrants }: Standing): void {
  const wallets: string[] = entrants.map(({ wallet }) => wallet);
  game.keys = Object.fromEntries(Object.entries(game.keys).filter(([wallet]) => wallets.includes(wallet)));
}

function beginPlay(
  game: Game,
  { seats, pot }: TableEvent & { type: "locked" },
  { entrants }: Standing,
  now: number,
): Letter[] {
  const players = seats.filter(({ kind }) => kind === "player");
  const known = entrants.filter((one) =>
    players.some(({ name, wallet }) => name === one.name && wallet === one.wallet),
  );
  const addresses = Object.fromEntries(known.map(({ name, handle }) => [name, handle]));
  if (game.phase !== "filling") {
    // It has been called off or has its result, as a restored database has learned from the oracle.
    Object.assign(game, { seats, pot, addresses });
    return [];
  }

  seatPlayers(game, { seats, pot, addresses }, now);
  if (known.length === players.length) return startLetters(game);
  // A player whom the referee cannot write to would be ejected for silence.
  callOff(game, LOST_MOVES);
  return [];
}

export function applyEvent({ clock, payUrlOf }: Context, game: Game, event: TableEvent, standing: Standing): Letter[] {
  // After a crash, the last event comes again.
  if (event.id <= game.lastEvent) return [];
  game.lastEvent = event.id;
  const now = clock.now();
  const payUrl = payUrlOf(game.id);
  // A game that the oracle had opened before the table kit looked has no `opened` event.
  if (game.phase === "opening") game.phase = "filling";

  switch (event.type) {
    case "opened":
      return [];
    case "verified":
      if (event.handle === tokenHandleOf(event.wallet)) delete game.turnedAway[event.wallet];
      return pingsOf(game, standing, now).filter(({ to }) => to === event.handle);
    case "seated":
      return [seatedLetter(game, event, standing.closesAt)];
    case "turned_away": {
      forgetOtherKeys(game, standing);
      const wallet = walletIn(event.handle);
      if (wallet && !standing.entrants.some(({ handle }) => handle === event.handle))
        game.turnedAway[wallet] = event.detail;
      const remedies: Partial<Record<string, string>> = {
        wallet_taken: TAKE_IT_BACK,
        no_deposit: `${howToPay(payUrl)} ${wayBack(payUrl)}`,
      };
      const why = `Game ${game.id}: ${event.detail} ${remedies[event.reason] ?? ""}`;
      return [noSeatLetter(event.handle, why.trim(), now)];
    }
    case "locked":
      return beginPlay(game, event, standing, now);
    case "rejected":
      game.reason = event.reason;
      game.resultHash = event.resultHash;
      return rejectionLetters(game);
    case "cancelled": {
      const wasInPlay = game.phase === "playing" && game.stageIndex >= 0;
      game.phase = "cancelled";
      game.reason = event.reason;
      if (wasInPlay) game.transcript = writeTranscript(game);
      const seated = standing.entrants.filter(({ stage }) => stage === "seated");
      return seated.map(({ handle }) => cancelledLetter(game, handle));
    }
    case "paid": {
      const { transactionHash, prizes } = event;
      const credited = prizes.filter(({ delivered }) => !delivered).map(({ name }) => name);
      game.phase = "paid";
      game.reason = null;
      // An approver can sign a result that they had rejected, just as the operator calls the game off.
      game.callOff = null;
      game.payment = { transactionHash, prizes: prizes.map(({ name, amount }) => ({ name, amount })), credited };
      return paymentLetters(game, game.payment, payUrl);
    }
  }
}
