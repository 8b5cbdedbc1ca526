// A player's signed ballot, the game key that may sign it, and the referee's receipt for it.
import { type Address, type Client, getAddress, type Hex, stringify } from "viem";
import { z } from "zod";
import { decode } from "../protocol/fields.ts";
import { recoverSigner } from "../protocol/signatures.ts";
import { type Deployment, digestOf, typedData } from "../protocol/typed-data.ts";
import { type GameKey, type Vote, type VoteReceipt, voteReceiptSchema, voteSchema } from "../protocol/votes.ts";
import { provesOwner } from "../rpc/wallets.ts";
import type { Signer } from "./signer.ts";

/** Only with `client` can a smart wallet's signature pass. */
export type VotePins = Deployment & { client?: Client | undefined };

const checked = (vote: Vote): Vote => decode(voteSchema, JSON.parse(stringify(vote)), "vote");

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
  return provesOwner(pins.client, pins.escrow, { wallet: getAddress(wallet), digest, signature });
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
  return provesOwner(pins.client, pins.escrow, { wallet: getAddress(wallet), digest, signature });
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
