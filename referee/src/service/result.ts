// Sends a finished game's result to the oracle, where it waits for a person's approval.
import { packBallots } from "island-escrow";
import type { Table } from "island-escrow/table";
import { countedBallots, countOf } from "../game/stages.ts";
import type { Game } from "../game/state.ts";
import { MINUTE_MS } from "../game/time.ts";
import { keysOf, transcriptHashOf, transcriptUrlOf } from "../game/transcript.ts";
import type { Context } from "./context.ts";

/** Where the oracle has not taken the result within a minute, this gives up, and is to be called again. */
export async function sendResult(context: Context, table: Table): Promise<void> {
  const { store, clock, signal, log } = context;
  const game = store.game(table.gameId) as Game;
  const url = transcriptUrlOf(context.publicUrl(), game);
  await table.announce({ deadline: 0, deadlineLabel: "" });

  const sending = table.result({
    winners: countOf(game).winners,
    ballots: packBallots({ keys: keysOf(game), ballots: countedBallots(game) }),
    transcriptHash: transcriptHashOf(game),
    // A result takes only an https: address.
    transcriptUri: url.startsWith("https:") ? url : "",
  });
  const resultHash = await Promise.race([sending, clock.sleep(MINUTE_MS, signal)]);
  if (!resultHash) return;

  await store.update(game.id, (draft) => {
    draft.resultHash = resultHash;
    return [];
  });
  log.info({ game: String(game.id), resultHash }, "a result waits for the approver");
}
