// Files one move, whichever way it has come.
import { type Seat, signVoteReceipt, verifyVote, type VoteReceipt } from "island-escrow";
import { tagOf } from "../game/letter.ts";
import { fileReply, type Judgement, type Reply, type VoteCheck, voteOf } from "../game/reply.ts";
import { currentStage, type Stage, votersIn } from "../game/stages.ts";
import type { Game, Turn } from "../game/state.ts";
import type { Context } from "./context.ts";
import { isHeld } from "./holds.ts";

/** Of one seat in one turn, however long that is held. The transcript keeps each, and a replay reads only so many. */
export const MOST_BALLOTS = 30;

export interface Move extends Omit<Reply, "wasHeld"> {
  /** The turn that it is for, where it says so. */
  tag: string | undefined;
}

export interface Filed extends Judgement {
  receipt: VoteReceipt | undefined;
}

/** The chain gave no verdict on a signature. A player's own wallet can bring that about. */
class Unchecked extends Error {}

/** A check that fails is the wallet's fault only if it does so twice, with the chain answering the referee each time. */
async function verifyTwice(context: Context, claim: Parameters<typeof verifyVote>[1], tries = 2): Promise<boolean> {
  const { oracle, chain, check } = context;
  try {
    return await verifyVote({ ...oracle.deployment, client: chain.client }, claim);
  } catch (cause) {
    if ((await check("chain")) && tries > 1) return verifyTwice(context, claim, tries - 1);
    throw new Unchecked("A ballot's signature could not be checked.", { cause });
  }
}

function whyClosed(game: Game, { from, tag }: Move): string | undefined {
  const openTag = tagOf(game);
  if (tag && tag !== openTag) return `It answers turn ${tag}, which is closed.`;
  if (!openTag) return `No turn of game ${game.id} was open when it arrived.`;
  const held = currentStage(game) as Stage;
  if (!votersIn(game, held).includes(from))
    return "You have been ejected. Your next ballot is in the jury, if there is one.";
  const own = game.ballots.filter(
    ({ voter, stage, pass }) => voter === from && stage === held.stage && pass === game.turn?.pass,
  );
  return own.length < MOST_BALLOTS
    ? undefined
    : `A seat may file ${MOST_BALLOTS} ballots in a turn. Your last one stands.`;
}

/** Changes a draft. Gives a sentence in place of the outcome where the move is not counted at all. */
export async function fileMove(context: Context, game: Game, move: Move): Promise<Filed | string> {
  const { oracle, account } = context;
  const why = whyClosed(game, move);
  if (why) return why;

  const { wallet } = game.seats.find(({ name }) => name === move.from) as Seat;
  const key = game.keys[wallet]?.key;
  const check: VoteCheck = (vote, signature) => verifyTwice(context, { vote, signature, wallet, key });
  const wasHeld = (game.turn as Turn).heldMs > 0 || isHeld(context, game);
  const judgement = await fileReply(game, { ...move, wasHeld }, check);
  if (!judgement) return "A later reply of yours is on file.";

  const { ballot } = judgement;
  const receipt = ballot?.signature && signVoteReceipt(oracle.deployment, account, voteOf(game, ballot), wallet);
  return { ...judgement, receipt: await receipt };
}

/** For the error of an update that was to file a move. The player will try again, but perhaps only after the deadline. */
export function holdForUnfiledMove({ health }: Context, error: unknown): never {
  if (!(error instanceof Unchecked)) health.fail("disk");
  throw error;
}
