// A reply to a turn's mail: finds its game, files it, and answers where that is due.
import type { Block } from "../game/blocks.ts";
import { notice } from "../game/join-letters.ts";
import { gameIdIn, type Letter } from "../game/letter.ts";
import { answerLetters } from "../game/play-letters.ts";
import { type Game, nameAt } from "../game/state.ts";
import type { Mail } from "../mail/mailbox.ts";
import type { Context } from "./context.ts";
import { type Filed, fileMove, holdForUnfiledMove } from "./moves.ts";

const notCounted = ({ from, at }: Mail, why: string): Letter[] => [notice(from, "Your reply was not counted", why, at)];

/** Resolves with what was decided. */
export async function takeReply(context: Context, mail: Mail, blocks: Block[]): Promise<string> {
  const { store } = context;
  const { from, tag, at, arrival, writtenAt } = mail;
  const [game, ...others] = store
    .live()
    .filter((game) => game.phase === "playing" && nameAt(game, from))
    .filter(({ id }) => tag === undefined || gameIdIn(tag) === id);

  let outcome: Filed | string = game
    ? "You play in several games. Reply to the turn's own mail."
    : "It answers no game that you are playing.";
  async function file(draft: Game): Promise<Letter[]> {
    const place = { start: store.start, arrival, writtenAt };
    const move = { from: nameAt(draft, from) as string, tag, blocks, at, place };
    outcome = await fileMove(context, draft, move);
    return typeof outcome === "string"
      ? notCounted(mail, outcome)
      : answerLetters(draft, move, outcome, outcome.receipt);
  }

  if (!game || others.length > 0) store.answer(mail, notCounted(mail, outcome));
  else await store.update(game.id, file, mail).catch((error: unknown) => holdForUnfiledMove(context, error));
  return inSentences(outcome);
}

function inSentences(outcome: Filed | string): string {
  if (typeof outcome === "string") return `It was not counted. ${outcome}`;
  const { ballot, messages, dropped } = outcome;
  const kept = `Kept: ${ballot ? `a ballot for ${ballot.target}` : "no ballot"}, and ${messages.length} of its messages.`;
  return [kept, ...dropped.map((why) => `Dropped: ${why}`)].join(" ");
}
