// Turns a mail's bytes into its text, and the few facts about it that matter.
import { createHash, randomUUID } from "node:crypto";
import PostalMime from "postal-mime";
import { tagIn } from "../game/letter.ts";
import type { Author } from "./authenticate.ts";
import { Refusal } from "./refusal.ts";
import { MOST } from "./screen.ts";
import { textOf } from "./text.ts";

export interface Content {
  text: string;
  /** The turn that it answers, where it says so. */
  tag: string | undefined;
  /** The same for two deliveries of one mail. */
  fingerprint: string;
  /** By its Date header, in Unix milliseconds. */
  writtenAt: number | undefined;
  /** It says that a program sent it. An agent's move may say so too. */
  isAutomatic: boolean;
}

const MOST_PARTS = 100;
const MOST_DEPTH = 20;

const PARSING = {
  forceRfc822Attachments: true,
  maxPartCount: MOST_PARTS,
  maxNestingDepth: MOST_DEPTH,
  // It counts the headers of the parts too.
  maxHeadersSize: 2 * MOST.headerBytes,
};

/** A header that the author may not have written is passed over, or a stranger could make an old mail pass for new. */
export async function readMail(raw: Buffer, { wrote, signed }: Author): Promise<Content> {
  const email = await PostalMime.parse(raw, PARSING).catch(() => {
    throw new Refusal(
      550,
      `A mail may have ${MOST_PARTS} MIME parts, ${MOST_DEPTH} deep, with short headers. Send plain text.`,
    );
  });
  const header = (name: string): string => email.headers.find(({ key }) => key === name)?.value.toLowerCase() ?? "";
  const text = textOf(email, raw);
  const own = (name: string, value: string | undefined): string | undefined => (wrote(name) ? value : undefined);
  const tag =
    tagIn(own("in-reply-to", email.inReplyTo)) ??
    tagIn(own("subject", email.subject)) ??
    // A relay may have given the turn another id. The referee's own then stands just before that one.
    tagIn(own("references", email.references)?.split(/\s+/).at(-2));
  const mark = own("message-id", email.messageId) ?? own("date", email.date);
  // Without an id or a date, the same words may well be a new move. Only what DKIM has signed can be replayed.
  const identity = mark === undefined ? (signed ?? randomUUID()) : [mark, tag, text];
  const automaticSigns = [
    /^auto/.test(header("auto-submitted")),
    /^(bulk|junk|list|auto_reply)/.test(header("precedence")),
    ["x-autoreply", "x-autorespond", "list-id"].some(header),
  ];
  return {
    text,
    tag,
    fingerprint: createHash("sha256").update(JSON.stringify(identity)).digest("hex"),
    writtenAt: Date.parse(own("date", email.date) ?? "") || undefined,
    isAutomatic: automaticSigns.includes(true),
  };
}
