import { setTimeout as sleep } from "node:timers/promises";

export { sleep };

/** Polls until `probe` gives something truthy, and returns that. The time limit only ends a test that would hang. */
export async function until(probe, what = String(probe), timeoutMs = 60_000) {
  const startedAt = Date.now();
  for (;;) {
    const askedAt = performance.now();
    const value = await probe();
    if (value) return value;
    if (Date.now() - startedAt > timeoutMs)
      throw new Error(`Gave up waiting for: ${typeof what === "function" ? what() : what}`);
    // A probe that is slow is costly, or the machine is busy. Either way, asking less often gets the answer sooner.
    const byCost = Math.min(20 + 5 * (performance.now() - askedAt), 120);
    // What has taken long waits for a timer, and will take longer.
    const byAge = Math.min((Date.now() - startedAt) / 6, 250);
    await sleep(Math.max(byCost, byAge));
  }
}
