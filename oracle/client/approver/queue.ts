// All the games that wait for approval, each reviewed by itself, and the wait for what an approval brings.
import pMap from "p-map";
import type { Game } from "../../protocol/documents.ts";
import { explain } from "../../rpc/errors.ts";
import type { OracleClient } from "../oracle.ts";
import { confirmEnd, confirmPayout, type Pins, type Review, reviewProposal } from "./review.ts";

/** A review takes about ten calls, and providers limit their rate. */
const REVIEWS_AT_ONCE = 2;

/** A game that fails its review has a `failure`, and holds up no other. */
export type Waiting = { gameId: bigint } & ({ review: Review } | { failure: string });

/** The oldest first. */
export async function reviewQueue(oracle: OracleClient, pins: Pins): Promise<Waiting[]> {
  const games = new Map<bigint, Game>();
  for (let after: number | undefined; ;) {
    const page = await oracle.games({ status: "awaiting_approval", after, limit: 100 });
    for (const game of page.games.filter(({ proposal }) => !proposal?.rejection)) games.set(game.gameId, game);
    if (page.next === null || page.next >= (after ?? Infinity)) break;
    after = page.next;
  }

  const check = ([gameId, game]: [bigint, Game]): Promise<Waiting> =>
    reviewProposal(pins, gameId, game).then(
      (review) => ({ gameId, review }),
      (error: unknown) => ({ gameId, failure: explain(error) }),
    );
  return pMap([...games].reverse(), check, { concurrency: REVIEWS_AT_ONCE });
}

/** Resolves once the approver's own connection shows that the game has ended as reviewed. */
export async function awaitEnd(
  oracle: OracleClient,
  pins: Pins,
  review: Review,
): Promise<Game & { status: "settled" | "cancelled" }> {
  const status = review.outcome === "void" ? "cancelled" : "settled";
  const ended = await oracle.waitFor(review.gameId, status);
  await confirmEnd(pins, review.gameId, status);
  if (status === "settled") await confirmPayout(pins, ended, review);
  return { ...ended, status };
}
