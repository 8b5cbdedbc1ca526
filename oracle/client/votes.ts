// A player's signed ballot, the game key that may sign it, and the referee's receipt for it.
import { type Address, type Client, getAddress, type Hex, size, stringify } from "viem";
import * as z from "zod";
import { decode } from "../protocol/fields.ts";
import { recoverSigner, unwrapSignature } from "../protocol/signatures.ts";
import { type Deployment, digestOf, typedData } from "../protocol/typed-data.ts";
import { type GameKey, type Vote, type VoteReceipt, voteReceiptSchema, voteSchema } from "../protocol/votes.ts";
import { codeAccepts, readWalletKind } from "../rpc/wallets.ts";
import type { Signer } from "./signer.ts";

/** Only with `client` can a smart wallet's signature pass. */
export type VotePins = Deployment & { client?: Client | undefined };

const checked = (vote: Vote): Vote => decode(voteSchema, JSON.parse(stringify(vote)), "vote");

/** A passkey's fits, and a Result still has room for a table of six that all sign so. */
const LONGEST_SIGNATURE_BYTES = 1_024;

/**
 * The escrow's own rule: a key's signature, or else the word of a real contract. An EIP-7702 account's delegate has no
 * say, since its owner can remove it, and so make a true signature look forged.
 */
async function isSignedBy({ client, escrow }: VotePins, given: Address, digest: Hex, posted: Hex): Promise<boolean> {
  const [wallet, signature] = [getAddress(given), unwrapSignature(posted)];
  if (size(signature) === 0 || size(signature) > LONGEST_SIGNATURE_BYTES) return false;
  if ((await recoverSigner(digest, signature))?.signer === wallet) return true;
  if (!client || (await readWalletKind(client, wallet)) !== "contract") return false;
  return codeAccepts(client, escrow, { wallet, digest, signature });
}

/** `signer` is the wallet that paid, or its game key. */
export async function signVote(deployment: Deployment, signer: Signer, vote: Vote): Promise<Hex> {
  return signer.signTypedData(typedData(deployment, { type: "Vote", message: checked(vote) }));
}

export function signGameKey(deployment: Deployment, wallet: Signer, { gameId, key }: GameKey): Promise<Hex> {
  return wallet.signTypedData(typedData(deployment, { type: "GameKey", message: { gameId, key } }));
}

/** Where the chain cannot be reached, this and `verifyVote` throw rather than say no. */
export function verifyGameKey(
  pins: VotePins,
  { gameId, key, wallet, signature }: GameKey & { wallet: Address; signature: Hex },
): Promise<boolean> {
  const digest = digestOf(pins, { type: "GameKey", message: { gameId, key } });
  return isSignedBy(pins, wallet, digest, signature);
}

export interface VoteClaim {
  vote: Vote;
  signature: Hex;
  wallet: Address;
  /** The wallet's game key, once `verifyGameKey` has passed it. */
  key?: Address | undefined;
}

export async function verifyVote(pins: VotePins, { vote, signature, wallet, key }: VoteClaim): Promise<boolean> {
  const digest = digestOf(pins, { type: "Vote", message: vote });
  if (key && (await recoverSigner(digest, signature))?.signer === getAddress(key)) return true;
  return isSignedBy(pins, wallet, digest, signature);
}

/** Plain JSON for the player to keep. It binds the referee to count this ballot, or a later one that the player signs. */
export async function signVoteReceipt(
  deployment: Deployment,
  referee: Signer,
  vote: Vote,
  wallet: Address,
): Promise<VoteReceipt> {
  const message = { ...checked(vote), wallet: getAddress(wallet) };
  const signature = await referee.signTypedData(typedData(deployment, { type: "VoteReceipt", message }));
  return z.encode(voteReceiptSchema, { ...message, signature });
}

/** Reads a receipt's JSON, and throws unless `referee` signed it. Check each one as it comes. */
export async function verifyVoteReceipt(
  deployment: Deployment,
  receipt: unknown,
  referee: Address,
): Promise<Vote & { wallet: Address }> {
  const { signature, ...filed } = decode(voteReceiptSchema, receipt, "The ballot's receipt");
  const recovered = await recoverSigner(digestOf(deployment, { type: "VoteReceipt", message: filed }), signature);
  if (recovered?.signer === getAddress(referee)) return filed;
  throw new Error(`The receipt is not signed by the referee ${referee} for this escrow, so it proves nothing.`);
}
