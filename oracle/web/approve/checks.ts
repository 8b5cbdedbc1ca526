// The approver's checks and decisions, as the library makes them, with the page's wallet and the browser's memory.
import type { Desk } from "../../client/approver/decide.ts";
import { createMemory, type Memory } from "../../client/approver/memory.ts";
import {
  confirmEnd,
  confirmPayout,
  type Pins,
  type Preview,
  previewProposal,
  type Review,
  reviewProposal,
} from "../../client/approver/review.ts";
import { checkSignatures, signingRequest } from "../../client/approver/signing-request.ts";
import { createOracleClient } from "../../client/oracle.ts";
import type { Game, Warning } from "../../protocol/documents.ts";
import { typedData } from "../../protocol/typed-data.ts";
import { keptBy } from "../hooks/kept.ts";
import type { Site } from "../site.ts";
import { chainOf } from "../wallet/chain.ts";
import type { Connection } from "../wallet/connection.ts";
import type { Errand } from "../wallet/prompt.tsx";
import { signerOf } from "../wallet/sign.ts";
import { ruleSetsOf } from "./rule-sets.ts";

const pinsOf = (site: Site, connection: Connection): Pins => ({ ...site, client: chainOf(connection).client });

let memory: Memory | undefined;

/** Objections are kept in the browser, so that the queue knows of one that a game's page could not send. */
export const memoryOf = (site: Site): Memory => (memory ??= createMemory(keptBy(site)));

/** For a list of games, which has checked none of them. */
export const warningsOn = (site: Site, game: Game): Warning[] => [
  ...(game.proposal?.warnings ?? []),
  ...memoryOf(site).objectionsTo(game),
];

/** The approver compares the hash once. An oracle must not be able to put an earlier Result under the button after that. */
export const previewLatest = (site: Site, gameId: bigint, game: Game): Promise<Preview> =>
  memoryOf(site).hold(gameId, async () => previewProposal({ ...site, ruleSets: await ruleSetsOf(site) }, gameId, game));

/** It lacks the objections, which can change while it is on the screen. `withObjections` adds them. */
export const reviewLatest = (
  site: Site,
  connection: Connection,
  gameId: bigint,
  game: Game,
  transcript?: Uint8Array,
): Promise<Review> =>
  memoryOf(site).hold(gameId, async () => {
    const pins = { ...pinsOf(site, connection), ruleSets: await ruleSetsOf(site), transcripts: () => transcript };
    return reviewProposal(pins, gameId, game);
  });

/** Resolves once the wallet's own node shows that the game has ended as the oracle says. */
export async function confirmEnding(site: Site, connection: Connection, gameId: bigint, game: Game): Promise<true> {
  const pins = pinsOf(site, connection);
  await confirmEnd(pins, gameId, game.status as "settled" | "cancelled" | "expired");
  if (game.status === "settled" && game.proposal)
    await confirmPayout(pins, game, await previewProposal(site, gameId, game));
  return true;
}

/** `confirm` throws if something on the page has come to speak against the decision. */
export function deskOf(site: Site, connection: Connection, errand: Errand, confirm?: () => void): Desk {
  const pins = pinsOf(site, connection);
  return {
    oracle: createOracleClient(site.patiently),
    memory: memoryOf(site),
    async sign(typed) {
      const request = await signingRequest(pins, connection.account, typed);
      const given = await signerOf(connection, errand).signTypedData(typedData(site, typed));
      return checkSignatures(pins, request, [given]);
    },
    confirm() {
      errand.signal.throwIfAborted();
      confirm?.();
    },
  };
}
