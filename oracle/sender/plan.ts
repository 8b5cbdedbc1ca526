// What the sender does next. Every decision is in this function and its two halves, with no I/O and no clock.
// A signed call is always seen through: one that has come to revert is left to fail, which frees its nonce.
import { type FollowAction, nextLookAt, planFollowing } from "./plan-following.ts";
import { nextCountAt, planStarting, type StartAction } from "./plan-starting.ts";
import type { Situation } from "./situation.ts";

/** With nothing to wake it, the sender still plans this often, for work that another replica took in and left. */
export const IDLE_MS = 1_000;

export type Action = StartAction | FollowAction;

export interface Plan {
  /** They may run side by side. */
  actions: Action[];
  /** When to plan again, if nothing happens sooner. */
  waitMs: number;
}

export function plan(situation: Situation): Plan {
  const waitsMs = [nextLookAt(situation), nextCountAt(situation)].map((at) => at - situation.now);
  return {
    actions: [...planStarting(situation), ...planFollowing(situation)],
    waitMs: Math.min(...waitsMs.filter((ms) => ms > 0), IDLE_MS),
  };
}
