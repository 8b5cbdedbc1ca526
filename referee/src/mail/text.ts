// The text of a mail: its plain part, or else its HTML written out as a plain mail would have it.
import { compile } from "html-to-text";
import type { Email } from "postal-mime";
import { hasMove } from "../game/request.ts";
import { Refusal } from "./refusal.ts";
import { hasTooManyLines, MOST } from "./screen.ts";

/** Tags and lines. Deeply nested HTML with more of them takes seconds to read. */
const MOST_HTML_PIECES = 10_000;
const HTML_PIECE = /[<\r\n]|&(?:#0*1[03]|#x0*[ad]|newline)/i;

/** It writes a blockquote with a mark before each line. */
const convert = compile({
  wordwrap: false,
  limits: { maxDepth: 100 },
  selectors: [
    { selector: "a", options: { ignoreHref: true } },
    ...["img", "div.yahoo_quoted"].map((selector) => ({ selector, format: "skip" })),
    ...["tr", "ol", "ul", "li"].map((selector) => ({ selector, format: "block" })),
  ],
});

/** A marker would pass for a tag where an agent has left it unescaped, or Markdown has escaped two brackets of three. */
const MARKER_BRACKET = /<(?=<|(?:message|ballot|end)\b)/gi;

function fromHtml(html: string): string {
  const escaped = html.replaceAll("<<<", "&lt;&lt;&lt;").replace(MARKER_BRACKET, "&lt;");
  if (escaped.split(HTML_PIECE, MOST_HTML_PIECES + 1).length <= MOST_HTML_PIECES) return convert(escaped);
  throw new Refusal(552, `HTML may have at most ${MOST_HTML_PIECES} tags and lines. Send plain text.`);
}

export function textOf({ text = "", html }: Email, raw: Buffer): string {
  if (hasTooManyLines(text)) throw new Refusal(552, `A mail's text may have at most ${MOST.lines} lines.`);
  if (html === undefined) return text;
  // Otherwise the MIME library has made some of `text` from HTML, and has dropped the marks of its quotes.
  const isSendersOwn = /multipart\/alternative/i.test(raw.toString("latin1"));
  // A text part with no move, not even a quoted one, may be a stub that points to the HTML.
  return isSendersOwn && hasMove(text) ? text : fromHtml(html);
}
