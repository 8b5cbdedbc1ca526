// The public record of a game. It holds no mail address.
import type { Seat } from "island-escrow";
import { type Address, type Hex, sha256, toBytes } from "viem";
import { conclusionOf, countOf, pastStages, rulesOf, summaryOf } from "./stages.ts";
import type { FiledBallot, Game, House } from "./state.ts";
import { inUtc } from "./time.ts";

interface GameKey {
  name: string;
  key: Address;
  signature: Hex;
}

export interface Transcript {
  /** Version 1 has no `house`. */
  version: 1 | 2;
  gameId: string;
  rules: string;
  house?: House | undefined;
  seats: Seat[];
  keys: GameKey[];
  stages: {
    stage: string;
    messages: { pass: number; from: string; to: string; text: string }[];
    /** Every ballot that was filed, oldest first. Of each voter's, the last counts. */
    ballots: (Omit<FiledBallot, "stage" | "at"> & { at: string })[];
    summary: string;
  }[];
  winners: string[];
  conclusion: string;
}

export const keysOf = ({ seats, keys }: Game): GameKey[] =>
  seats.flatMap(({ name, wallet }) => (keys[wallet] ? { name, ...keys[wallet] } : []));

/** For a game that is over, or was cancelled in play. */
export function writeTranscript(game: Game): string {
  const { stages, winners } = countOf(game);
  const counted = pastStages(game).length;
  const isWhole = game.phase === "over" && game.callOff === null;
  const transcript: Transcript = {
    version: game.house ? 2 : 1,
    gameId: String(game.id),
    rules: rulesOf(game),
    house: game.house ?? undefined,
    seats: game.seats,
    keys: keysOf(game),
    stages: stages.slice(0, game.stageIndex + 1).map((held, i) => ({
      stage: held.stage,
      messages: game.messages
        .filter(({ stage }) => stage === held.stage)
        .map(({ pass, from, to, text }) => ({ pass, from, to, text })),
      ballots: game.ballots
        .filter(({ stage }) => stage === held.stage)
        .map(({ pass, voter, target, at, number, signature }) => ({
          pass,
          voter,
          target,
          at: inUtc(at),
          number,
          signature,
        })),
      summary: i < counted ? summaryOf(game, held) : "Not counted.",
    })),
    winners: isWhole ? winners : [],
    conclusion: isWhole ? conclusionOf(game) : "The game was cancelled before its end.",
  };
  return `${JSON.stringify(transcript, null, 2)}\n`;
}

export const transcriptHashOf = ({ transcript }: Game): Hex => sha256(toBytes(transcript ?? ""));

export const pageUrlOf = (publicUrl: string, { id }: Game): string => `${publicUrl}/games/${id}`;

export const transcriptUrlOf = (publicUrl: string, game: Game): string =>
  `${pageUrlOf(publicUrl, game)}/transcript.json`;
