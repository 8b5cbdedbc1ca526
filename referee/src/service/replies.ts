// A reply to a turn's mail: finds its game, files it, and answers where that is due.
import type { Block } from "../game/blocks.ts";
import { notice } from "../game/join-letters.ts";
import { gameIdIn, type Letter } from "../game/letter.ts";
import { answerLetters } from "../game/play-letters.ts";
import { type Game, nameAt } from "../game/state.ts";
import type { Mail } from "../mail/mailbox.ts";
import type { Context } from "./context.ts";
import { fileMove, holdForUnfiledMove } from "./moves.ts";

const notCounted = ({ from, at }: Mail, why: string): Letter[] => [notice(from, "Your reply was not counted", why, at)];

async function file(context: Context, game: Game, mail: Mail, blocks: Block[]): Promise<Letter[]> {
  const { tag, at, arrival, writtenAt } = mail;
  const place = { start: context.store.start, arrival, writtenAt };
  const move = { from: nameAt(game, mail.from) as string, tag, blocks, at, place };
  const filed = await fileMove(context, game, move);
  return typeof filed === "string" ? notCounted(mail, filed) : answerLetters(game, move, filed, filed.receipt);
}

export async function takeReply(context: Context, mail: Mail, blocks: Block[]): Promise<void> {
  const { store } = context;
  const { from, tag } = mail;
  const [game, ...others] = store
    .live()
    .filter((game) => game.phase === "playing" && nameAt(game, from))
    .filter(({ id }) => tag === undefined || gameIdIn(tag) === id);

  if (!game) return store.answer(mail, notCounted(mail, "It answers no game that you are playing."));
  if (others.length > 0)
    return store.answer(mail, notCounted(mail, "You play in several games. Reply to the turn's own mail."));
  await store
    .update(game.id, (draft) => file(context, draft, mail, blocks), mail)
    .catch((error: unknown) => holdForUnfiledMove(context, error));
}
