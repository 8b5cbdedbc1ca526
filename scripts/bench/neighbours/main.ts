// What one client's load does to another's verdicts, and to the oracle's memory.
import { once } from "node:events";
import { setInterval } from "node:timers/promises";
import { zeroAddress } from "viem";
import { atMost, figure, median, percentile, printTable } from "../report.ts";
import { sized } from "../size.ts";
import { ask, expectIn } from "./ask.ts";
import { type Load, loadsOn } from "./loads.ts";
import { OPEN_GAME, type Scene, setScene } from "./scene.ts";

const YES_EVERY_MS = 10;
const NO_EVERY_MS = 200;

const IDLE: Load = { name: "None", seconds: 5, run: async (_, signal) => void (await once(signal, "abort")) };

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

async function measure(scene: Scene, { name, seconds, noFails, run }: Load): Promise<string[]> {
  const { oracle, players } = scene;
  const verdictOn = (wallet = ""): string => `${oracle.url}/v1/deposits/${wallet}?gameId=${OPEN_GAME}`;
  const signal = AbortSignal.timeout(sized(seconds, 3) * 1_000);
  const [, yes, no] = await Promise.all([
    run(scene, signal),
    timeAnswers(verdictOn(players[0]), YES_EVERY_MS, ['"ok":true'], signal),
    timeAnswers(verdictOn(zeroAddress), NO_EVERY_MS, ['"no_deposit"', ...(noFails ? [noFails] : [])], signal),
  ]);

  const ofYes = [figure(median(yes), "ms"), atMost(100, percentile(yes, 0.99), "ms")];
  return [name, ...ofYes, figure(Math.max(...no) / 1000, "s"), atMost(400, oracle.peakMegabytes(), "MB")];
}

export async function benchNeighbours(): Promise<void> {
  const scene = await setScene();
  try {
    const rows: string[][] = [];
    for (const load of [IDLE, ...(await loadsOn(scene))]) rows.push(await measure(scene, load));
    printTable(["Load", '"Yes", median', "99th percentile", 'Slowest "no"', "Peak memory so far"], rows);
  } finally {
    await scene.stop();
  }
}
