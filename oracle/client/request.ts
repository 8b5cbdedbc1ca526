// One request to an oracle, with the waiting out of faults that pass.
import { withRetry } from "viem";
import type { z } from "zod";
import { Problem, type ProblemCode, type ProblemDocument, PROBLEMS } from "../protocol/problems.ts";

export interface OracleClientOptions {
  /** The oracle's address, such as `https://oracle.example`. */
  url: string;
  /** How long to keep trying while the oracle is down, busy or cut off from the chain. 15 seconds by default. */
  patienceMs?: number;
  /** The oracle's ISLAND_RATE_LIMIT_PASS, which lifts its limits on one client. */
  rateLimitPass?: string | undefined;
}

export const PASS_HEADER = "x-rate-limit-pass";

export const headersOf = ({ rateLimitPass }: OracleClientOptions): Record<string, string> =>
  rateLimitPass ? { [PASS_HEADER]: rateLimitPass } : {};

export const PATIENCE_MS = 15_000;
const REQUEST_TIMEOUT_MS = 20_000;
/** The pause before a request is repeated, unless the oracle asks for another. */
const RETRY_MS = 500;

export const addressOf = (url: string, path: string): string => url.replace(/\/+$/, "") + path;

export function queryString(query: Record<string, string | number | bigint | undefined>): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return given.length > 0 ? `?${new URLSearchParams(given).toString()}` : "";
}

/** Nothing has answered at the oracle's address, or something else has, such as a proxy. */
export class NoOracle extends Error {}

/** A failure that may pass, as when the oracle is down, busy or cut off from the chain. */
export class PassingFault extends Error {
  readonly pauseMs: number;

  constructor(failure: Error, response: Response | undefined) {
    super(failure.message, { cause: failure });
    const askedMs = Number(response?.headers.get("retry-after")) * 1000;
    this.pauseMs = askedMs > 0 ? askedMs : RETRY_MS;
  }
}

/** One request, a POST where it has a body. Every request is safe to repeat, so passing faults are waited out. */
export async function request<Answer extends z.ZodType>(
  options: OracleClientOptions,
  path: string,
  answer: Answer,
  body?: object,
): Promise<z.output<Answer>> {
  const { url, patienceMs = PATIENCE_MS } = options;
  const headers = headersOf(options);
  const giveUpAt = Date.now() + patienceMs;
  const post = body && {
    method: "POST",
    headers: { ...headers, "content-type": "application/json" },
    body: JSON.stringify(body),
  };

  async function send(): Promise<z.output<Answer>> {
    const response = await fetch(addressOf(url, path), {
      headers,
      ...post,
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    }).catch(() => undefined);
    const json: unknown = await response?.json().catch(() => undefined);
    if (response?.ok && json !== undefined) {
      const parsed = answer.safeParse(json);
      if (parsed.success) return parsed.data;
      throw new Error(`The oracle's answer is malformed at "${parsed.error.issues[0]?.path.join(".")}".`);
    }
    throw faultOf(url, response, json);
  }

  try {
    return await withRetry(send, {
      retryCount: Infinity,
      shouldRetry: ({ error }) => error instanceof PassingFault && Date.now() + error.pauseMs <= giveUpAt,
      delay: ({ error }) => (error as PassingFault).pauseMs,
    });
  } catch (error) {
    throw error instanceof PassingFault ? error.cause : error;
  }
}

/** What to throw for a request that has failed. It is a `PassingFault` where trying again may help. */
export function faultOf(url: string, response: Response | undefined, json: unknown): Error {
  const failure = failureOf(url, response, json);
  const mayPass = !response || response.status === 429 || response.status >= 502;
  return mayPass ? new PassingFault(failure, response) : failure;
}

function failureOf(url: string, response: Response | undefined, json: unknown): Error {
  const { code, detail, ...members } = (json ?? {}) as Partial<ProblemDocument>;
  // A later oracle may have codes that this release does not know.
  const isOracles = Object.hasOwn(PROBLEMS, String(code)) || members.type === `urn:island-escrow:${code}`;
  if (isOracles) return new Problem(code as ProblemCode, String(detail), members);
  const { origin } = new URL(url);
  return new NoOracle(
    response
      ? `${origin} answered HTTP ${response.status}, and not as an oracle does.`
      : `The oracle at ${origin} cannot be reached.`,
  );
}
