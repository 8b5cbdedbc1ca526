// Plays a transcript's moves again, with the code that plays a live game, and says where the transcript departs from it.
import { SIGNED_RULES } from "island-escrow";
import type { Block } from "../game/blocks.ts";
import { houseMove, houseVoters } from "../game/house/rules.ts";
import { advance, seatPlayers } from "../game/play.ts";
import { fileReply } from "../game/reply.ts";
import { currentStage, isRound, type Stage, titleOf, votersIn } from "../game/stages.ts";
import { type Game, type House, newGame, type Turn } from "../game/state.ts";
import { writeTranscript } from "../game/transcript.ts";
import { type ReadStage, type ReadTranscript, readTranscript } from "./read.ts";

type Moves = Pick<ReadStage, "ballots" | "messages">;

export const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

function movesIn({ stages }: ReadTranscript, { stageIndex, turn }: Game): Moves {
  const { ballots = [], messages = [] } = stages[stageIndex] ?? {};
  const isNow = ({ pass }: { pass: number }): boolean => pass === turn?.pass;
  return { ballots: ballots.filter(isNow), messages: messages.filter(isNow) };
}

/** The rule gives a seat exactly one ballot in each turn, so one that is silent has departed from it too. */
function faultsOfHouse(game: Game, house: House, { ballots, messages }: Moves): string[] {
  return houseVoters(game).flatMap(({ name }) => {
    const due = houseMove(game, house, name);
    const targets = ballots.filter(({ voter }) => voter === name).map(({ target }) => target);
    const sent = messages.filter(({ from }) => from === name).map(({ to, text }) => ({ to, text }));
    if (!isSame(targets, [due.ballot]))
      return `${name} votes for ${targets.join(" and ") || "nobody"}, but its rule gives ${due.ballot}.`;
    return isSame(sent, due.messages) ? [] : `${name}'s messages are not those that its rule gives.`;
  });
}

/** The result has each signature that counts, and that is where they are checked. */
const takesAnySignature = (): Promise<boolean> => Promise.resolve(true);

/** Gives a sentence for each move that a referee should have dropped. */
async function fileMoves(game: Game, { ballots, messages }: Moves): Promise<string[]> {
  const held = currentStage(game) as Stage;
  const faults: string[] = [];
  let arrival = 0;

  async function file(from: string, blocks: Block[], at = 0): Promise<void> {
    if (!votersIn(game, held).includes(from)) return void faults.push(`${from} moves, but has no vote.`);
    const reply = { from, blocks, at, place: { start: 0, arrival: ++arrival }, wasHeld: false };
    const judgement = await fileReply(game, reply, takesAnySignature);
    for (const why of judgement?.dropped ?? []) faults.push(`A move of ${from}'s breaks the rules. ${why}`);
  }

  const houseSeats = houseVoters(game).map(({ name }) => name);
  for (const ballot of ballots) {
    const { voter, target, number, signature } = ballot;
    const at = Date.parse(ballot.at);
    // As in play, no rule of signing applies: a bot has no wallet, and the host's key can go in the middle of a round.
    if (houseSeats.includes(voter)) game.ballots.push({ ...ballot, stage: held.stage, at });
    else await file(voter, [{ kind: "ballot", target, number: number?.toString(), signature }], at);
  }
  for (const sender of new Set(messages.map(({ from }) => from))) {
    const sent = messages.filter(({ from }) => from === sender);
    await file(
      sender,
      sent.map(({ to, text }) => ({ kind: "message", to, text })),
    );
  }
  return faults;
}

function turnInWords(game: Game): string {
  const { stage } = currentStage(game) as Stage;
  return isRound(stage) ? `${titleOf(stage)}, pass ${(game.turn as Turn).pass}` : titleOf(stage);
}

/** The counts and the ending, and any move that belongs to no turn, show in the transcript that the replay would write. */
function faultsOfRecord(game: Game, given: ReadTranscript): string[] {
  const due = readTranscript(writeTranscript(game));
  const wrong = due.stages.find((stage, i) => !isSame(stage, given.stages[i]));
  if (wrong) return [`${titleOf(wrong.stage)} is not recorded as its moves give it: "${wrong.summary}"`];
  const endOf = ({ stages, winners, conclusion }: ReadTranscript): unknown => [stages.length, winners, conclusion];
  return isSame(endOf(due), endOf(given)) ? [] : [`The ending is not the one that the moves give: "${due.conclusion}"`];
}

/** It stops at the first turn with a fault, since all that follows rests on that turn. */
export async function playAgain(transcript: ReadTranscript): Promise<{ game: Game; faults: string[] }> {
  const { gameId, rules, seats, house = null } = transcript;
  const signedBallots = rules === SIGNED_RULES.required ? "required" : "optional";
  const game = { ...newGame(BigInt(gameId), { buyIn: 0n, signedBallots, joinProof: "optional" }), house };
  seatPlayers(game, { seats, addresses: {}, pot: 0n }, 0);

  for (advance(game, 0); game.phase === "playing"; advance(game, 0)) {
    if (!game.turn) continue;
    const moves = movesIn(transcript, game);
    const faults = [...(house ? faultsOfHouse(game, house, moves) : []), ...(await fileMoves(game, moves))];
    if (faults.length > 0) return { game, faults: faults.map((fault) => `${turnInWords(game)}: ${fault}`) };
  }
  return { game, faults: faultsOfRecord(game, transcript) };
}
