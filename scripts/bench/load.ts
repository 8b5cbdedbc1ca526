import { type EventEmitter, once } from "node:events";
import { createRequire } from "node:module";
import { join } from "node:path";
import { PEERS } from "./contenders.ts";
import { sized } from "./size.ts";

export interface Request {
  path: string;
  method?: "POST";
  headers?: Record<string, string>;
  body?: string;
}

type Autocannon = (
  options: object,
) => EventEmitter &
  Promise<{ requests: { total: number }; non2xx: number; errors: number; mismatches: number; finish: Date }>;

/** Answers a second over 16 connections, after a warm-up. Every answer must hold `expected`. */
export async function rateOf(url: string, requests: Request[], expected: string): Promise<number> {
  const autocannon = createRequire(join(PEERS, "package.json"))("autocannon") as Autocannon;
  const run = (duration: number): ReturnType<Autocannon> =>
    autocannon({ url, requests, duration, connections: 16, verifyBody: (body: string) => body.includes(expected) });
  await run(1);
  const running = run(sized(3, 1));
  // Autocannon's own `duration` includes building every request for every connection, before it sends the first.
  await once(running, "start");
  const startedAt = Date.now();
  const result = await running;
  const wrong = result.non2xx + result.errors + result.mismatches;
  if (wrong > 0)
    throw new Error(`${wrong} of ${result.requests.total} answers from ${url}${requests[0]?.path} were wrong.`);
  return (1000 * result.requests.total) / (result.finish.getTime() - startedAt);
}
