// A table's deadlines stand still while its referee cannot be reached, and come back with a clock that is set back.
import { isFilling, type State } from "./state.ts";
import type { Terms } from "./terms.ts";

/** `downtimeMs` is the referee's total so far. Only what is new in it moves a deadline. */
export function catchUp(state: State, { openMs, joinWindowMs }: Terms, downtimeMs: number, now: number): void {
  if (!isFilling(state)) return;
  const lostMs = Math.max(downtimeMs - state.downtimeMs, 0);
  state.downtimeMs += lostMs;

  // No wait gets longer than it was at its start.
  const isWindowOpen = state.entrants.some(({ stage }) => stage === "seated");
  const longestMs = Math.min(openMs, isWindowOpen ? (joinWindowMs ?? Infinity) : Infinity);
  if (state.entrants.length > 0) state.closesAt += lostMs;
  state.closesAt = Math.min(state.closesAt, now + longestMs);

  for (const entrant of state.entrants) {
    entrant.claimedAt = Math.min(entrant.claimedAt, now);
    if (entrant.pingedAt !== null) entrant.pingedAt = Math.min(entrant.pingedAt + lostMs, now);
  }
  if (state.hostsCalledAt !== null) state.hostsCalledAt = Math.min(state.hostsCalledAt, now);
}
