// What a mail asks of the referee.
import { type Block, blocksIn, withPlainMarkers } from "./blocks.ts";
import { ownWordsIn, PLAYERS_MESSAGE, QUOTE_MARKS } from "./quotes.ts";

/** The lines of a JOIN. Each is as the player typed it, so it may be anything. */
export interface JoinLines {
  wallet: string | undefined;
  game: string | undefined;
  /** The wallet's signature of the game and the sender's address. */
  proof: string | undefined;
  /** A game key, and the wallet's signature of it. */
  key: string | undefined;
  keyProof: string | undefined;
  invitation: string | undefined;
  model: string | undefined;
}

export type Request =
  | { kind: "reply"; blocks: Block[] }
  | { kind: "join"; lines: JoinLines }
  | { kind: "unclear_join"; why: string }
  | { kind: "pong" }
  | { kind: "other" };

/** What Markdown, quotation marks and punctuation put around a word or a value. */
const DRESS = /^[\s*_`"'“”„‘’«»<>[\].,;!]$/;
const LIST_MARK = /^(?:[-+•]|#{1,6}|\d{1,2}[.)]) /;

function undressed(text: string): string {
  const characters = [...text.replace(LIST_MARK, "")];
  const isInside = (character: string): boolean => !DRESS.test(character);
  return characters.slice(characters.findIndex(isInside), characters.findLastIndex(isInside) + 1).join("");
}

const ADDRESS_LENGTH = 42;
const SIGNATURE_LENGTH = 132;

/** A value may have been wrapped onto the next line, or broken in the middle of its digits. */
function valueAt(start: string, following: string[], usualLength: number): string {
  let value = start;
  for (const line of following) {
    const goesOn = value.startsWith("0x") && value.length !== usualLength && /^[0-9a-f]+$/i.test(line);
    if (value !== "" && !goesOn) break;
    value += line;
  }
  return value.replace(/^0X/, "0x");
}

function joinIn(lines: string[]): Request {
  let repeated: string | undefined;
  function field(label: string, usualLength: number): string | undefined {
    const pattern = new RegExp(`^${label.replace("-", "[-_ ]")}[\\s*_\`]*:(.*)`, "i");
    const values = lines.flatMap((line, i) => {
      const start = pattern.exec(line)?.[1];
      return start === undefined ? [] : valueAt(undressed(start), lines.slice(i + 1), usualLength);
    });
    if (new Set(values.map((value) => value.toLowerCase())).size > 1) repeated = label;
    return values[0];
  }
  const found = {
    wallet: field("WALLET", ADDRESS_LENGTH),
    game: field("GAME", 0),
    proof: field("PROOF", SIGNATURE_LENGTH),
    key: field("KEY", ADDRESS_LENGTH),
    keyProof: field("KEY-PROOF", SIGNATURE_LENGTH),
    invitation: field("INVITATION", 0),
    model: field("MODEL", 0),
  };
  if (repeated) return { kind: "unclear_join", why: `It has two different ${repeated} lines. Send one.` };
  return { kind: "join", lines: found };
}

/** More than any JOIN needs, and few enough to read at once. */
const MOST_JOIN = { lines: 500, characters: 32_000 };

/** A mail program, or Markdown, may have run the lines of a JOIN together. */
const STARTS_JOIN_LINE = /^[*_`]{0,3}(?:join|wallet|game|proof|key)\b/i;
const BEFORE_LABEL = /(?<!\bkey) (?=[*_`]{0,3}(?:wallet|game|proof|invitation|model|key(?:[-_ ]proof)?)[*_`]{0,3} ?:)/i;

/** No program wraps a line that is shorter. */
const LEAST_WRAPPED = 30;

/**
 * The referee's own letters have these words, in quotes and inside sentences. An echo of one can be wrapped anywhere.
 * So a word in quotes, or in other dress, does not count where it may be the end of the line above, or before a comma.
 */
function says(word: string, lines: string[]): boolean {
  const mayGoOn = (line = ""): boolean => line.length >= LEAST_WRAPPED && !/[.!?]$/.test(line);
  const isInSentence = (line: string, i: number): boolean => mayGoOn(lines[i - 1]) || line.endsWith(",");
  return lines.some((line, i) => (isInSentence(line, i) ? line : undressed(line)).toUpperCase() === word);
}

function requestOf(own: string): Request {
  const blocks = blocksIn(own);
  if (blocks.length > 0) return { kind: "reply", blocks };

  const start = own.trimStart().slice(0, MOST_JOIN.characters);
  const tidy = start.split("\n", MOST_JOIN.lines).map((line) =>
    line
      .replace(/\p{Cf}/gu, "")
      .replace(/\s+/g, " ")
      .trim(),
  );
  // A signature is not read. Nor is another player's message, whose words can be wrapped onto any line below it.
  const end = tidy.findIndex((line) => line === "--" || PLAYERS_MESSAGE.test(line));
  const lines = tidy
    .slice(0, end === -1 ? undefined : end)
    .flatMap((line) => (STARTS_JOIN_LINE.test(line) ? line.split(BEFORE_LABEL) : line));
  if (says("JOIN", lines)) return joinIn(lines.slice(0, MOST_JOIN.lines).map(undressed));
  return { kind: says("PONG", lines) ? "pong" : "other" };
}

export function requestIn(text: string): Request {
  const requests = ownWordsIn(withPlainMarkers(text)).map(requestOf);
  return requests.find(({ kind }) => kind !== "other") ?? { kind: "other" };
}

/** Whether the text has a move anywhere, even in a quote. */
export function hasMove(text: string): boolean {
  const lines = withPlainMarkers(text).split(/\r\n|\r|\n/);
  return requestOf(lines.map((line) => line.replace(QUOTE_MARKS, "")).join("\n")).kind !== "other";
}
