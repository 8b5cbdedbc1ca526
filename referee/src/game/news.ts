// What has been decided in a game, in the words that everyone may read.
import { paymentNews } from "./payment.ts";
import { conclusionOf, pastStages, summaryOf } from "./stages.ts";
import type { Game } from "./state.ts";

/** A sentence for each thing. */
export function newsOf(game: Game): string[] {
  const { phase, reason, callOff, payment } = game;
  const news = pastStages(game).map((stage) => summaryOf(game, stage));
  if (phase === "over" || phase === "paid") {
    news.push(callOff === null ? conclusionOf(game) : `Called off. ${callOff}`);
    if (callOff === null && game.transcript === null) news.push("Its transcript was lost in a restore from a backup.");
  }
  if (phase === "over" && !game.terms.isPractice)
    news.push(reason === null ? "It waits for the approver." : `The approver objects: ${reason}`);
  if (phase === "cancelled") news.push(`Cancelled: ${reason}`);
  return payment ? [...news, ...paymentNews(game, payment)] : news;
}
