// Behind one URL are many nodes. One that lags answers with nothing rather than with an error.
import { withRetry } from "viem";
import { chainErrorOf } from "./errors.ts";

/** A node that is further behind than this has stopped. */
export const LONGEST_LAG_MS = 10_000;
const LAG_PAUSE_MS = 200;

export interface Patience {
  tries: number;
  /** How long to wait once `misses` answers have been empty. Without it, the next try follows at once. */
  pauseMs?: (misses: number) => number;
  /** Runs after an empty answer, where another try will follow. */
  beforeRetry?: () => void;
}

class EmptyAnswer extends Error {}

/** The first answer that is not null, undefined or false. Undefined if the tries run out. An error is not retried. */
export async function askUntilFound<Answer>(
  ask: () => Promise<Answer | null | undefined | false>,
  { tries, pauseMs, beforeRetry }: Patience,
): Promise<Answer | undefined> {
  async function askOnce(): Promise<Answer> {
    const answer = await ask();
    if (answer === null || answer === undefined || answer === false) throw new EmptyAnswer();
    return answer;
  }

  try {
    return await withRetry(askOnce, {
      retryCount: tries - 1,
      delay: ({ count }) => pauseMs?.(count + 1) ?? 0,
      shouldRetry({ error }) {
        if (!(error instanceof EmptyAnswer)) return false;
        beforeRetry?.();
        return true;
      },
    });
  } catch (error) {
    if (error instanceof EmptyAnswer) return undefined;
    throw error;
  }
}

/** Asks again while the failure is that a node is behind, for as long as one can be. */
export function outlastLag<Answer>(ask: () => Promise<Answer>): Promise<Answer> {
  const giveUpAt = Date.now() + LONGEST_LAG_MS;
  let askedAt = 0;
  function askOnce(): Promise<Answer> {
    askedAt = Date.now();
    return ask();
  }
  return withRetry(askOnce, {
    retryCount: Infinity,
    delay: LAG_PAUSE_MS,
    shouldRetry: ({ error }) => chainErrorOf(error)?.fault === "behind" && askedAt < giveUpAt,
  });
}
