// Work that runs side by side, with one run of each job at a time. So a slow signer holds up no look at the chain, and
// a slow look no settlement.
import { explain } from "../rpc/errors.ts";
import type { SenderContext } from "./context.ts";

/** After a run that throws, the pause doubles from a block up to this. */
const LONGEST_PAUSE_MS = 2_000;

/** How often the log repeats one reason for a hold-up. */
const REMIND_MS = 60_000;

export class Jobs<Name> {
  readonly #context: SenderContext;
  readonly #signal: AbortSignal;
  readonly #onEnd: () => void;
  readonly #running = new Set<Promise<void>>();
  readonly #busy = new Set<Name>();
  readonly #failures = new Map<Name, number>();
  #complaint: { reason: string; at: number } | undefined;

  /** `signal` cuts every pause short. */
  constructor(context: SenderContext, signal: AbortSignal, onEnd: () => void) {
    this.#context = context;
    this.#signal = signal;
    this.#onEnd = onEnd;
  }

  /** As of now. */
  get busy(): ReadonlySet<Name> {
    return new Set(this.#busy);
  }

  /** Does nothing while the job is busy. `work` returns how long it stays so after its end. */
  start(name: Name, work: () => Promise<number>): void {
    if (this.#busy.has(name)) return;
    this.#busy.add(name);
    this.add(this.#runAndRest(name, work).finally(() => this.#busy.delete(name)));
  }

  /** For work of which any number may run at once. */
  add(work: Promise<void>): void {
    const running = work
      .catch((error: unknown) => this.complain(error))
      .finally(() => {
        this.#running.delete(running);
        this.#onEnd();
      });
    this.#running.add(running);
  }

  async finish(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }

  complain(error: unknown): void {
    const { clock, log } = this.#context;
    const reason = explain(error);
    const isRepeat = reason === this.#complaint?.reason && clock.now() - this.#complaint.at < REMIND_MS;
    if (isRepeat || this.#signal.aborted) return;
    this.#complaint = { reason, at: clock.now() };
    log.warn({ reason }, "the sender is held up");
  }

  async #runAndRest(name: Name, work: () => Promise<number>): Promise<void> {
    const { chain, clock } = this.#context;
    let restMs: number;
    try {
      restMs = await work();
      this.#failures.delete(name);
    } catch (error) {
      this.complain(error);
      const failures = this.#failures.get(name) ?? 0;
      this.#failures.set(name, failures + 1);
      restMs = Math.min(chain.network.blockMs * 2 ** failures, LONGEST_PAUSE_MS);
    }
    if (restMs > 0) await clock.sleep(restMs, this.#signal).catch(() => {});
  }
}
