// A game on paper: the rules alone, with no mail, no chain and no clock.
import { zeroAddress } from "viem";
import { advance, seatPlayers } from "../../src/game/play.ts";
import { fileReply } from "../../src/game/reply.ts";
import { requestIn } from "../../src/game/request.ts";
import { newGame } from "../../src/game/state.ts";

export const ballot = (name) => `<<<BALLOT>>>${name}<<<END>>>`;
export const message = (to, text) => `<<<MESSAGE to=${to}>>>\n${text}\n<<<END>>>`;
export const signedBallot = (name, number, signature) =>
  `<<<BALLOT number=${number} signature=${signature}>>>${name}<<<END>>>`;

/** Breaks lines at spaces, as a mail program does. */
export const wrap = (text, width) => text.replace(new RegExp(`(?=.{${width + 1}})(.{1,${width}}|\\S+) `, "g"), "$1\n");

const SIX = ["ASH", "BIRCH", "CEDAR", "ELM", "FIR", "OAK2"].map((name) => ({
  name,
  kind: "player",
  wallet: zeroAddress,
}));

/** It is locked at 10:20, and its first turn is open. On paper, the one genuine signature is 0x01. */
export function paperGame({ seats = SIX, signedBallots = "optional" } = {}) {
  const game = newGame(7n, { buyIn: 1n, signedBallots, joinProof: "optional" });
  const addresses = Object.fromEntries(seats.map(({ name }) => [name, `${name}@example.com`]));
  seatPlayers(game, { seats, addresses, pot: 6n }, Date.parse("2030-01-01T10:20:00Z"));
  const step = () => advance(game, game.dueAt);
  step();

  const check = async (_, signature) => signature === "0x01";
  let arrivals = 0;
  const file = (from, text, { wasHeld = false, ...place } = {}) =>
    fileReply(
      game,
      {
        from,
        blocks: requestIn(text).blocks ?? [],
        at: 0,
        place: { start: 1, arrival: ++arrivals, ...place },
        wasHeld,
      },
      check,
    );
  return { game, step, file, reply: (from, ...texts) => file(from, texts.join("\n")) };
}
