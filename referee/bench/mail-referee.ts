// The referee of the benchmark by mail. Its clock skips each wait.
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "island-escrow";
import { pino } from "pino";
import { BUY_IN, localOptions } from "../practice/cast.ts";
import { skippingClock } from "../practice/clock.ts";
import { isIdle, nextStepAt } from "../practice/pace.ts";
import { HOUR_MS, nextHour } from "../src/game/time.ts";
import { startReferee } from "../src/referee.ts";
import type { Orders } from "./stage.ts";

export interface Opened {
  smtpPort: number;
  gameIds: string[];
}

export interface Played {
  /** For each turn, from its opening until every table has every reply and every receipt is sent. */
  turnsMs: number[];
  cpuMs: number;
  peakBytes: number;
}

const { stack, post, database, tables } = JSON.parse(process.env.BENCH_ORDERS as string) as Orders;
process.on("disconnect", () => process.exit());

// Just past the hour, so that every table is locked before the next one, and all play in step.
const clock = skippingClock(nextHour(Date.now()) + HOUR_MS / 60);
const chain = await connect({ rpcUrls: [stack.rpcUrl] });
const log = pino({ level: "warn" });
const referee = await startReferee({ ...localOptions({ ...stack, chain }, post, database), clock, log });
const { store } = referee;

const gameIds: string[] = [];
const terms = { buyIn: BUY_IN, signedBallots: "required", joinProof: "required" } as const;
while (gameIds.length < tables) gameIds.push(String(await referee.open(terms)));
process.send?.({ smtpPort: referee.smtpPort as number, gameIds } satisfies Opened);
while (store.live().some(({ phase }) => phase === "filling") || !isIdle(store)) await sleep(100);

const turnsMs: number[] = [];
const cpuBefore = process.cpuUsage();
while (nextStepAt(store) < Infinity) {
  const startedAt = performance.now();
  clock.skipTo(nextStepAt(store));
  while (nextStepAt(store) <= clock.now() || !isIdle(store)) await sleep(100);
  if (store.live().some(({ turn }) => turn)) turnsMs.push(performance.now() - startedAt);
}
const { user, system } = process.cpuUsage(cpuBefore);
const peakBytes = process.resourceUsage().maxRSS * 1024;
process.send?.({ turnsMs, cpuMs: (user + system) / 1000, peakBytes } satisfies Played);
