// What a webhook can tell: a change of status, or an alert.
import type { Address } from "viem";
import { type GameFacts, resultOf } from "../games/facts.ts";
import { statusOf } from "../games/status.ts";
import { problemOf } from "../games/work.ts";
import { isFinished } from "../protocol/documents.ts";

const HOUR_MS = 3_600_000;
export const DAY_SECONDS = 86_400;

/** Something that a person should act on. It is sent once for each code, cause and game. */
export interface Alert {
  /** What kind of thing happened, such as `low_gas`. */
  code: string;
  /** Which occurrence this is, such as a nonce or a date. */
  cause: string;
  /** One sentence. It leaves the machine, so it holds no key and no RPC URL. */
  text: string;
  gameId?: bigint;
}

/** An alert, or a change of status, whose `code` is the new status. */
export interface Notice extends Alert {
  kind: "status" | "alert";
  /** That of its game. */
  referee?: Address | undefined;
}

/** The alerts that hold at `now`, in milliseconds. */
export function alertsAbout(facts: GameFacts, now: number): Alert[] {
  const { gameId, chain, escrow } = facts;
  const status = statusOf(facts);
  const alerts: Alert[] = [];
  const raise = (code: string, cause: string, text: string): void => {
    alerts.push({ code, cause, gameId, text: `Game ${gameId} ${text}` });
  };

  const result = facts.messages.find(({ digest }) => digest === resultOf(facts)?.digest);
  if (status === "awaiting_approval" && result && now - result.receivedAt >= HOUR_MS)
    raise("approval_waiting", result.digest, "has waited over an hour for approval.");

  if (chain && !isFinished(status) && chain.deadline - escrow.timestamp <= DAY_SECONDS)
    raise(
      "deadline_near",
      String(chain.deadline),
      "expires within 24 hours. Unless it is settled, everyone is refunded.",
    );

  const problem = problemOf(facts);
  if (problem) raise("problem", `${problem.cause}:${problem.code}`, `is held up: ${problem.detail}`);
  return alerts;
}
