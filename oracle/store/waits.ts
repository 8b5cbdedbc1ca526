// What is waiting for the database now. A request that runs out of time asks here, so that it blames the right part.
import { StoreError } from "./errors.ts";

/** A healthy database answers long before this. */
const SLOW_MS = 1_000;

type Awaited = "answer" | "lock";

export class Waits {
  readonly #all = new Set<{ awaited: Awaited; since: number }>();

  /** Returns the function that ends the wait. */
  begin(awaited: Awaited): () => void {
    const wait = { awaited, since: performance.now() };
    this.#all.add(wait);
    return () => void this.#all.delete(wait);
  }

  get holdUp(): StoreError | undefined {
    const slow = [...this.#all].filter(({ since }) => performance.now() - since > SLOW_MS);
    if (slow.length === 0) return undefined;
    const isLocked = slow.some(({ awaited }) => awaited === "lock");
    return new StoreError(new Error(isLocked ? "its write lock is taken" : "it is slow to answer"), { isLocked });
  }
}
