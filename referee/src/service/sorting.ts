// Takes each authenticated mail to the part that deals with it.
import addressparser from "nodemailer/lib/addressparser";
import { cannedLetter, noSeatLetter } from "../game/join-letters.ts";
import { gameIdIn } from "../game/letter.ts";
import { requestIn } from "../game/request.ts";
import { TURN_MS } from "../game/time.ts";
import type { Mail } from "../mail/mailbox.ts";
import { Refusal } from "../mail/refusal.ts";
import { claimIn } from "../mail/screen.ts";
import { Lines } from "../store/lines.ts";
import type { Store } from "../store/store.ts";
import type { Context } from "./context.ts";
import { takeJoin, takePong } from "./join.ts";
import { Quota } from "./quota.ts";
import { takeReply } from "./replies.ts";

/** From one address, in one quarter of an hour by the clock. So each turn begins with a new allowance. */
export const MOST_MAILS = 30;
/** A turn waits for the mails that have come. So a queue of them, each slow to check, could keep it open. */
export const MOST_MAILS_AT_ONCE = 5;

async function take(context: Context, mail: Mail): Promise<void> {
  const { store } = context;
  const { from, at } = mail;
  if (store.hasSeen(mail))
    return store.trace.note({ kind: "mail in", handle: from, outcome: "It repeats an earlier mail." });
  const quarter = at - (at % TURN_MS);
  // A provider that hears a code in the 500s stops all its mail to the referee.
  if (store.mailsBetween(from, quarter, quarter + TURN_MS) >= MOST_MAILS)
    throw new Refusal(
      451,
      `One address may send ${MOST_MAILS} mails in each quarter of an hour. Try again in the next.`,
    );

  const outcome = await answer(context, mail);
  const gameId = mail.tag === undefined ? undefined : gameIdIn(mail.tag);
  const known = gameId !== undefined && context.tables.has(gameId) ? gameId : undefined;
  store.trace.note({ kind: "mail in", handle: from, gameId: known, outcome, text: mail.text });
}

/** Resolves with what was decided. */
async function answer(context: Context, mail: Mail): Promise<string> {
  const { store } = context;
  const { from, at } = mail;
  const request = requestIn(mail.text);
  switch (request.kind) {
    case "reply":
      return takeReply(context, mail, request.blocks);
    case "join":
      await takeJoin(context, mail, request.lines);
      return "It was read as a JOIN.";
    case "unclear_join":
      store.answer(mail, [noSeatLetter(from, request.why, at)]);
      return request.why;
    case "pong":
      await takePong(context, mail);
      return "It was read as a PONG.";
    case "other":
      store.answer(mail, mail.isAutomatic ? [] : [cannedLetter(from, context.publicUrl(), at)]);
      return "It was not counted. It has no block, JOIN or PONG outside of quoted text.";
  }
}

/** Nothing has vouched for such a mail's sender, so the entry says that it may be another's. */
export function traceRefusal({ trace }: Store, raw: Buffer, { responseCode, message }: Refusal): void {
  const [{ address = "" } = {}] = addressparser(claimIn(raw, "from"), { flatten: true });
  const outcome = `A mail that names this sender was answered: ${responseCode} ${message}`;
  trace.note({ kind: "mail refused", handle: address.toLowerCase(), outcome, text: claimIn(raw, "subject").trim() });
}

/** One address's mails are taken in turn, so a duplicate always finds the first one saved. */
export function sorterOf(context: Context): (mail: Mail) => Promise<void> {
  const lines = new Lines<string>();
  const quota = new Quota(MOST_MAILS_AT_ONCE);
  const refusal = new Refusal(451, `One address may have ${MOST_MAILS_AT_ONCE} mails under way. Try again.`);
  return (mail) => quota.run(mail.from, () => lines.run(mail.from, () => take(context, mail)), refusal);
}
