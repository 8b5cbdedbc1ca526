// What makes the practice clock fast: it skips each wait in which nothing can happen.
import { awaitedIn } from "../src/game/stages.ts";
import type { Store } from "../src/store/store.ts";

/** When the next step of any game is due, or Infinity where none is in play. */
export function nextStepAt(store: Store): number {
  const playing = store.live().filter(({ phase }) => phase === "playing");
  return Math.min(...playing.map(({ dueAt }) => dueAt));
}

/** Every letter has gone out, and every player has replied to theirs. */
export const isIdle = (store: Store): boolean =>
  store.outbox.nextDueAt() === Infinity && store.live().every((game) => awaitedIn(game).length === 0);
