// The Join proof. Deposits are public, so only a signature shows that whoever asks for a seat owns the wallet they name.
import type { Hex } from "viem";
import { address, decode, object, signature, text, uint256 } from "../protocol/fields.ts";
import { type Deployment, digestOf, type Signables, typedData } from "../protocol/typed-data.ts";
import type { Chain } from "../rpc/connection.ts";
import { provesOwner } from "../rpc/wallets.ts";
import type { Signer } from "./signer.ts";

/** `handle` is the name under which the referee hears from the player, such as an email address. */
export type Join = Signables["Join"];

/** A request for a seat. `wallet` and `signature` are as the player sent them, so they may be anything. */
export interface JoinClaim extends Join {
  wallet: string;
  signature: string;
}

export interface JoinCheck {
  ok: boolean;
  /** A sentence to pass on to the player. */
  detail: string;
}

/** The longest email address. */
const HANDLE_LENGTH = 320;

const joinSchema = object({ gameId: uint256, handle: text(1, HANDLE_LENGTH) });
const claimSchema = joinSchema.extend({ wallet: address, signature });

export async function signJoin(deployment: Deployment, signer: Signer, { gameId, handle }: Join): Promise<Hex> {
  const message = decode(joinSchema, { gameId: String(gameId), handle });
  return signer.signTypedData(typedData(deployment, { type: "Join", message }));
}

/**
 * Whether `wallet` signed this game and this handle. Only `chain` can answer for a smart wallet, which need not be
 * deployed yet. Where the chain cannot be reached, this throws rather than say no.
 */
export async function checkJoin(
  { chain, ...deployment }: Deployment & { chain?: Chain },
  claim: JoinClaim,
): Promise<JoinCheck> {
  const parsed = claimSchema.safeParse({ ...claim, gameId: String(claim.gameId) });
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    return { ok: false, detail: `The ${issue?.path.join(".")} ${issue?.message}.` };
  }

  const { wallet, signature, ...message } = parsed.data;
  const digest = digestOf(deployment, { type: "Join", message });
  const ok = await provesOwner(chain?.client, deployment.escrow, { wallet, digest, signature });
  const detail = `${wallet} ${ok ? "signed" : "did not sign"} this handle for game ${message.gameId}.`;
  return { ok, detail: ok || chain ? detail : `${detail} This referee cannot check a smart wallet's signature.` };
}
