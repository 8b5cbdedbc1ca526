// A game's ballots with the players' signatures, and how a Result carries them. A Result's form is frozen, so the
// signatures travel as further entries among its ballots. Only this file knows how. docs/rules.md has the layout.
import { type Hex, isHex } from "viem";
import * as z from "zod";
import { address, list, object, uint32 } from "./fields.ts";
import { type Ballot, LIMITS, messageSchemas } from "./messages.ts";
import { unwrapSignature } from "./signatures.ts";

const ballot = messageSchemas.Result.shape.ballots.element;
/** A stored Result may hold a signature of any length, and must still be shown. */
const anySignature = z.string().regex(/^0x([0-9a-fA-F]{2})*$/, "must be 0x and whole bytes in hex") as z.ZodType<
  Hex,
  Hex
>;

const signedBallot = ballot.extend({ number: uint32.optional(), signature: anySignature.optional() });
export type SignedBallot = z.output<typeof signedBallot>;

/** A game key, with the name of the seat whose wallet signed it. */
const namedKey = object({ name: ballot.shape.voter, key: address, signature: anySignature });
export type NamedKey = z.output<typeof namedKey>;

export const ballotBoxSchema = object({
  keys: list(namedKey, LIMITS.ballots),
  ballots: list(signedBallot, LIMITS.ballots),
});
export type BallotBox = z.output<typeof ballotBoxSchema>;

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
    const key = head.stage === KEY && address.safeParse(head.target).data;
    if (head.stage !== KEY && head.stage !== SIGNATURE) {
      box.ballots.push({ ...head, ...signed });
      if (!signed) stray.push(...pieces);
    } else if (key && signed) {
      box.keys.push({ name: head.voter, key, signature: signed.signature });
    } else {
      stray.push(head, ...pieces);
    }
  }
  return { ...box, stray };
}
