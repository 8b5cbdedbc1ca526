// Requests to the referee. Each is safe to repeat, so a lost connection or a restart is waited out.
import { setTimeout as sleep } from "node:timers/promises";

/** The referee writes its own address at the top of the file that it serves. */
declare const REFEREE_URL: string;

const REQUEST_MS = 40_000;
/** Longer than any outage after which a game goes on. */
const PATIENCE_MS = 13 * 3_600_000;
const RULES_MS = 5_000;
const RETRY_SECONDS = 2;

interface Refusal {
  code: string;
  message: string;
  next: string;
  retryAfterSeconds: number | null;
}

export class Refused extends Error {
  readonly code: string;

  constructor({ code, message, next }: Refusal) {
    super(`${message} ${next}`);
    this.code = code;
  }
}

export async function ask<Answer>(path: string, token?: string, body?: object): Promise<Answer> {
  const request = {
    headers: token ? { authorization: `Bearer ${token}` } : undefined,
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  };
  const giveUpAt = Date.now() + PATIENCE_MS;
  for (let tries = 1; Date.now() < giveUpAt; tries++) {
    const answer = await fetch(REFEREE_URL + path, { ...request, signal: AbortSignal.timeout(REQUEST_MS) })
      .then((response) => response.json() as Promise<Answer & { error?: Refusal; next?: string }>)
      .catch(() => undefined);
    // A proxy's own error can be JSON too, but has no `next`.
    if (answer?.next) return answer;
    if (answer?.error?.retryAfterSeconds === null) throw new Refused(answer.error);
    if (tries === 1) console.error(`${answer?.error?.message ?? "The referee does not answer."} Trying again ...`);
    await sleep((answer?.error?.retryAfterSeconds ?? RETRY_SECONDS) * 1000);
  }
  throw new Error("The referee has not answered for 13 hours.");
}

/** A model plays worse without them, but a seat must not be lost for that. */
export const readRules = (): Promise<string> =>
  fetch(`${REFEREE_URL}/rules.txt`, { signal: AbortSignal.timeout(RULES_MS) })
    .then((response) => (response.ok ? response.text() : ""))
    .catch(() => "");
