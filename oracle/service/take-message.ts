import type { Hex } from "viem";
import { checkSignature } from "../escrow/contract.ts";
import { admit, isRenewal, isRepeat } from "../games/admission.ts";
import { settleCall } from "../games/work.ts";
import type { Game } from "../protocol/documents.ts";
import { ROUTES, type Signed, type Typed } from "../protocol/messages.ts";
import { Problem } from "../protocol/problems.ts";
import { recoverSigner, unwrapSignature } from "../protocol/signatures.ts";
import { domainOf } from "../protocol/typed-data.ts";
import { explain } from "../rpc/errors.ts";
import { awaitsDeployment } from "../rpc/wallets.ts";
import { type Cursor, escrowState } from "../store/cursor.ts";
import { insertMessage, readFacts, renewSignature } from "../store/facts.ts";
import { updateStatuses } from "../store/feed-statuses.ts";
import type { Db } from "../store/store.ts";
import { readInFlight } from "../store/transactions.ts";
import type { Service } from "./context.ts";
import { catchUp, withIndex } from "./freshness.ts";
import { readGameDocument } from "./games.ts";
import { digestOfPosted } from "./posted-digest.ts";

/** Checks a signed message and stores it. When this resolves, it is on disk; when it throws, nothing has changed. */
export async function takeMessage(
  service: Service,
  typed: Typed,
  signature: Hex,
): Promise<{ repeat: boolean; game: Game }> {
  const { gameId } = typed.message;
  if (!service.key) throw new Problem("read_only", "This oracle has no operator key, so it only answers queries.");

  const byReferee = ROUTES[typed.type].role === "referee";
  const unchecked = { ...typed, digest: await digestOfPosted(service, typed), signature: unwrapSignature(signature) };
  // Only now, since a wait in line for the digest is not the chain's doing.
  const askedAt = Date.now();
  // Who the approver is depends on the chain. Who the referees are does not, so a stranger costs no RPC call.
  if (!byReferee) await Promise.all([catchUp(service, askedAt), foretell(service, unchecked)]);
  const signed = await (byReferee ? fromReferee(service, unchecked) : fromApprover(service, unchecked, signature));

  if (byReferee) {
    const known = await withIndex(service, "read", async (db, cursor) =>
      isRepeat(await readFacts(db, gameId, escrowState(cursor)), signed)
        ? readGameDocument(service, db, cursor, gameId)
        : undefined,
    );
    if (known) return { repeat: true, game: known };
    await catchUp(service, askedAt);
  }

  const taken = await withIndex(service, "write", async (db, cursor) => {
    const facts = await readFacts(db, gameId, escrowState(cursor));
    const renewal = isRenewal(facts, signed);
    const repeat = !renewal && isRepeat(facts, signed);
    if (!repeat) {
      requireOperator(service, cursor);
      if (!byReferee && signed.signer !== cursor.approver)
        throw await badSignature(service, unchecked, `the approver ${cursor.approver}`);
      if (!renewal) admit(facts, signed, service.limits);
      if (signed.type === "Settlement") await requireNoCancel(db, cursor, gameId);
      await (renewal ? renewSignature : insertMessage)(db, signed);
      await updateStatuses(db);
    }
    return { repeat, game: await readGameDocument(service, db, cursor, gameId) };
  });
  if (!taken.repeat) {
    service.log.info(
      { gameId: String(gameId), type: signed.type, signer: signed.signer, digest: signed.digest },
      "accepted a message",
    );
    service.onMessage();
  }
  return taken;
}

/** An oracle that cannot send must not promise to. */
export function requireOperator(service: Service, { operator }: Cursor): void {
  if (operator === service.key?.address) return;
  const detail = `The escrow's operator is ${operator}, and this oracle holds the key of ${service.key?.address}.`;
  throw new Problem("read_only", detail);
}

/** A rotation takes back the old approver's Void, but not a cancel that was signed for it, which would undo an approval. */
async function requireNoCancel(db: Db, { operator }: Cursor, gameId: bigint): Promise<void> {
  const inFlight = await readInFlight(db, operator);
  if (!inFlight.some((transaction) => transaction.kind === "cancel" && transaction.gameId === String(gameId))) return;
  const detail = `A transaction that cancels game ${gameId} is signed already, and cannot be taken back.`;
  throw new Problem("wrong_status", detail, { gameStatus: "cancelling" });
}

type Unchecked = Typed & { digest: Hex; signature: Hex };

/** Tells the sender of an approval early, so that it asks the chain its own questions while the index catches up. */
async function foretell(service: Service, unchecked: Unchecked): Promise<void> {
  if (unchecked.type !== "Settlement") return;
  const recovered = await recoverSigner(unchecked.digest, unchecked.signature);
  if (recovered) service.onApproval(settleCall({ ...unchecked, ...recovered }), recovered.signer);
}

async function fromReferee(service: Service, unchecked: Unchecked): Promise<Signed> {
  const recovered = await recoverSigner(unchecked.digest, unchecked.signature);
  if (recovered && service.referees.includes(recovered.signer)) return { ...unchecked, ...recovered };
  throw await badSignature(service, unchecked, "one of this oracle's referees");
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

async function badSignature(
  { deployment }: Service,
  { type, digest, signature }: Unchecked,
  expected: string,
): Promise<Problem> {
  const recovered = (await recoverSigner(digest, signature))?.signer ?? null;
  const domain = domainOf(deployment);
  const found = recovered
    ? `recovers to ${recovered}, which is not`
    : "recovers to no address (a key's has 64 or 65 bytes), and must be that of";
  const detail = `In the domain ${domain.name} version ${domain.version}, chain ${domain.chainId}, contract ${domain.verifyingContract}, the signature of this ${type} ${found} ${expected}.`;
  return new Problem("bad_signature", detail, { recovered, domain });
}
