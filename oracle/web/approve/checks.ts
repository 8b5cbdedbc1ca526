// What the approver's pages check before they show a result, and before they let a signature go.
import type { Hex } from "viem";
import {
  confirmEnd,
  confirmPayout,
  type Pins,
  type Preview,
  previewProposal,
  type Review,
  reviewProposal,
} from "../../client/approver/review.ts";
import { latestOf, refuseEarlier, type Revision } from "../../client/approver/revisions.ts";
import { checkSignatures, signingRequest } from "../../client/approver/signing-request.ts";
import { createOracleClient } from "../../client/oracle.ts";
import type { Game } from "../../protocol/documents.ts";
import type { Typed } from "../../protocol/messages.ts";
import { typedData } from "../../protocol/typed-data.ts";
import type { Site } from "../site.ts";
import type { Connection } from "../wallet/connection.ts";
import type { Errand } from "../wallet/prompt.tsx";
import { signerOf } from "../wallet/sign.ts";

const pinsOf = (site: Site, { chain }: Connection): Pins => ({ ...site, client: chain.client });

/** The highest revision of each game's result that this page has been shown. */
const seen = new Map<bigint, Revision>();

/** What has been turned down: results by their hash, and whole games by their id. An oracle cannot take that back. */
const refused = new Set<Hex | bigint>();

export function isRejected({ proposal, status }: Game): boolean {
  if (proposal && status === "rejected") refused.add(proposal.resultHash);
  return proposal !== null && refused.has(proposal.resultHash);
}

/** The approver compares the hash once. An oracle must not be able to put an earlier Result under the button after that. */
export async function previewLatest(site: Site, gameId: bigint, game: Game): Promise<Preview> {
  // An honest answer can be overtaken by a later one, so it is held only to what was seen before its check began.
  const seenBefore = seen.get(gameId);
  const preview = await previewProposal(site, gameId, game);
  refuseEarlier(seenBefore, preview);
  seen.set(gameId, latestOf(seen.get(gameId), preview));
  return preview;
}

export async function reviewLatest(site: Site, connection: Connection, gameId: bigint, game: Game): Promise<Review> {
  await previewLatest(site, gameId, game);
  return reviewProposal(pinsOf(site, connection), gameId, game);
}

/** Resolves once the wallet's own node shows that the game has ended as the oracle says. */
export async function confirmEnding(site: Site, connection: Connection, gameId: bigint, game: Game): Promise<true> {
  const pins = pinsOf(site, connection);
  await confirmEnd(pins, gameId, game.status as "settled" | "cancelled" | "expired");
  if (game.status === "settled" && game.proposal)
    await confirmPayout(pins, game, await previewProposal(site, gameId, game));
  return true;
}

/** Has the approver sign, and gives the signature to the oracle. `lastCheck` runs between the two. */
export async function signAndSend(
  site: Site,
  connection: Connection,
  errand: Errand,
  typed: Typed,
  lastCheck?: () => Promise<void>,
): Promise<void> {
  const pins = pinsOf(site, connection);
  const request = await signingRequest(pins, connection.account, typed);
  const given = await signerOf(connection, errand).signTypedData(typedData(site, typed));
  const signature = await checkSignatures(pins, request, [given]);
  await lastCheck?.();
  errand.signal.throwIfAborted();
  if (typed.type === "Rejection") refused.add(typed.message.resultHash);
  if (typed.type === "Void") refused.add(typed.message.gameId);
  await createOracleClient(site.patiently).submit(typed, signature);
}

/**
 * A prompt can stay open while a game moves on, and the contract honours any approval that leaves the page. So the game
 * is read again before the prompt and after it. `despiteRejection` says that the approver has seen one, and goes ahead.
 */
export async function approve(
  site: Site,
  connection: Connection,
  errand: Errand,
  review: Review,
  despiteRejection = false,
): Promise<void> {
  const { gameId, resultHash } = review;
  const stop = (why: string): Error => new Error(`${why} No approval was sent.`);
  async function requireCurrent(): Promise<void> {
    const game = await createOracleClient(site.patiently).game(gameId);
    if (refused.has(gameId)) throw stop(`You have called game ${gameId} off.`);
    if (game.status !== "awaiting_approval" && game.status !== "rejected")
      throw stop(`Game ${gameId} is ${game.status} now.`);
    if ((await previewLatest(site, gameId, game)).resultHash !== resultHash)
      throw stop(`The referee has just changed the result of game ${gameId}.`);
    if (isRejected(game) && !despiteRejection) throw stop(`The result of game ${gameId} has been rejected.`);
  }
  await requireCurrent();
  await signAndSend(site, connection, errand, review.approval, requireCurrent);
}
