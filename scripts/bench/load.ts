import { createRequire } from "node:module";
import { join } from "node:path";
import { PEERS } from "./contenders.ts";

export interface Request {
  path: string;
  method?: "POST";
  headers?: Record<string, string>;
  body?: string;
}

type Autocannon = (
  options: object,
) => Promise<{ requests: { total: number }; duration: number; non2xx: number; errors: number; mismatches: number }>;

/** Answers a second over 16 connections, after a warm-up. Every answer must hold `expected`. */
export async function rateOf(url: string, requests: Request[], expected: string): Promise<number> {
  const autocannon = createRequire(join(PEERS, "package.json"))("autocannon") as Autocannon;
  const run = (duration: number): ReturnType<Autocannon> =>
    autocannon({ url, requests, duration, connections: 16, verifyBody: (body: string) => body.includes(expected) });
  await run(2);
  const result = await run(4);
  const wrong = result.non2xx + result.errors + result.mismatches;
  if (wrong > 0)
    throw new Error(`${wrong} of ${result.requests.total} answers from ${url}${requests[0]?.path} were wrong.`);
  return result.requests.total / result.duration;
}
