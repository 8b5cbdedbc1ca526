import type { Hex } from "viem";
import { checkSignature } from "../escrow/contract.ts";
import { isRepeat } from "../games/admission.ts";
import { ROUTES, type Signed, type Typed } from "../protocol/messages.ts";
import { Problem } from "../protocol/problems.ts";
import { unwrapSignature } from "../protocol/signatures.ts";
import { domainOf } from "../protocol/typed-data.ts";
import { explain } from "../rpc/errors.ts";
import { awaitsDeployment } from "../rpc/wallets.ts";
import { badSignature, type Unchecked } from "./bad-signature.ts";
import { requireGenuineBallots } from "./ballots.ts";
import type { Service } from "./context.ts";
import { catchUpSince, withIndex } from "./freshness.ts";
import { readGameDocument, type Taken } from "./games.ts";
import { digestOfPosted } from "./posted-digest.ts";
import { preview } from "./preview.ts";
import { recoverQuickly } from "./recover.ts";
import { storeMessage } from "./store-messages.ts";

/** Checks a signed message and stores it. When this resolves, it is on disk; when it throws, nothing has changed. */
export async function takeMessage(service: Service, typed: Typed, signature: Hex, arrivedAt: number): Promise<Taken> {
  const { gameId } = typed.message;
  if (!service.key) throw new Problem("read_only", "This oracle has no operator key, so it only answers queries.");

  const unchecked = { ...typed, digest: await digestOfPosted(service, typed), signature: unwrapSignature(signature) };
  const recovered = await recoverQuickly(unchecked.digest, unchecked.signature);
  const byKey = recovered && { ...unchecked, ...recovered };
  let signed: Signed;
  if (ROUTES[typed.type].role === "referee") {
    // Who the referees are does not depend on the chain, so a stranger costs no RPC call.
    if (!byKey || !service.referees.includes(byKey.signer))
      throw await badSignature(service, unchecked, "one of this oracle's referees");
    signed = byKey;
    const catchingUp = startCatchingUp(service, arrivedAt);
    const { facts, isProven } = await preview(service, signed);
    // A repeat is answered even while the chain is out of reach.
    if (isRepeat(facts, signed)) return { repeat: true, game: await readGameDocument(service, gameId) };
    await caughtUpOrProven(catchingUp, isProven);
    if (typed.type === "Result") await requireGenuineBallots(service, typed.message);
  } else {
    const catchingUp = startCatchingUp(service, arrivedAt);
    const seen = byKey && (await preview(service, byKey));
    await caughtUpOrProven(catchingUp, seen?.isProven);
    const isApproversKey = byKey && byKey.signer === seen?.facts.escrow.approver;
    signed = isApproversKey ? byKey : await fromApprover(service, unchecked, signature);
  }

  const taken = await storeMessage(service, signed);
  if (!taken.repeat) {
    const { type, signer, digest } = signed;
    service.log.info({ gameId: String(gameId), type, signer, digest }, "accepted a message");
    service.onMessage();
  }
  return taken;
}

/** Nobody may be left to wait for it. */
function startCatchingUp(service: Service, arrivedAt: number): Promise<unknown> {
  const catchingUp = catchUpSince(service, arrivedAt);
  catchingUp.catch(() => {});
  return catchingUp;
}

/** A simulation takes one round trip, and a pass of the index two or more. */
async function caughtUpOrProven(catchingUp: Promise<unknown>, isProven = Promise.resolve(false)): Promise<void> {
  await Promise.race([catchingUp, isProven.then((proven) => (proven ? undefined : catchingUp))]);
}

/** For a Safe, or a key that has only just become the approver. `posted` is the signature with any wrapper. */
async function fromApprover(service: Service, unchecked: Unchecked, posted: Hex): Promise<Signed> {
  const signer = await withIndex(service, "read", (_, cursor) => Promise.resolve(cursor.approver));
  const escrow = { client: service.chain.client, address: service.deployment.escrow };
  const signature = await checkSignature(escrow, signer, unchecked.digest, unchecked.signature).catch(
    (error: unknown) => {
      throw new Problem("chain_unavailable", `The signature could not be checked on chain. ${explain(error)}`);
    },
  );
  if (signature) return { ...unchecked, signer, signature };
  if (await awaitsDeployment(escrow.client, { wallet: signer, signature: posted })) {
    const detail = `The approver ${signer} is not deployed, so the escrow cannot check a smart wallet's signature for it.`;
    throw new Problem("bad_signature", detail, {
      reason: "wallet_not_deployed",
      recovered: null,
      domain: domainOf(service.deployment),
      hint: "Send any transaction from the wallet, which deploys it. Then post this again.",
    });
  }
  throw await badSignature(service, unchecked, `the approver ${signer}`);
}
