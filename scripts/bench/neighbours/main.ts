// What one client's load does to another's verdicts, and to the oracle's memory.
import { once } from "node:events";
import { setInterval } from "node:timers/promises";
import { zeroAddress } from "viem";
import { ROUND_TRIP_MS } from "../busy/chain.ts";
import { figure, median, percentile, target } from "../report.ts";
import { ask, expectIn } from "./ask.ts";
import { type Load, loadsOn } from "./loads.ts";
import { OPEN_GAME, type Scene, setScene } from "./scene.ts";

const YES_EVERY_MS = 10;
const NO_EVERY_MS = 200;

const IDLE: Load = { name: "No load", seconds: 5, run: (_, signal) => once(signal, "abort").then(() => () => {}) };

/** Asks on a beat, whether or not the last answer has come, so that a stall counts against every request in it. */
async function timeAnswers(url: string, everyMs: number, expected: string[], signal: AbortSignal): Promise<number[]> {
  async function timeOne(): Promise<number> {
    const askedAt = performance.now();
    const answer = await ask(url);
    expectIn(answer, expected.find((one) => answer.text.includes(one)) ?? expected.join(" or "));
    return performance.now() - askedAt;
  }
  const times: Promise<number>[] = [];
  for await (const ask of setInterval(everyMs, timeOne)) {
    if (signal.aborted) break;
    times.push(ask());
  }
  return Promise.all(times);
}

async function measure(scene: Scene, { name, seconds, noFails, run }: Load): Promise<void> {
  const { oracle, players } = scene;
  const verdictOn = (wallet = ""): string => `${oracle.url}/v1/deposits/${wallet}?gameId=${OPEN_GAME}`;
  const signal = AbortSignal.timeout(seconds * 1_000);
  const [report, yes, no] = await Promise.all([
    run(scene, signal),
    timeAnswers(verdictOn(players[0]), YES_EVERY_MS, ['"ok":true'], signal),
    timeAnswers(verdictOn(zeroAddress), NO_EVERY_MS, ['"no_deposit"', ...(noFails ? [noFails] : [])], signal),
  ]);

  console.log(`\n${name}, for ${seconds} s`);
  figure('a "yes" verdict, the median', median(yes), "ms");
  target("  the 99th percentile", percentile(yes, 0.99), "ms", "at most", 100);
  figure(`the slowest "no"${noFails ? `, or ${noFails}` : ""}`, Math.max(...no), "ms");
  target("the peak memory so far", oracle.peakMegabytes(), "MB", "at most", 400);
  report();
}

export async function benchNeighbours(): Promise<void> {
  const scene = await setScene();
  try {
    console.log(`\nVerdicts beside other clients. A "no" waits for a node that is ${ROUND_TRIP_MS} ms away.`);
    for (const load of [IDLE, ...(await loadsOn(scene))]) await measure(scene, load);
  } finally {
    await scene.stop();
  }
}
