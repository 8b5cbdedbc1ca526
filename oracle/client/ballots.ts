// The check of a Result's signed ballots. The oracle, the approver's tools, the audit and a player all make this one.
import type { Address, Hex } from "viem";
import { type SignedBallot, unpackBallots } from "../protocol/ballot-box.ts";
import type { Result } from "../protocol/messages.ts";
import { isStaked, nameKey, type Seat, seatsNamed } from "../protocol/seats.ts";
import { recoverSigner } from "../protocol/signatures.ts";
import { digestOf } from "../protocol/typed-data.ts";
import { readWalletKind } from "../rpc/wallets.ts";
import {
  type BallotCount,
  countBallots,
  explainCount,
  hasSignedBallots,
  recountSigned,
} from "../rules/sets/island-v1.ts";
import { explainTurnout, type Turnout } from "../rules/turnout.ts";
import { verifyGameKey, verifyVote, verifyVoteReceipt, type VotePins } from "./votes.ts";

export interface BallotCheck extends BallotCount {
  /** Each signature that is certainly not the player's, in words. */
  forged: string[];
  /**
   * Each that a smart wallet does not accept, or that there was no chain to ask about. That proves nothing against the
   * referee: a smart wallet can disown what it has signed.
   */
  unconfirmed: string[];
}

interface Findings extends Pick<BallotCheck, "forged" | "unconfirmed"> {
  /** By `identify`. */
  genuine: Set<string>;
}

const identify = ({ stage, voter, target, number, signature }: SignedBallot): string =>
  JSON.stringify([stage, voter, target, number, signature]);

const spell = ({ stage, voter, target }: SignedBallot): string =>
  `the ballot of ${voter} for ${target} in stage ${stage}`;

/** `pause` is awaited before each signature, for a server that has others to answer. */
async function examine(pins: VotePins, result: Result, pause?: () => Promise<unknown>): Promise<Findings> {
  const { gameId, seats } = result;
  const { keys, ballots } = unpackBallots(result.ballots);
  const findings: Findings = { genuine: new Set(), forged: [], unconfirmed: [] };
  const seatOf = (name: string): Seat | undefined => seatsNamed(seats, [name]).find(isStaked);
  const keyOf = new Map<Seat, Address>();

  async function refuse(what: string, seat: Seat | undefined): Promise<void> {
    const mayBeSmart = seat && (!pins.client || (await readWalletKind(pins.client, seat.wallet)) === "contract");
    findings[mayBeSmart ? "unconfirmed" : "forged"].push(what);
  }

  for (const { name, key, signature } of keys) {
    await pause?.();
    const seat = seatOf(name);
    if (seat && (await verifyGameKey(pins, { gameId, key, signature, wallet: seat.wallet }))) keyOf.set(seat, key);
    else await refuse(`the game key of ${name}`, seat);
  }

  for (const ballot of ballots) {
    const { stage, voter, target, number = 0, signature } = ballot;
    if (!signature) continue;
    await pause?.();
    const seat = seatOf(voter);
    const vote = { gameId, round: stage, choice: target, number };
    const isGenuine = seat && (await verifyVote(pins, { vote, signature, wallet: seat.wallet, key: keyOf.get(seat) }));
    if (isGenuine) findings.genuine.add(identify(ballot));
    else await refuse(spell(ballot), seat);
  }
  return findings;
}

/** Checks every signature in a Result. Null under rules that have none. */
export async function checkBallots(
  pins: VotePins,
  result: Result,
  pause?: () => Promise<unknown>,
): Promise<BallotCheck | null> {
  if (!hasSignedBallots(result)) return null;
  const { genuine, ...faults } = await examine(pins, result, pause);
  const count = countBallots(result, (ballot) => genuine.has(identify(ballot))) as BallotCount;
  return { ...count, ...faults };
}

/** Who cast ballots, and how many of them the players signed. It is empty under rules that are not known. */
export function explainBallots({ turnout, ballots }: { turnout: Turnout | null; ballots: BallotCount | null }): string {
  const sentences = [turnout && explainTurnout(turnout), ballots && explainCount(ballots)];
  return sentences.filter(Boolean).join(" ");
}

export interface VoteReceiptCheck {
  /**
   * "replaced" is by a later ballot that the player signed, and "disputed" by one that their smart wallet does not own
   * to. "contradicted" is proof against the referee.
   */
  outcome: "counted" | "replaced" | "disputed" | "contradicted";
  detail: string;
  /** Who signed both the receipt and the Result. */
  referee: Address;
  resultHash: Hex;
}

/** Holds a Result to a receipt that its referee gave for a ballot. It throws where the two are not of one referee and game. */
export async function checkVoteReceipt(
  pins: VotePins,
  receipt: unknown,
  { message: result, signature }: { message: Result; signature: Hex },
): Promise<VoteReceiptCheck> {
  const resultHash = digestOf(pins, { type: "Result", message: result });
  const referee = (await recoverSigner(resultHash, signature))?.signer;
  if (!referee) throw new Error("The result has no valid signature.");
  const { gameId, round, choice, number, wallet } = await verifyVoteReceipt(pins, receipt, referee);
  if (gameId !== result.gameId) throw new Error(`The receipt is for game ${gameId}, not for game ${result.gameId}.`);

  const seat = result.seats.find((one) => one.wallet === wallet);
  const isOwn = ({ stage, voter }: SignedBallot): boolean =>
    stage === round && seat !== undefined && nameKey(voter) === nameKey(seat.name);
  const counted = recountSigned(result).counted.find(isOwn);
  const finding = (outcome: VoteReceiptCheck["outcome"], found: string): VoteReceiptCheck => {
    const detail = `The referee acknowledged ballot ${number}, for ${choice} in stage ${round}. ${found}`;
    return { outcome, detail, referee, resultHash };
  };

  if (!counted) return finding("contradicted", "Its result counts no ballot of that wallet there.");
  if (nameKey(counted.target) === nameKey(choice)) return finding("counted", "Its result counts that choice.");

  const later = `ballot ${counted.number}, for ${counted.target}`;
  if ((counted.number ?? 0) > number) {
    const { genuine, unconfirmed } = await examine(pins, result);
    if (genuine.has(identify(counted))) return finding("replaced", `The player then signed ${later}, which counts.`);
    if (unconfirmed.includes(spell(counted)))
      return finding("disputed", `Its result counts ${later}, whose signature a smart wallet has not confirmed.`);
  }
  return finding("contradicted", `Its result counts one for ${counted.target}, which is not a later signed ballot.`);
}
