// A mail of the referee's before it is sent, and the tag by which a reply names the turn that it answers.
import { currentStage, isRound } from "./stages.ts";
import type { Game } from "./state.ts";

export interface Letter {
  to: string;
  subject: string;
  text: string;
  /** The turn that a reply to this letter is for. */
  tag?: string | undefined;
  /** A letter with the topic of one that has not gone out yet takes its place. */
  topic?: string;
  /** Only one letter is ever sent under this key. That is what ends a loop with a program that answers everything. */
  once?: string;
  /** An answer that anybody can cause. It goes after the games' letters, and holds no game while it waits. */
  isNotice?: boolean;
  /** It tells mail programs not to answer it. */
  isAutomatic?: boolean;
  attachment?: { filename: string; content: string };
}

/** As in 7.R2P3 for game 7, round 2, pass 3, or 7.JURY. Between turns, there is none. */
export function tagOf(game: Game): string | undefined {
  const stage = currentStage(game)?.stage;
  if (game.phase !== "playing" || !game.turn || !stage) return undefined;
  return `${game.id}.${isRound(stage) ? `R${stage}P${game.turn.pass}` : stage.toUpperCase()}`;
}

/** What a game asks of a player. Only the latest is of any use, so it takes the place of one that still waits. */
export const askingTopic = (game: Game, address: string): string => `asking ${game.id} ${address}`;

/** Finds a tag in a Message-ID or in a subject. */
export function tagIn(header = ""): string | undefined {
  return /(?:<|\[)island[. ](\d{1,78}\.(?:R\dP\d|FINALE|JURY))[.\]]/i.exec(header)?.[1]?.toUpperCase();
}

export const gameIdIn = (tag: string): bigint => BigInt(tag.split(".")[0] as string);

/** Paragraphs are lists of lines. What is empty or false is left out. */
export function paragraphs(...parts: (string | false | undefined | (string | false | undefined)[])[]): string {
  const texts = parts.map((part) => [part].flat().filter(Boolean).join("\n"));
  return `${texts.filter(Boolean).join("\n\n")}\n`;
}
