// What all the services have in common: a submission becomes a job, which is asked after until it ends.
import type { Address, Hex } from "viem";
import type { z } from "zod";
import { type Check, check, failed } from "../../audit/check.ts";
import { SYSTEM_CLOCK } from "../../protocol/time.ts";
import { redact } from "../../rpc/errors.ts";

export interface Submission {
  chainId: number;
  escrow: Address;
  /** solc's standard JSON input. */
  input: object;
  compiler: string;
  /** As `source:contract`. */
  contract: string;
  /** Without it, Sourcify and Blockscout look for the deployment themselves. Etherscan needs it. */
  creation?: { transactionHash: Hex; constructorArguments: Hex };
}

/** How a step ended. After `waiting`, the next step asks after `job` or, without one, submits again. */
export type Step = { verified: string } | { refused: string } | { waiting: string; job?: string | undefined };

export interface Verifier {
  name: string;
  /** It may hold an API key. */
  url: string;
  submit(): Promise<Step>;
  poll(job: string): Promise<Step>;
}

const REQUEST_TIMEOUT_MS = 30_000;
const FIRST_PAUSE_MS = 400;
const LONGEST_PAUSE_MS = 5_000;
const OUTAGES_IN_A_ROW = 4;

/** No answer about the contract. The same request may do better later. */
class Unanswered extends Error {
  /** Set where the service is well, and only asks for patience. */
  readonly retryAfterMs: number | undefined;

  constructor(message: string, retryAfterMs?: number) {
    super(message);
    this.retryAfterMs = retryAfterMs;
  }
}

/** One request. The services put their refusals in the body, so `schema` reads it under any status below 500. */
export async function ask<Schema extends z.ZodType>(
  url: URL,
  schema: Schema,
  init?: RequestInit,
): Promise<z.output<Schema>> {
  const response = await fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) }).catch(
    ({ name, cause }: Error & { cause?: NodeJS.ErrnoException }) => {
      throw new Unanswered(`It gives no answer (${cause?.code ?? name}).`);
    },
  );
  const { status, headers } = response;
  const body = schema.safeParse(await response.json().catch(() => undefined));
  if (status === 429)
    throw new Unanswered("It is busy (HTTP 429).", Number(headers.get("retry-after")) * 1000 || FIRST_PAUSE_MS);
  if (status >= 500) throw new Unanswered(`It answers HTTP ${status}.`);
  if (body.success) return body.data;
  const advice = status >= 401 && status <= 403 ? "It may want an API key." : "Check its URL.";
  throw new Unanswered(`Its answer (HTTP ${status}) is not one of its API. ${advice}`);
}

export async function publish(
  verifier: Verifier,
  patienceMs: number,
  onWait: (why: string) => void,
  clock = SYSTEM_CLOCK,
): Promise<Check> {
  const { name, url } = verifier;
  const giveUpAt = clock.now() + patienceMs;
  let job: string | undefined;
  let lastWhy = "";
  let outages = 0;

  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
    let why: string;
    let wait = pause;
    try {
      const step = await (job ? verifier.poll(job) : verifier.submit());
      if ("verified" in step) return check(name, [], step.verified);
      if ("refused" in step) return failed(name, redact(step.refused, url));
      why = redact(step.waiting, url);
      job = step.job;
      outages = 0;
    } catch (error) {
      if (!(error instanceof Unanswered)) throw error;
      why = error.message;
      if (error.retryAfterMs === undefined) outages++;
      else wait = Math.max(pause, error.retryAfterMs);
      if (outages === OUTAGES_IN_A_ROW) return failed(name, why);
    }
    if (clock.now() + wait > giveUpAt) return failed(name, `${why} It is not verified yet: run verify again later.`);
    if (why !== lastWhy) onWait(why);
    lastWhy = why;
    await clock.sleep(wait);
  }
}
