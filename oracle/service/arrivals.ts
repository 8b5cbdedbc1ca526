// When requests arrive. One pass of the index serves all that arrived before it began, so in a burst it pays to begin
// a moment later. The state here is the process's, as the event loop is.
import { setImmediate, setTimeout } from "node:timers/promises";
import { takeTurn } from "./turns.ts";

/** Requests that come closer together than this are a burst. */
const GAP_MS = 2;
/** A stream of requests that never pauses is waited for this long. */
const LONGEST_WAIT_MS = 60;

let lastArrivalAt = 0;

/** Notes that a request is here, whole. Returns the moment, by `performance.now()`. */
export const noteArrival = (): number => (lastArrivalAt = performance.now());

/** Resolves at the end of the burst. */
export async function awaitLull(arrivedAt: number): Promise<void> {
  let seen: number;
  do {
    seen = lastArrivalAt;
    // Checking a signature takes as long as the gap, so a lone message waits for no timer.
    const restMs = seen + GAP_MS - performance.now();
    if (restMs > 0) await setTimeout(restMs);
    // After a busy turn of the event loop, timers come before the sockets are read.
    await setImmediate();
  } while (lastArrivalAt > seen && performance.now() - arrivedAt < LONGEST_WAIT_MS);
}

/** The first request of a burst is checked before the last has arrived. Those then stand in line for the thread. */
export async function awaitRestOfBurst(): Promise<void> {
  await awaitLull(performance.now());
  await takeTurn();
}
