import type { Hex } from "viem";
import { checkSignature } from "../escrow/contract.ts";
import { isRepeat } from "../games/admission.ts";
import { ROUTES, type Signed, type Typed } from "../protocol/messages.ts";
import { Problem } from "../protocol/problems.ts";
import { recoverQuickly } from "../protocol/recover.ts";
import { unwrapSignature } from "../protocol/signatures.ts";
import { digestOf } from "../protocol/typed-data.ts";
import { explain } from "../rpc/errors.ts";
import { awaitsDeployment } from "../rpc/wallets.ts";
import { escrowState } from "../store/cursor.ts";
import { readFacts } from "../store/facts.ts";
import { badSignature, type Unchecked } from "./bad-signature.ts";
import { requireGenuineBallots } from "./ballots.ts";
import type { Service } from "./context.ts";
import { catchUp, withIndex } from "./freshness.ts";
import { readGameDocument, type Taken } from "./games.ts";
import { storeMessage } from "./store-messages.ts";

/**
 * Checks a signed message against a fresh pass of the index, and stores it. When this resolves, it is on disk; when it
 * throws, nothing has changed.
 */
export async function takeMessage(service: Service, typed: Typed, signature: Hex): Promise<Taken> {
  const { gameId } = typed.message;
  if (!service.key) throw new Problem("read_only", "This oracle has no operator key, so it only answers queries.");

  const unchecked = { ...typed, digest: digestOf(service.deployment, typed), signature: unwrapSignature(signature) };
  let signed: Signed;
  if (ROUTES[typed.type].role === "referee") {
    // Who the referees are does not depend on the chain, so a stranger costs no RPC call.
    signed = await fromReferee(service, unchecked);
    // A repeat is answered even while the chain is out of reach.
    if (await isHeld(service, signed)) return { repeat: true, game: await readGameDocument(service, gameId) };
    if (typed.type === "Result") await requireGenuineBallots(service, typed.message);
    await catchUp(service);
  } else {
    // The approver may have been replaced a moment ago.
    await catchUp(service);
    signed = await fromApprover(service, unchecked, signature);
  }

  const taken = await storeMessage(service, signed);
  if (!taken.repeat) {
    const { type, signer, digest } = signed;
    service.log.info({ gameId: String(gameId), type, signer, digest }, "accepted a message");
    service.onMessage();
  }
  return taken;
}

async function isHeld(service: Service, signed: Signed): Promise<boolean> {
  const { gameId } = signed.message;
  const facts = await withIndex(service, "read", (db, cursor) => readFacts(db, gameId, escrowState(cursor)));
  return isRepeat(facts, signed);
}

async function fromReferee(service: Service, unchecked: Unchecked): Promise<Signed> {
  const recovered = await recoverQuickly(unchecked.digest, unchecked.signature);
  if (recovered && service.referees.includes(recovered.signer)) return { ...unchecked, ...recovered };
  throw await badSignature(service, unchecked, "one of this oracle's referees");
}

/** The approver is a key or a contract, such as a Safe. `posted` is the signature with any wrapper. */
async function fromApprover(service: Service, unchecked: Unchecked, posted: Hex): Promise<Signed> {
  const signer = await withIndex(service, "read", (_, cursor) => Promise.resolve(cursor.approver));
  const recovered = await recoverQuickly(unchecked.digest, unchecked.signature);
  if (recovered?.signer === signer) return { ...unchecked, ...recovered };

  const escrow = { client: service.chain.client, address: service.deployment.escrow };
  const signature = await checkSignature(escrow, signer, unchecked.digest, unchecked.signature).catch(
    (error: unknown) => {
      throw new Problem("chain_unavailable", `The signature could not be checked on chain. ${explain(error)}`);
    },
  );
  if (signature) return { ...unchecked, signer, signature };
  if (await awaitsDeployment(escrow.client, { wallet: signer, signature: posted })) {
    const detail = `The approver ${signer} is not deployed, so the escrow cannot check a smart wallet's signature for it.`;
    throw new Problem("wallet_not_deployed", detail);
  }
  throw await badSignature(service, unchecked, `the approver ${signer}`);
}
