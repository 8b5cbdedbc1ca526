// The check of a Result's signed ballots. The oracle, the approver's tools, the audit and a player all make this one.
import type { Address, Hex } from "viem";
import { decode } from "../protocol/fields.ts";
import type { Result } from "../protocol/messages.ts";
import { isStaked, nameKey, type Seat, seatsNamed } from "../protocol/seats.ts";
import { isWrapped, recoverSigner } from "../protocol/signatures.ts";
import { digestOf } from "../protocol/typed-data.ts";
import { type SignedBallot, unpackBallots, voteReceiptSchema } from "../protocol/votes.ts";
import { readWalletKind } from "../rpc/wallets.ts";
import { type BallotCount, countBallots, hasSignedBallots, recountSigned } from "../rules/sets/island-v1.ts";
import { verifyGameKey, verifyVote, type VotePins } from "./votes.ts";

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

/** `pause` is awaited before each signature, for a server that has others to answer. */
async function examine(pins: VotePins, result: Result, pause?: () => Promise<unknown>): Promise<Findings> {
  const { gameId, seats } = result;
  const { keys, ballots } = unpackBallots(result.ballots);
  const findings: Findings = { genuine: new Set(), forged: [], unconfirmed: [] };
  const seatOf = (name: string): Seat | undefined => seatsNamed(seats, [name]).find(isStaked);
  /** The seats whose game key is genuine, and those where a smart wallet has not confirmed it. */
  const keyOf = new Map<Seat, Address>();
  const inDoubt = new Set<Seat>();

  async function mayBeSmart(seat: Seat, signature: Hex): Promise<boolean> {
    if (!pins.client || inDoubt.has(seat) || isWrapped(signature)) return true;
    return (await readWalletKind(pins.client, seat.wallet)) !== "codeless";
  }

  async function refuse(what: string, seat: Seat | undefined, signature: Hex): Promise<void> {
    const isDoubtful = seat && (await mayBeSmart(seat, signature));
    if (isDoubtful) inDoubt.add(seat);
    findings[isDoubtful ? "unconfirmed" : "forged"].push(what);
  }

  for (const { name, key, signature } of keys) {
    await pause?.();
    const seat = seatOf(name);
    if (seat && (await verifyGameKey(pins, { gameId, key, signature, wallet: seat.wallet }))) keyOf.set(seat, key);
    else await refuse(`the game key of ${name}`, seat, signature);
  }

  for (const ballot of ballots) {
    const { stage, voter, target, number = 0, signature } = ballot;
    if (!signature) continue;
    await pause?.();
    const seat = seatOf(voter);
    const vote = { gameId, round: stage, choice: target, number };
    const isGenuine = seat && (await verifyVote(pins, { vote, signature, wallet: seat.wallet, key: keyOf.get(seat) }));
    if (isGenuine) findings.genuine.add(identify(ballot));
    else await refuse(`the ballot of ${voter} for ${target} in stage ${stage}`, seat, signature);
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

export interface ReceiptVerdict {
  /** "replaced" is by a later ballot that the player signed. "contradicted" is proof against the referee. */
  outcome: "counted" | "replaced" | "contradicted";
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
): Promise<ReceiptVerdict> {
  const { signature: promise, ...filed } = decode(voteReceiptSchema, receipt, "The ballot's receipt");
  const { gameId, round, choice, number, wallet } = filed;
  if (gameId !== result.gameId) throw new Error(`The receipt is for game ${gameId}, not for game ${result.gameId}.`);

  const resultHash = digestOf(pins, { type: "Result", message: result });
  const referee = (await recoverSigner(resultHash, signature))?.signer;
  const issuer = (await recoverSigner(digestOf(pins, { type: "VoteReceipt", message: filed }), promise))?.signer;
  if (!referee || issuer !== referee)
    throw new Error("The receipt is not signed by the result's referee. It was changed, or is for another escrow.");

  const seat = result.seats.find((one) => one.wallet === wallet);
  const isOwn = ({ stage, voter }: SignedBallot): boolean =>
    stage === round && seat !== undefined && nameKey(voter) === nameKey(seat.name);
  const counted = recountSigned(result).counted.find(isOwn);
  const verdict = (outcome: ReceiptVerdict["outcome"], found: string): ReceiptVerdict => {
    const detail = `The referee acknowledged ballot ${number}, for ${choice} in stage ${round}. ${found}`;
    return { outcome, detail, referee, resultHash };
  };

  if (!counted) return verdict("contradicted", "Its result counts no ballot of that wallet there.");
  if (nameKey(counted.target) === nameKey(choice)) return verdict("counted", "Its result counts that choice.");
  const { genuine } = await examine(pins, result);
  const isLater = genuine.has(identify(counted)) && (counted.number ?? 0) > number;
  return isLater
    ? verdict("replaced", `The player then signed ballot ${counted.number}, for ${counted.target}, which counts.`)
    : verdict("contradicted", `Its result counts one for ${counted.target}, which is not a later signed ballot.`);
}
