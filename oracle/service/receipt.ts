import { messagesOf } from "../games/facts.ts";
import type { GameMessages, Receipt } from "../protocol/receipt.ts";
import { escrowState } from "../store/cursor.ts";
import { readFactsOfAll } from "../store/facts.ts";
import { readReceipt } from "../store/receipts.ts";
import type { Service } from "./context.ts";
import { withIndex } from "./freshness.ts";
import { BALLOTS_IN_A_PAGE, GAMES_IN_A_STEP, WATCHED_MS } from "./games.ts";

export function getReceipt(service: Service, gameId: bigint): Promise<Receipt> {
  service.indexer.nudge(WATCHED_MS);
  const subject = { ...service.deployment, token: service.setup.token, gameId };
  return withIndex(service, "read", (db, cursor) => readReceipt(db, cursor, subject));
}

/** The messages that each game's receipt would hold. The list ends early once it is large. */
export function listMessages(service: Service, gameIds: bigint[]): Promise<GameMessages[]> {
  return withIndex(service, "readAtLength", async (db, cursor) => {
    const games: GameMessages[] = [];
    let ballots = 0;
    while (games.length < gameIds.length) {
      const step = gameIds.slice(games.length, games.length + GAMES_IN_A_STEP);
      for (const facts of await readFactsOfAll(db, step, escrowState(cursor), { withDeposits: false })) {
        games.push({ gameId: facts.gameId, messages: facts.messages });
        for (const { message } of messagesOf(facts, "Result")) ballots += message.ballots.length;
        if (ballots >= BALLOTS_IN_A_PAGE) return games;
      }
    }
    return games;
  });
}
