// The way back for money that was sent by mistake: anyone asks for it, the approver signs, and the sender sends it.
import type { Hex } from "viem";
import { checkSignature } from "../escrow/contract.ts";
import { formatStray, readStrays } from "../escrow/stray.ts";
import { returnCall } from "../games/work.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import { Problem } from "../protocol/problems.ts";
import {
  isSameReturn,
  isSameTransfer,
  type Return,
  type ReturnDocument,
  SMALLEST_RETURN,
} from "../protocol/returns.ts";
import { unwrapSignature } from "../protocol/signatures.ts";
import { digestOf } from "../protocol/typed-data.ts";
import { insertRequests, readRequestsOf, readUnreturned, saveApproval } from "../store/returns.ts";
import { badSignature } from "./bad-signature.ts";
import type { Service } from "./context.ts";
import { catchUp, withIndex } from "./freshness.ts";
import { WATCHED_MS } from "./games.ts";
import { requireOperator } from "./store-messages.ts";

/** The most returns that the approver's queue shows at a time. */
export const QUEUED_RETURNS = 20;

/** All the requests of one transaction. */
export interface Requested {
  repeat: boolean;
  returns: ReturnDocument[];
}

const straysOf = ({ deployment, chain }: Service, hash: Hex): Promise<Return[]> =>
  readStrays({ ...deployment, client: chain.client }, hash);

function requireKey({ key }: Service): void {
  if (!key) throw new Problem("read_only", "This oracle has no operator key, so it cannot send a return.");
}

/** The queue, or with a hash all that was asked for of that transaction. */
export function listReturns(service: Service, transferHash?: Hex): Promise<ReturnDocument[]> {
  service.indexer.nudge(WATCHED_MS);
  return withIndex(service, "read", (db, { approver }) =>
    transferHash ? readRequestsOf(db, transferHash, approver) : readUnreturned(db, approver, QUEUED_RETURNS),
  );
}

/** It needs no signature, since the money can go only to where it came from. */
export async function requestReturn(service: Service, hash: Hex): Promise<Requested> {
  requireKey(service);
  const strays = (await straysOf(service, hash)).filter(({ amount }) => amount >= SMALLEST_RETURN);
  if (strays.length === 0)
    throw new Problem("too_small", `No transfer of ${hash} reaches ${formatUsdc(SMALLEST_RETURN)}.`);

  const { added, returns } = await withIndex(service, "write", async (db, cursor) => {
    requireOperator(service, cursor);
    const known = await readRequestsOf(db, hash, cursor.approver);
    const added = strays.filter((stray) => !known.some((request) => isSameTransfer(request, stray)));
    await insertRequests(db, added);
    return { added, returns: await readRequestsOf(db, hash, cursor.approver) };
  });

  if (added[0]) {
    service.log.info({ transferHash: hash }, "accepted a request for a return");
    const text = `A return of ${formatStray(added[0])} waits for approval.`;
    // Strangers cause this alert, so it is sent at most once an hour.
    await service.alert({ code: "return_waiting", cause: new Date().toISOString().slice(0, 13), text });
  }
  return { repeat: added.length === 0, returns };
}

/**
 * The approver's signature alone must not move money, so the transfer is checked here too. It need not be in the
 * queue: the approver may return one that is too small for that.
 */
export async function approveReturn(service: Service, message: Return, posted: Hex): Promise<Requested> {
  const { chain, deployment } = service;
  const { transferHash, transferIndex } = message;
  requireKey(service);
  await catchUp(service, Date.now());
  const signer = await withIndex(service, "read", (_, { approver }) => Promise.resolve(approver));
  const digest = digestOf(deployment, { type: "Return", message });
  const escrow = { client: chain.client, address: deployment.escrow };
  const signature = await checkSignature(escrow, signer, digest, unwrapSignature(posted));
  if (!signature)
    throw await badSignature(service, { type: "Return", digest, signature: posted }, `the approver ${signer}`);

  if (!(await straysOf(service, transferHash)).some((stray) => isSameReturn(stray, message))) {
    const detail = `Log ${transferIndex} of ${transferHash} is no plain transfer of that token and amount from ${message.wallet}.`;
    throw new Problem("no_transfer", detail);
  }

  const requested = await withIndex(service, "write", async (db, cursor) => {
    requireOperator(service, cursor);
    const before = await readRequestsOf(db, transferHash, cursor.approver);
    const repeat = before.some((request) => isSameTransfer(request, message) && request.status !== "awaiting_approval");
    await saveApproval(db, message, signer, signature);
    return { repeat, returns: await readRequestsOf(db, transferHash, cursor.approver) };
  });
  if (!requested.repeat) service.log.info({ transferHash, signer, digest }, "accepted the approval of a return");
  service.onAsked(returnCall({ message, signature }));
  return requested;
}
