// Turns a mail's bytes into its text, and the few facts about it that matter.
import { createHash, randomUUID } from "node:crypto";
import { compile } from "html-to-text";
import PostalMime, { type Email } from "postal-mime";
import { tagIn } from "../game/letter.ts";
import type { Author } from "./authenticate.ts";
import { Refusal } from "./refusal.ts";

export interface Content {
  text: string;
  /** The turn that it answers, where it says so. */
  tag: string | undefined;
  /** The same for two deliveries of one mail. */
  fingerprint: string;
  /** A report on a delivery. Nothing in it is the player's. */
  isBounce: boolean;
  /** It says that a program sent it. An agent's move may say so too. */
  isAutomatic: boolean;
}

/** Tags and lines. Deeply nested HTML with more of them takes seconds to read. */
const MOST_HTML_PIECES = 10_000;

/** It writes a blockquote with a mark before each line, as a plain mail has it. */
const htmlToText = compile({
  wordwrap: false,
  limits: { maxDepth: 100 },
  selectors: [
    { selector: "a", options: { ignoreHref: true } },
    { selector: "img", format: "skip" },
    { selector: "div.yahoo_quoted", format: "skip" },
    { selector: "tr", format: "block" },
  ],
});

function textOf({ text, html = "" }: Email): string {
  if (text?.trim()) return text;
  // An agent may have put its markers into HTML unescaped, where they would pass for tags.
  const escaped = html.replaceAll("<<<", "&lt;&lt;&lt;");
  if (escaped.split(/[<\n]/).length <= MOST_HTML_PIECES) return htmlToText(escaped);
  throw new Refusal(552, `HTML may have at most ${MOST_HTML_PIECES} tags and lines. Send plain text.`);
}

/** A header that the author may not have written is passed over, or a stranger could make an old mail pass for new. */
export async function readMail(raw: Buffer, { wrote }: Author): Promise<Content> {
  const email = await PostalMime.parse(raw, { forceRfc822Attachments: true, maxNestingDepth: 20 }).catch(() => {
    throw new Refusal(550, "The mail's MIME structure cannot be read.");
  });
  const header = (name: string): string => email.headers.find(({ key }) => key === name)?.value.toLowerCase() ?? "";
  const text = textOf(email);
  const own = (name: string, value: string | undefined): string | undefined => (wrote(name) ? value : undefined);
  const tag = tagIn(own("in-reply-to", email.inReplyTo)) ?? tagIn(own("subject", email.subject));
  // Without an id or a date, the same words may well be a new move. But where those could be stripped, it is a replay.
  const mark = own("message-id", email.messageId) ?? own("date", email.date) ?? own("message-id", randomUUID());
  const identity = [mark, tag, text];
  const automaticSigns = [
    /^auto/.test(header("auto-submitted")),
    /^(bulk|junk|list|auto_reply)/.test(header("precedence")),
    ["x-autoreply", "x-autorespond", "list-id"].some(header),
  ];
  return {
    text,
    tag,
    fingerprint: createHash("sha256").update(JSON.stringify(identity)).digest("hex"),
    isBounce:
      header("content-type").startsWith("multipart/report") || /^mailer-daemon@/i.test(email.from?.address ?? ""),
    isAutomatic: automaticSigns.includes(true),
  };
}
