// What a mail asks of the referee.
import { type Block, blocksIn, markersIn } from "./blocks.ts";

/** The lines of a JOIN. Each is as the player typed it, so it may be anything. */
export interface JoinLines {
  wallet: string | undefined;
  game: string | undefined;
  /** The wallet's signature of the game and the sender's address. */
  proof: string | undefined;
  /** A game key, and the wallet's signature of it. */
  key: string | undefined;
  keyProof: string | undefined;
}

export type Request =
  | { kind: "reply"; blocks: Block[] }
  | { kind: "join"; lines: JoinLines }
  | { kind: "unclear_join"; why: string }
  | { kind: "pong" }
  | { kind: "other" };

const QUOTED = /^\s*>/;
const ORIGINAL_MESSAGE = /^\s*-{2,} ?(original message|forwarded message|ursprüngliche nachricht|message d'origine)/i;
/** Outlook quotes with no marks, under the old mail's headers in the sender's language. */
const FROM_HEADER = /^\s*\*?(from|von|de|da|van|från|fra|od|от|差出人|发件人|보낸 사람) ?[:：]/i;
const DATE_HEADER =
  /^\s*\*?(sent|date|gesendet|envoyé|enviad[oa](?: el| em)?|inviato|verzonden|skickat|sendt|wysłano|отправлено|送信日時|发送时间|보낸 날짜) ?[:：]/i;

const startsHistory = (line: string, next = ""): boolean =>
  ORIGINAL_MESSAGE.test(line) || (FROM_HEADER.test(line) && DATE_HEADER.test(next));

/** What the sender wrote, without the earlier mails that their program quoted. Inside a block, a player may quote. */
function withoutHistory(text: string): string[] {
  const lines = text.split(/\r\n|\r|\n/);
  const own: string[] = [];
  let isInBlock = false;
  for (const [i, line] of lines.entries()) {
    const lastMarker = markersIn(line).at(-1);
    if (!isInBlock && startsHistory(line, lines[i + 1])) break;
    if (QUOTED.test(line) && (!isInBlock || lastMarker)) continue;
    if (lastMarker) isInBlock = lastMarker.word !== "END";
    own.push(line);
  }
  return own;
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

/** More than any JOIN needs, and few enough to read at once. */
const MOST_JOIN_LINES = 500;

function joinIn(allLines: string[]): Request {
  const lines = allLines.slice(0, MOST_JOIN_LINES);
  let repeated: string | undefined;
  function field(label: string, usualLength: number): string | undefined {
    const pattern = new RegExp(`^${label.replace("-", "[-_ ]")}\\s*:(.*)`, "i");
    const values = lines.flatMap((line, i) => {
      const start = pattern.exec(line)?.[1]?.trim();
      return start === undefined ? [] : valueAt(start, lines.slice(i + 1), usualLength);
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
  };
  if (repeated) return { kind: "unclear_join", why: `It has two different ${repeated} lines. Send one.` };
  return { kind: "join", lines: found };
}

export function requestIn(text: string): Request {
  const own = withoutHistory(text);
  const blocks = blocksIn(own.join("\n"));
  if (blocks.length > 0) return { kind: "reply", blocks };

  const trimmed = own.map((line) => line.replace(/\p{Cf}/gu, "").trim());
  const signatureAt = trimmed.indexOf("--");
  const lines = signatureAt === -1 ? trimmed : trimmed.slice(0, signatureAt);
  // A mail program may have run the two lines of a JOIN together.
  const parted = lines.flatMap((line) => /^(join)\s+(wallet\s*:.*)/i.exec(line)?.slice(1) ?? line);
  const says = (word: string): boolean => parted.some((line) => line.toUpperCase() === word);
  if (says("JOIN")) return joinIn(parted);
  return { kind: says("PONG") ? "pong" : "other" };
}
