// Takes each authenticated mail to the part that deals with it.
import { cannedLetter, noSeatLetter } from "../game/join-letters.ts";
import { requestIn } from "../game/request.ts";
import { TURN_MS } from "../game/time.ts";
import type { Mail } from "../mail/mailbox.ts";
import { Refusal } from "../mail/refusal.ts";
import { Lines } from "../store/lines.ts";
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
  if (store.hasSeen(mail)) return;
  const quarter = at - (at % TURN_MS);
  // A provider that hears a code in the 500s stops all its mail to the referee.
  if (store.mailsBetween(from, quarter, quarter + TURN_MS) >= MOST_MAILS)
    throw new Refusal(
      451,
      `One address may send ${MOST_MAILS} mails in each quarter of an hour. Try again in the next.`,
    );

  const request = requestIn(mail.text);
  switch (request.kind) {
    case "reply":
      return takeReply(context, mail, request.blocks);
    case "join":
      return takeJoin(context, mail, request.lines);
    case "unclear_join":
      return store.answer(mail, [noSeatLetter(from, request.why, at)]);
    case "pong":
      return takePong(context, mail);
    case "other":
      return store.answer(mail, mail.isAutomatic ? [] : [cannedLetter(from, context.publicUrl(), at)]);
  }
}

/** One address's mails are taken in turn, so a duplicate always finds the first one saved. */
export function openDesk(context: Context): (mail: Mail) => Promise<void> {
  const lines = new Lines<string>();
  const quota = new Quota(MOST_MAILS_AT_ONCE);
  const refusal = new Refusal(451, `One address may have ${MOST_MAILS_AT_ONCE} mails under way. Try again.`);
  return (mail) => quota.run(mail.from, () => lines.run(mail.from, () => take(context, mail)), refusal);
}
