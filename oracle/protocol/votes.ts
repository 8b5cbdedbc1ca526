// What players sign so that a referee cannot make their ballots up, and how a Result carries those signatures.
// A Result's form is frozen, so they travel as further entries among its ballots. docs/ballots.md has the layout.
import { type Address, type Hex, isHex } from "viem";
import { z } from "zod";
import { address, object, signature, text, uint256, uint32 } from "./fields.ts";
import { type Ballot, LIMITS } from "./messages.ts";
import { unwrapSignature } from "./signatures.ts";

/** `number` rises with each ballot that the player sends, so that an earlier one cannot pass for the last. */
export const voteSchema = object({
  gameId: uint256,
  round: text(1, LIMITS.name),
  choice: text(1, LIMITS.name),
  number: uint32,
});
export type Vote = z.output<typeof voteSchema>;

/** A wallet's word that `key` may sign its ballots in one game. The key can do nothing else. */
export type GameKey = { gameId: bigint; key: Address };

/** A referee's word that it has a signed ballot of `wallet` on file. */
export const voteReceiptSchema = voteSchema.extend({ wallet: address, signature });
export type VoteReceipt = z.input<typeof voteReceiptSchema>;

export interface SignedBallot extends Ballot {
  number?: number | undefined;
  signature?: Hex | undefined;
}

export interface NamedKey {
  /** The seat's. */
  name: string;
  key: Address;
  signature: Hex;
}

export interface BallotBox {
  keys: NamedKey[];
  ballots: SignedBallot[];
}

const [KEY, SIGNATURE] = ["key", "signature"];
/** Hex digits, as many as fit one field of a ballot. */
const PIECE = new RegExp(`.{1,${LIMITS.name}}`, "g");

function signatureEntries(signature: Hex | undefined, number = 0): Ballot[] {
  // A wrapper only deploys a wallet, and one that has paid is deployed.
  const digits = unwrapSignature(signature ?? "0x").slice(2);
  const pieces = digits.toLowerCase().match(PIECE) ?? [];
  return pieces.map((target) => ({ stage: SIGNATURE, voter: String(number), target }));
}

/** The `ballots` of a Result that carries signatures. */
export function packBallots({ keys, ballots }: BallotBox): Ballot[] {
  return [
    ...keys.flatMap(({ name, key, signature }) => [
      { stage: KEY, voter: name, target: key },
      ...signatureEntries(signature),
    ]),
    ...ballots.flatMap(({ stage, voter, target, number, signature }) => [
      { stage, voter, target },
      ...signatureEntries(signature, number),
    ]),
  ];
}

/** An entry, with the pieces of a signature that follow it. */
interface Run {
  head: Ballot;
  pieces: Ballot[];
}

function runsOf(entries: Ballot[]): Run[] {
  const runs: Run[] = [];
  for (const entry of entries) {
    const last = runs.at(-1);
    if (entry.stage === SIGNATURE && last) last.pieces.push(entry);
    else runs.push({ head: entry, pieces: [] });
  }
  return runs;
}

function joinPieces(pieces: Ballot[]): { number: number; signature: Hex } | undefined {
  const joined = `0x${pieces.map(({ target }) => target).join("")}`;
  const number = uint32.safeParse(pieces[0]?.voter).data;
  const isWhole = isHex(joined) && joined.length % 2 === 0 && pieces.every(({ voter }) => voter === pieces[0]?.voter);
  return number !== undefined && isWhole ? { number, signature: joined } : undefined;
}

/** Reads them back. It never throws, and checks no signature. `stray` are the entries that make no sense. */
export function unpackBallots(entries: Ballot[]): BallotBox & { stray: Ballot[] } {
  const box: BallotBox = { keys: [], ballots: [] };
  const stray: Ballot[] = [];
  for (const { head, pieces } of runsOf(entries)) {
    const signed = joinPieces(pieces);
    const key = address.safeParse(head.target).data;
    if (head.stage !== KEY && head.stage !== SIGNATURE) {
      box.ballots.push({ ...head, ...signed });
      if (!signed) stray.push(...pieces);
    } else if (head.stage === KEY && key && signed) {
      box.keys.push({ name: head.voter, key, signature: signed.signature });
    } else {
      stray.push(head, ...pieces);
    }
  }
  return { ...box, stray };
}
