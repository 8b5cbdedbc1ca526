// A clock for the oracle that runs as the real one does, and can also jump ahead.
import { sleep } from "./wait.ts";

export function newClock() {
  const sleepers = new Set();
  let ahead = 0;

  const clock = {
    now: () => Date.now() + ahead,

    sleep: (ms, signal) =>
      new Promise((resolve, reject) => {
        signal?.throwIfAborted();
        const dueAt = clock.now() + ms;
        let timer;
        const arm = () => {
          clearTimeout(timer);
          timer = setTimeout(end, dueAt - clock.now() > 0 ? dueAt - clock.now() : 0);
        };
        const end = () => {
          clearTimeout(timer);
          sleepers.delete(arm);
          signal?.removeEventListener("abort", end);
          if (signal?.aborted) reject(signal.reason);
          else resolve();
        };
        signal?.addEventListener("abort", end);
        sleepers.add(arm);
        arm();
      }),

    jump(ms) {
      ahead += ms;
      for (const arm of sleepers) arm();
    },

    /** Lets `ms` pass in small jumps, so that what happens every few seconds still happens each time. */
    async pass(ms) {
      const end = clock.now() + ms;
      while (clock.now() < end) {
        clock.jump(500);
        await sleep(25);
      }
    },
  };
  return clock;
}
