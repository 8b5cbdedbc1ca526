// Taking a referee's announcement, and telling the public which games are on.
import type { Address, Hex } from "viem";
import { unknownGame, wrongReferee } from "../games/admission.ts";
import { termsOf } from "../games/facts.ts";
import { statusOf } from "../games/status.ts";
import type { Announcement } from "../protocol/announcement.ts";
import type { Board } from "../protocol/documents.ts";
import { Problem } from "../protocol/problems.ts";
import {
  findAnnouncedGames,
  readAnnouncements,
  saveAnnouncement,
  type SignedAnnouncement,
} from "../store/announcements.ts";
import { type Cursor, escrowState } from "../store/cursor.ts";
import { readFacts, readFactsOfAll } from "../store/facts.ts";
import type { Db } from "../store/store.ts";
import { requireReferee } from "./bad-signature.ts";
import type { Service } from "./context.ts";
import { withIndex } from "./freshness.ts";
import { readGameDocument, type Taken, WATCHED_MS } from "./games.ts";

/** The most games on the board. The newest are kept. */
export const BOARD_GAMES = 200;

/** It moves no money, so it does not wait for news of the chain. */
export async function takeAnnouncement(service: Service, message: Announcement, signature: Hex): Promise<Taken> {
  const signed = { message, ...(await requireReferee(service, { type: "Announcement", message }, signature)) };
  const isNew = await withIndex(service, "write", (db, cursor) => saveIfNew(db, cursor, signed));
  if (isNew) service.onMessage();
  return { repeat: !isNew, game: await readGameDocument(service, message.gameId) };
}

async function saveIfNew(db: Db, cursor: Cursor, signed: SignedAnnouncement): Promise<boolean> {
  const { gameId, revision } = signed.message;
  const terms = termsOf(await readFacts(db, gameId, escrowState(cursor)));
  if (!terms) throw unknownGame(gameId);
  if (terms.referee !== signed.signer) throw wrongReferee(gameId, terms.referee, signed.signer);

  const held = (await readAnnouncements(db, [gameId])).get(gameId);
  if (held?.digest === signed.digest) return false;
  const highest = held?.message.revision ?? 0;
  if (revision <= highest) {
    const detail = `Game ${gameId} has an Announcement of revision ${highest}, so a different one needs ${highest + 1} or more.`;
    throw new Problem("conflict", detail, { hint: "Read the game, and sign the announcement with a higher revision." });
  }
  await saveAnnouncement(db, signed);
  return true;
}

export interface BoardQuery {
  /** This game alone, even if it has ended. */
  gameId?: bigint | undefined;
  referee?: Address | undefined;
}

/** The announced games that are on, newest first. */
export function getBoard(service: Service, { gameId, referee }: BoardQuery): Promise<Board> {
  service.indexer.nudge(WATCHED_MS);
  return withIndex(service, "readAtLength", async (db, cursor) => {
    const escrow = escrowState(cursor);
    const candidates = gameId === undefined ? await findAnnouncedGames(db, escrow, referee) : [gameId];
    const gameIds = candidates.slice(-BOARD_GAMES).reverse();
    const announcements = await readAnnouncements(db, gameIds);
    const time = Math.floor(Date.now() / 1000);

    const games = (await readFactsOfAll(db, gameIds, escrow, { withDeposits: false })).flatMap((facts) => {
      const [terms, said] = [termsOf(facts), announcements.get(facts.gameId)?.message];
      if (!terms || !said || terms.referee !== (referee ?? terms.referee)) return [];
      const secondsLeft = said.deadline === 0 ? null : Math.max(said.deadline - time, 0);
      return { ...said, status: statusOf(facts), referee: terms.referee, buyIn: terms.buyIn, secondsLeft };
    });
    return { ...service.deployment, token: service.setup.token, time, games };
  });
}
