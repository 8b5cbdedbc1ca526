// A reply to a turn: finds its game, files it, and answers where that is due.
import { signVoteReceipt, type Seat, verifyVote } from "island-escrow";
import type { Block } from "../game/blocks.ts";
import { notice } from "../game/join-letters.ts";
import { gameIdIn, type Letter, tagOf } from "../game/letter.ts";
import { answerLetters } from "../game/play-letters.ts";
import { fileReply, type VoteCheck, voteOf } from "../game/reply.ts";
import { currentStage, type Stage, votersIn } from "../game/stages.ts";
import { type Game, nameAt, type Turn } from "../game/state.ts";
import type { Mail } from "../mail/mailbox.ts";
import type { Context } from "./context.ts";
import { isHeld } from "./holds.ts";

/** The chain gave no verdict on a signature. A player's own wallet can bring that about. */
class Unchecked extends Error {}

const notCounted = ({ from, at }: Mail, why: string): Letter[] => [notice(from, "Your reply was not counted", why, at)];

function whyClosed(game: Game, name: string, mail: Mail): string | undefined {
  const openTag = tagOf(game);
  if (mail.tag && mail.tag !== openTag) return `It answers turn ${mail.tag}, which is closed.`;
  if (!openTag) return `No turn of game ${game.id} was open when it arrived.`;
  const hasVote = votersIn(game, currentStage(game) as Stage).includes(name);
  return hasVote ? undefined : "You have been ejected. Your next ballot is in the jury, if there is one.";
}

async function file(context: Context, game: Game, mail: Mail, blocks: Block[]): Promise<Letter[]> {
  const { store, oracle, chain, account } = context;
  const name = nameAt(game, mail.from) as string;
  const why = whyClosed(game, name, mail);
  if (why) return notCounted(mail, why);

  const { wallet } = game.seats.find((seat) => seat.name === name) as Seat;
  const key = game.keys[wallet]?.key;
  const check: VoteCheck = (vote, signature) =>
    verifyVote({ ...oracle.deployment, client: chain.client }, { vote, signature, wallet, key }).catch((cause) => {
      throw new Unchecked("A ballot's signature could not be checked.", { cause });
    });
  const place = { start: store.start, arrival: mail.arrival, writtenAt: mail.writtenAt };
  const wasHeld = (game.turn as Turn).heldMs > 0 || isHeld(context, game);
  const reply = { from: name, blocks, at: mail.at, place, wasHeld };
  const judgement = await fileReply(game, reply, check);
  if (!judgement) return notCounted(mail, "A later reply of yours is on file.");

  const { ballot } = judgement;
  const receipt =
    ballot?.signature && (await signVoteReceipt(oracle.deployment, account, voteOf(game, ballot), wallet));
  return answerLetters(game, reply, judgement, receipt);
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
  try {
    await store.update(game.id, (draft) => file(context, draft, mail, blocks), mail);
  } catch (error) {
    // The player's server will try again, but perhaps only after the deadline.
    if (error instanceof Unchecked) await context.check("chain");
    else context.health.fail("disk");
    throw error;
  }
}
