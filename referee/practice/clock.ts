// A clock that runs at the real pace, and can skip ahead.
import { type Clock, SYSTEM_CLOCK } from "island-escrow/table";

export interface SkippingClock extends Clock {
  /** A moment that has passed changes nothing. */
  skipTo(moment: number): void;
}

export function skippingClock(start = Date.now()): SkippingClock {
  let ahead = start - Date.now();
  const sleepers = new Set<AbortController>();
  const now = (): number => Date.now() + ahead;

  async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
    const dueAt = now() + ms;
    do {
      const skip = new AbortController();
      sleepers.add(skip);
      await SYSTEM_CLOCK.sleep(dueAt - now(), signal ? AbortSignal.any([skip.signal, signal]) : skip.signal).catch(
        () => {},
      );
      sleepers.delete(skip);
      signal?.throwIfAborted();
    } while (now() < dueAt);
  }

  function skipTo(moment: number): void {
    ahead += Math.max(moment - now(), 0);
    for (const sleeper of sleepers) sleeper.abort();
  }
  return { now, sleep, skipTo };
}
