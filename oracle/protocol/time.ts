/** Waits `ms`, or rejects as soon as `signal` aborts. Unlike Node's own, it also runs in a browser. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal?.reason as Error);
    };
    const timer = setTimeout(
      () => {
        signal?.removeEventListener("abort", abort);
        resolve();
      },
      Math.max(ms, 0),
    );
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** The time, for code that a test must be able to hurry. */
export interface Clock {
  /** In Unix milliseconds. */
  now(): number;
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export const SYSTEM_CLOCK: Clock = { now: () => Date.now(), sleep };
