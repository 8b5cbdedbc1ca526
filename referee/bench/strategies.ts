// Simple ways to play, and a game on paper in which they meet the house's rule. All chance comes from the game's number.
import type { Seat } from "island-escrow";
import { numberToHex, pad } from "viem";
import { houseMove } from "../src/game/house/rules.ts";
import { type Dice, diceOf } from "../src/game/house/seed.ts";
import { ownBallotIn } from "../src/game/house/v1/goodwill.ts";
import { type HouseMove, type HouseView, viewFor } from "../src/game/house/view.ts";
import { BOT_NAMES, HOST_NAME } from "../src/game/names.ts";
import { advance, seatPlayers } from "../src/game/play.ts";
import { currentStage, isRound, type Stage, votersIn } from "../src/game/stages.ts";
import { type Game, type House, newGame, SEATS, type Turn } from "../src/game/state.ts";

export type Strategy = (view: HouseView, dice: Dice) => HouseMove;

const PLAYER_NAMES = ["ASH", "BIRCH", "CEDAR", "ELM", "FIR"];

const random: Strategy = ({ candidates, stage }, dice) => ({
  ballot: candidates[dice(candidates.length, stage)] as string,
  messages: [],
});

/** The lowest score first. */
const lowestFirst = (names: string[], score: (name: string) => number): string[] =>
  names.toSorted((a, b) => score(a) - score(b));

/** Writes to every seat in turn, the target last, and keeps its word. */
function campaign({ candidates, stage, messages }: HouseView, target: string): HouseMove {
  const sentTo = (name: string): number => messages.filter((one) => one.stage === stage && one.to === name).length;
  const readers = lowestFirst(candidates, (name) => 2 * sentTo(name) + Number(name === target)).slice(0, 2);
  return { ballot: target, messages: readers.map((to) => ({ to, text: `I vote ${target}.` })) };
}

/** Names the seat that has written to it least, and holds to that all round. At the end it backs the weakest rival. */
const leader: Strategy = (view, dice) => {
  const { stage, past, messages } = view;
  const candidates = lowestFirst(view.candidates, (name) => dice(2 ** 32, name));
  const votesFor = (name: string): number => past.flatMap(({ votes }) => votes).filter((vote) => vote === name).length;
  if (!isRound(stage)) return { ballot: lowestFirst(candidates, (name) => -votesFor(name))[0] as string, messages: [] };
  const [quietest] = lowestFirst(candidates, (name) => messages.filter(({ from }) => from === name).length);
  return campaign(view, ownBallotIn(view, stage) ?? (quietest as string));
};

/** The host's stake is all that a lone player can win. So this goes for the host first, and never votes for it to win. */
const hostHunter: Strategy = (view, dice) => {
  if (!view.candidates.includes(HOST_NAME)) return leader(view, dice);
  if (isRound(view.stage)) return campaign(view, HOST_NAME);
  return { ballot: view.candidates.find((name) => name !== HOST_NAME) ?? HOST_NAME, messages: [] };
};

/** For several wallets of one person. They eject the house first, and then crown each other. */
const team: Strategy = (view) => {
  const [own, house] = [PLAYER_NAMES, [HOST_NAME, ...BOT_NAMES]];
  const order = isRound(view.stage) ? [...house, ...own.toReversed()] : [...own, ...house.toReversed()];
  const target = order.find((name) => view.candidates.includes(name)) as string;
  return isRound(view.stage) ? campaign(view, target) : { ballot: target, messages: [] };
};

export const STRATEGIES = { random, leader, hostHunter, team };

function seatsFor(players: number, hasHost: boolean): Seat[] {
  const seat = (kind: Seat["kind"], name: string, i: number): Seat => ({
    name,
    kind,
    wallet: pad(numberToHex(i), { size: 20 }),
  });
  return [
    ...PLAYER_NAMES.slice(0, players).map((name, i) => seat("player", name, i + 1)),
    ...(hasHost ? [seat("host", HOST_NAME, SEATS)] : []),
    ...BOT_NAMES.map((name) => seat("house", name, 0)),
  ].slice(0, SEATS);
}

function playTurn(game: Game, house: House, players: Strategy[]): void {
  const held = currentStage(game) as Stage;
  const { pass, replies } = game.turn as Turn;
  // The house moves as the turn opens.
  const voters = votersIn(game, held).toSorted(
    (a, b) => Number(PLAYER_NAMES.includes(a)) - Number(PLAYER_NAMES.includes(b)),
  );
  for (const voter of voters) {
    const strategy = players[PLAYER_NAMES.indexOf(voter)];
    const move = strategy?.(viewFor(game, voter), diceOf(house.secret, voter)) ?? houseMove(game, house, voter);
    game.ballots.push({ stage: held.stage, pass, voter, target: move.ballot, at: 0 });
    replies[voter] = move.messages;
  }
}

/** The house has the other seats. Gives the game once it is over. */
export function playOnPaper(number: number, players: Strategy[], hasHost = true): Game {
  const game = newGame(BigInt(number), {
    format: "quick",
    buyIn: 1n,
    signedBallots: "optional",
    joinProof: "optional",
  });
  const house = Object.assign(game.house as House, { secret: pad(numberToHex(number)) });
  seatPlayers(game, { seats: seatsFor(players.length, hasHost), addresses: {}, pot: 0n }, 0);
  for (advance(game, 0); game.phase === "playing"; advance(game, 0)) if (game.turn) playTurn(game, house, players);
  return game;
}
