// Judges a reply's blocks, and files the valid ones.
import type { Vote } from "island-escrow";
import type { Hex } from "viem";
import type { BallotBlock, Block, MessageBlock } from "./blocks.ts";
import { isSignature, SIGNATURE_FORM } from "./signature.ts";
import { ballotOnFile, currentStage, isRound, type Stage } from "./stages.ts";
import type { FiledBallot, Game, Message, Place, Turn } from "./state.ts";

export const MOST_MESSAGES = 2;
export const MESSAGE_LENGTH = 2_000;
export const MOST_BLOCKS = 20;

export interface Reply {
  from: string;
  blocks: Block[];
  at: number;
  place: Place;
  /** Whether an outage has had the sender's server keep mail, which it then sends in any order. */
  wasHeld: boolean;
}

/** Whether the voter's wallet, or its game key, made this signature. */
export type VoteCheck = (vote: Vote, signature: Hex) => Promise<boolean>;

export interface Judgement {
  messages: Message[];
  ballot: FiledBallot | undefined;
  /** A sentence for each block that was dropped. */
  dropped: string[];
}

export const voteOf = (game: Game, { stage, target, number = 0 }: FiledBallot): Vote => ({
  gameId: game.id,
  round: stage,
  choice: target,
  number,
});

function faultOfMessage({ to, text }: MessageBlock, from: string, stage: Stage, kept: number): string | undefined {
  if (!isRound(stage.stage)) return `The ${stage.stage} takes no messages.`;
  if (to === "") return "Its marker must name one player, with to= and the name.";
  if (to === from) return "You cannot write to yourself.";
  if (!stage.candidates.includes(to)) return `${to} is not a living player.`;
  if (text === "") return "It is empty.";
  if ([...text].length > MESSAGE_LENGTH) return `It is longer than ${MESSAGE_LENGTH} characters.`;
  return kept < MOST_MESSAGES ? undefined : `A reply may have ${MOST_MESSAGES} messages.`;
}

function faultOfChoice({ target }: BallotBlock, from: string, { stage, candidates }: Stage): string | undefined {
  if (target === "") return "It must hold one name, and nothing else.";
  if (!candidates.includes(target)) return `${target} is not one of ${candidates.join(", ")}.`;
  return target === from && !isRound(stage) ? `In the ${stage}, you cannot name yourself.` : undefined;
}

/** A receipt was given for each signed ballot. It must stay true, so only a higher number replaces that ballot. */
async function faultOfSigning(game: Game, ballot: FiledBallot, check: VoteCheck): Promise<string | undefined> {
  const { number, signature } = ballot;
  const onFile = ballotOnFile(game, ballot.stage, ballot.voter);
  const numberOnFile = onFile?.number ?? 0;
  const needsHigher = `Your ballot number ${numberOnFile} is on file. Only a signed one with a higher number replaces it.`;

  if (number === undefined || signature === undefined) {
    if (game.terms.signedBallots === "required") return "This table takes only signed ballots.";
    return onFile?.signature ? needsHigher : undefined;
  }
  const isResent = number === numberOnFile && ballot.target === onFile?.target;
  if (number <= numberOnFile && !isResent) return needsHigher;
  if (await check(voteOf(game, ballot), signature)) return undefined;
  const signed = `game ${game.id}, round "${ballot.stage}", choice "${ballot.target}" and number ${number}`;
  return `Neither your wallet nor your game key signed ${signed}.`;
}

/** Gives the ballot, or a sentence that says why it is dropped. */
async function judgeBallot(
  game: Game,
  block: BallotBlock,
  reply: Reply,
  check: VoteCheck,
): Promise<FiledBallot | string> {
  const stage = currentStage(game) as Stage;
  const fault = faultOfChoice(block, reply.from, stage);
  if (fault) return fault;

  const { pass } = game.turn as Turn;
  const ballot: FiledBallot = { stage: stage.stage, pass, voter: reply.from, target: block.target, at: reply.at };
  const { number, signature } = block;
  if (number !== undefined || signature !== undefined) {
    if (game.terms.isPractice) return "A practice game has no wallet, so it takes no signature.";
    if (!/^[1-9]\d{0,8}$/.test(number ?? "")) return "A signed ballot needs number=, from 1 to 999999999.";
    if (!isSignature(signature)) return `A signed ballot needs signature=, with ${SIGNATURE_FORM}.`;
    Object.assign(ballot, { number: Number(number), signature });
  }
  return (await faultOfSigning(game, ballot, check)) ?? ballot;
}

function labelOf(block: Block, place: number): string {
  if (block.kind === "broken") return `Block ${place}`;
  if (block.kind === "message") return `Block ${place}, a message${block.to && ` to ${block.to}`}`;
  return `Block ${place}, a ballot${block.target && ` for ${block.target}`}`;
}

async function judge(game: Game, reply: Reply, check: VoteCheck): Promise<Judgement> {
  const stage = currentStage(game) as Stage;
  const judgement: Judgement = { messages: [], ballot: undefined, dropped: [] };

  /** Keeps the block, or says why not. */
  async function keep(block: Block): Promise<string | undefined> {
    if (block.kind === "broken") return block.why;
    if (block.kind === "message") {
      const fault = faultOfMessage(block, reply.from, stage, judgement.messages.length);
      if (!fault) judgement.messages.push({ to: block.to, text: block.text });
      return fault;
    }
    if (judgement.ballot) return "A reply may have one ballot, and the first valid one is kept.";
    const judged = await judgeBallot(game, block, reply, check);
    if (typeof judged === "string") return judged;
    judgement.ballot = judged;
    return undefined;
  }

  for (const [i, block] of reply.blocks.slice(0, MOST_BLOCKS).entries()) {
    const fault = await keep(block);
    if (fault) judgement.dropped.push(`${labelOf(block, i + 1)}: ${fault}`);
  }
  if (reply.blocks.length > MOST_BLOCKS) judgement.dropped.push(`Every block after the first ${MOST_BLOCKS}.`);
  return judgement;
}

/** Whether the mail at `other` was sent after this reply, though it was filed first. */
function isOvertakenBy({ place, wasHeld }: Reply, other: Place | undefined): boolean {
  if (!other) return false;
  const byDate = wasHeld && place.writtenAt && other.writtenAt ? other.writtenAt - place.writtenAt : 0;
  return (byDate || other.start - place.start || other.arrival - place.arrival) > 0;
}

/**
 * The turn must be open, and the sender one of its voters. A reply with no valid block changes nothing. The outcome is
 * that of filing a player's replies in their order, so this gives nothing for one that a later one has replaced in full.
 */
export async function fileReply(game: Game, reply: Reply, check: VoteCheck): Promise<Judgement | undefined> {
  const { from, place } = reply;
  const turn = game.turn as Turn;
  const latest = turn.places[from];
  if (isOvertakenBy(reply, latest?.ballot)) return undefined;

  const judgement = await judge(game, reply, check);
  const { messages, ballot } = judgement;
  const places = { reply: place, ballot: ballot ? place : latest?.ballot };
  if (ballot) game.ballots.push(ballot);
  if (latest && isOvertakenBy(reply, latest.reply)) {
    latest.ballot = places.ballot;
    return { ...judgement, messages: [] };
  }
  if (messages.length > 0 || ballot) {
    turn.replies[from] = messages;
    turn.places[from] = places;
  }
  return judgement;
}
