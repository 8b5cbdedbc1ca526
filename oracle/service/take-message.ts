import type { Hex } from "viem";
import { checkSignature } from "../escrow/contract.ts";
import { isRepeat } from "../games/admission.ts";
import type { GameFacts } from "../games/facts.ts";
import { statusOf } from "../games/status.ts";
import { settleCall } from "../games/work.ts";
import { ROUTES, type Signed, type Typed } from "../protocol/messages.ts";
import { Problem } from "../protocol/problems.ts";
import { recoverSigner, unwrapSignature } from "../protocol/signatures.ts";
import { domainOf } from "../protocol/typed-data.ts";
import { explain } from "../rpc/errors.ts";
import { awaitsDeployment } from "../rpc/wallets.ts";
import { escrowState } from "../store/cursor.ts";
import { readFactsOfAll } from "../store/facts.ts";
import { badSignature, type Unchecked } from "./bad-signature.ts";
import type { Service } from "./context.ts";
import { catchUpInGroup, withIndex } from "./freshness.ts";
import { readGameDocument, type Taken } from "./games.ts";
import { inGroups } from "./groups.ts";
import { digestOfPosted } from "./posted-digest.ts";
import { storeMessage } from "./store-messages.ts";

/** Checks a signed message and stores it. When this resolves, it is on disk; when it throws, nothing has changed. */
export async function takeMessage(service: Service, typed: Typed, signature: Hex): Promise<Taken> {
  const { gameId } = typed.message;
  if (!service.key) throw new Problem("read_only", "This oracle has no operator key, so it only answers queries.");

  const unchecked = { ...typed, digest: await digestOfPosted(service, typed), signature: unwrapSignature(signature) };
  // Only now, since a wait in line for the digest is not the chain's doing.
  const askedAt = Date.now();
  let signed: Signed;
  if (ROUTES[typed.type].role === "referee") {
    // Who the referees are does not depend on the chain, so a stranger costs no RPC call. Nor does a repeat.
    signed = await fromReferee(service, unchecked);
    if (isRepeat(await recall(service, gameId), signed))
      return { repeat: true, game: await readGameDocument(service, gameId) };
    await catchUpInGroup(service, askedAt);
  } else {
    const [byKey] = await Promise.all([fromApproversKey(service, unchecked), catchUpInGroup(service, askedAt)]);
    signed = byKey ?? (await fromApprover(service, unchecked, signature));
  }

  const taken = await storeMessage(service, signed);
  if (!taken.repeat) {
    const { type, signer, digest } = signed;
    service.log.info({ gameId: String(gameId), type, signer, digest }, "accepted a message");
    service.onMessage();
  }
  return taken;
}

/** A game as the index has it now, which may be behind the chain. */
const recall = inGroups<bigint, GameFacts>((service, gameIds) =>
  withIndex(service, "read", (db, cursor) => readFactsOfAll(db, gameIds, escrowState(cursor), { withDeposits: false })),
);

async function fromReferee(service: Service, unchecked: Unchecked): Promise<Signed> {
  const recovered = await recoverSigner(unchecked.digest, unchecked.signature);
  if (recovered && service.referees.includes(recovered.signer)) return { ...unchecked, ...recovered };
  throw await badSignature(service, unchecked, "one of this oracle's referees");
}

/**
 * The usual case, which is settled while the index catches up: the key that the index has as the approver signed. The
 * sender hears of such an approval at once, so that it can ask the chain its own questions meanwhile.
 */
async function fromApproversKey(service: Service, unchecked: Unchecked): Promise<Signed | undefined> {
  const facts = await recall(service, unchecked.message.gameId);
  const recovered = await recoverSigner(unchecked.digest, unchecked.signature);
  if (recovered?.signer !== facts.escrow.approver) return undefined;
  const signed = { ...unchecked, ...recovered };
  if (signed.type === "Settlement" && statusOf(facts) === "awaiting_approval") service.onApproval(settleCall(signed));
  return signed;
}

/** `posted` is the signature with its wrapper, if it had one. */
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
