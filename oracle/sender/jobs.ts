// Work that runs side by side, with one run of each job at a time. So a slow signer holds up no look at the chain, and
// a slow look no settlement.
import type { Clock } from "../protocol/time.ts";

/** After a run that throws, the pause doubles up to this. */
const LONGEST_PAUSE_MS = 2_000;

interface Options {
  clock: Clock;
  /** The pause after a job's first failure. */
  firstPauseMs: number;
  /** Cuts every pause short. */
  signal: AbortSignal;
  onError: (error: unknown) => void;
  onEnd: () => void;
}

export class Jobs<Name> {
  readonly #options: Options;
  readonly #running = new Map<Name | symbol, Promise<void>>();
  readonly #failures = new Map<Name, number>();

  constructor(options: Options) {
    this.#options = options;
  }

  get busy(): ReadonlySet<Name | symbol> {
    return new Set(this.#running.keys());
  }

  /** Does nothing while the job is busy. `work` returns how long it stays so after its end. */
  start(name: Name, work: () => Promise<number>): void {
    if (!this.#running.has(name)) this.#track(name, this.#runAndRest(name, work));
  }

  /** For work of which any number may run at once. */
  add(work: Promise<void>): void {
    this.#track(Symbol(), work.catch(this.#options.onError));
  }

  async finish(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running.values());
  }

  #track(key: Name | symbol, running: Promise<void>): void {
    const end = (): void => {
      this.#running.delete(key);
      this.#options.onEnd();
    };
    this.#running.set(key, running.finally(end));
  }

  async #runAndRest(name: Name, work: () => Promise<number>): Promise<void> {
    const { clock, firstPauseMs, signal, onError } = this.#options;
    let restMs: number;
    try {
      restMs = await work();
      this.#failures.delete(name);
    } catch (error) {
      onError(error);
      const failures = this.#failures.get(name) ?? 0;
      this.#failures.set(name, failures + 1);
      restMs = Math.min(firstPauseMs * 2 ** failures, LONGEST_PAUSE_MS);
    }
    if (restMs > 0) await clock.sleep(restMs, signal).catch(() => {});
  }
}
