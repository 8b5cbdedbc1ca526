// Reads the blocks of a reply. Whether the game allows one is for reply.ts to say.
import { stripVTControlCharacters } from "node:util";
import { NAME_LENGTH, PLACEHOLDER } from "./names.ts";

export const MESSAGE_PLACEHOLDER = "your message text";

export interface MessageBlock {
  kind: "message";
  to: string;
  text: string;
}

export interface BallotBlock {
  kind: "ballot";
  target: string;
  /** A signed ballot has both, as the player typed them. */
  number?: string | undefined;
  signature?: string | undefined;
}

export type Block = MessageBlock | BallotBlock | { kind: "broken"; why: string };

export interface Marker {
  word: "MESSAGE" | "BALLOT" | "END";
  /** What follows the word, without white space, since mail programs wrap lines, and without Markdown's marks. */
  attributes: string;
  start: number;
  end: number;
}

/** A marker's brackets, also as Markdown and HTML escape them. */
const OPENING = /(?:\\?<|&lt;){3}/g;
const CLOSING = /(?:\\?>|&gt;){3}/g;

/** For text that a program has made from Markdown or HTML, and left the escapes in. */
export const withPlainMarkers = (text: string): string => text.replace(OPENING, "<<<").replace(CLOSING, ">>>");

export function markersIn(text: string): Marker[] {
  return [...text.matchAll(/<<<([^<>]*)>>>/g)].flatMap(({ 0: whole, 1: inside = "", index }) => {
    const [, word, attributes = ""] = /^(message|ballot|end)(.*)/i.exec(inside.replace(/[\s*`\\]/g, "")) ?? [];
    if (!word) return [];
    return { word: word.toUpperCase() as Marker["word"], attributes, start: index, end: index + whole.length };
  });
}

/** Everything invisible but the two joiners, which emoji and some scripts need. */
const INVISIBLE = /(?![\u200c\u200d])[\p{Cc}\p{Cf}]/gu;

/** One line with no marker in it. So it cannot pose as a line of the referee's, nor as a block when it is quoted. */
function asPlainLine(text: string): string {
  const visible = stripVTControlCharacters(text).toWellFormed().replace(/\s+/g, " ").replace(INVISIBLE, "");
  return visible.replace(OPENING, "‹‹‹").replace(CLOSING, "›››").trim();
}

/** Quotes, stars or a full stop may surround a name. Anything but one word gives "". */
function asName(text: string): string {
  const words = text.match(/[\p{L}\p{N}]+/gu) ?? [];
  const name = words.join(" ").toUpperCase();
  return /^[A-Z0-9]+$/.test(name) && name.length <= NAME_LENGTH ? name : "";
}

export const messageBlock = (to: string, text: string): MessageBlock => ({
  kind: "message",
  to: asName(to),
  text: asPlainLine(text),
});

export const ballotBlock = (target: string, number?: string, signature?: string): BallotBlock => ({
  kind: "ballot",
  target: asName(target),
  number,
  signature: signature?.toLowerCase(),
});

function blockOf({ word, attributes }: Marker, content: string): Block {
  if (word === "MESSAGE") {
    const to = /^to[=:](.*)/i.exec(attributes)?.[1] ?? "";
    return messageBlock(to, content);
  }
  const bare = attributes.replace(/["']/g, "");
  const number = /number=(\d*)/i.exec(bare)?.[1];
  const signature = /signature=(0x[0-9a-f]*|)/i.exec(bare)?.[1];
  return ballotBlock(content, number, signature);
}

/** A block of the turn's template that nobody has filled in, as in a quote with no quote marks. */
function isTemplate(block: Block): boolean {
  if (block.kind === "ballot") return block.target === PLACEHOLDER;
  return block.kind === "message" && block.to === PLACEHOLDER && block.text === MESSAGE_PLACEHOLDER;
}

/** Text outside the blocks is ignored. */
export function blocksIn(text: string): Block[] {
  const markers = markersIn(text);
  const blocks = markers.flatMap((marker, i): Block[] => {
    const previous = markers[i - 1];
    const next = markers[i + 1];
    if (marker.word === "END") {
      const hasStart = previous !== undefined && previous.word !== "END";
      return hasStart ? [] : [{ kind: "broken", why: "It has an END marker, but no MESSAGE or BALLOT marker." }];
    }
    if (next?.word !== "END") return [{ kind: "broken", why: `It has a ${marker.word} marker, but no END marker.` }];
    return [blockOf(marker, text.slice(marker.end, next.start))];
  });
  return blocks.filter((block) => !isTemplate(block));
}
