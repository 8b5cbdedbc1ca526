// Tells what the sender of a mail wrote from the earlier mails that their program quoted.
import EmailReplyParser from "email-reply-parser";
import { markersIn } from "./blocks.ts";

export const QUOTE_MARKS = /^\s*(?:\\?>|&gt;)[\s>]*/;
/** How a turn's mail begins another player's message. That player chose the rest of the line. */
export const PLAYERS_MESSAGE = /\| [A-Z0-9]+:(?: |$)/;

const ORIGINAL_MESSAGE = /^\s*-{2,} ?(original message|forwarded message|ursprüngliche nachricht|message d'origine)/i;
/** Outlook quotes with no marks, under the old mail's headers. The library knows those in only five languages. */
const FROM_HEADER = /^\s*\*{0,2}(from|von|de|da|van|från|fra|od|от|差出人|发件人|보낸 사람) ?[:：]/i;
const DATE_HEADER =
  /^\s*\*{0,2}(sent|date|gesendet|envoyé|enviad[oa](?: el| em)?|inviato|verzonden|skickat|sendt|wysłano|отправлено|送信日時|发送时间|보낸 날짜) ?[:：]/i;

const startsHistory = (line: string, next = ""): boolean =>
  ORIGINAL_MESSAGE.test(line) || (FROM_HEADER.test(line) && DATE_HEADER.test(next));

/** The library's time grows as the fourth power of a line's length: one of 2,000 characters can take half a minute. */
const MOST_ATTRIBUTIONS = { length: 160, tried: 10 };
const DATE = /(?<!\d)20\d\d(?!\d)|\d:\d\d/;
const ADDRESS = /<[^<>@\s]+@[^<>\s]+>/;

const endsAsAttribution = (line: string): boolean => /(?:[:：]|\w -{3,4})$/.test(line.trimEnd());

/** An attribution is a line such as "On 5 January 2027, Ash wrote:". */
function isAttribution(line: string): boolean {
  // Gmail's has this form in any language.
  if (ADDRESS.test(line) && /[:：]$/.test(line)) return true;
  return new EmailReplyParser().parseReply(`above\n\n${line}`).trim() === "above";
}

/** By the number of its last line, each attribution that has a quote with no marks below it. One may be wrapped. */
function attributionsIn(lines: string[]): Map<number, string> {
  const candidates = lines.flatMap((line, i) => {
    if (!endsAsAttribution(line)) return [];
    const above = lines[i - 1] ?? "";
    const below = lines.slice(i + 1, i + 4).find((next) => next.trim() !== "") ?? "";
    if ([line, below].some((one) => QUOTE_MARKS.test(one))) return [];
    const text = (DATE.test(line) || endsAsAttribution(above) ? line : `${above} ${line}`).trim();
    return text.length <= MOST_ATTRIBUTIONS.length && DATE.test(text) ? [[i, text] as const] : [];
  });
  return new Map(candidates.slice(0, MOST_ATTRIBUTIONS.tried).filter(([, text]) => isAttribution(text)));
}

/** An echo through Markdown or HTML could turn another player's words into markers. */
function upToPlayersMessage(line: string): string {
  const found = PLAYERS_MESSAGE.exec(line);
  const start = line.slice(0, found?.index);
  return found && markersIn(start).length === 0 ? start + found[0] : line;
}

/**
 * The texts in which to look for the sender's move, the likeliest first. The first is what stands above any quote that
 * has no marks. A letter of the referee's has no move in it, so what is written under one may be the sender's too.
 * Inside a block, a player may quote.
 */
export function ownWordsIn(text: string): string[] {
  const lines = text.split(/\r\n|\r|\n/);
  const attributions = attributionsIn(lines);
  let own: string[] = [];
  const texts = [own];
  let isInBlock = false;
  for (const [i, whole] of lines.entries()) {
    const line: string = isInBlock ? whole : upToPlayersMessage(whole);
    const lastMarker = markersIn(line).at(-1);
    if (!isInBlock && startsHistory(line, lines[i + 1])) break;
    if (QUOTE_MARKS.test(line) && (!isInBlock || lastMarker)) continue;
    const attribution = isInBlock ? undefined : attributions.get(i);
    if (attribution !== undefined) {
      if (!attribution.includes("The Island")) break;
      texts.push((own = []));
      continue;
    }
    if (lastMarker) isInBlock = lastMarker.word !== "END";
    own.push(line);
  }
  return texts.map((part) => part.join("\n"));
}
