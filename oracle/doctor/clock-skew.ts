export const LARGEST_SKEW_MS = 2_000;

/** One request to a provider, in Unix milliseconds. */
export interface Exchange {
  /** By this machine's clock. */
  askedAt: number;
  answeredAt: number;
  /** The time on the provider's reply, which is rounded down to a second. */
  providerTime?: number;
  /** The timestamp of its latest block. */
  headTime?: number;
}

/** How many milliseconds this machine's clock is surely ahead, or below 0 behind. A skew that does no harm is 0. */
export function clockSkew({ askedAt, answeredAt, providerTime, headTime }: Exchange): number {
  // The true time of the reply lies between these two. A block bounds it on one side only, since a head may be old.
  const earliest = providerTime ?? headTime ?? -Infinity;
  const latest = providerTime === undefined ? Infinity : providerTime + 1_000;
  // Only what the request's own duration cannot explain.
  const ahead = askedAt - latest;
  const behind = earliest - answeredAt;
  if (ahead > LARGEST_SKEW_MS) return ahead;
  if (behind > LARGEST_SKEW_MS) return -behind;
  return 0;
}
