// `npm run bench -- busy [choice ...]`: a busy hour on a chain with Base's pace, beside plain viem.
import { figure, median, percentile, target } from "../report.ts";
import { type LoneApproval, measureIdleCalls, measureLoneApprovals } from "./at-rest.ts";
import { type Burst, measureBursts, SEATS } from "./bursts.ts";
import { ROUND_TRIP_MS } from "./chain.ts";
import { NAMES, type SenderName } from "./senders.ts";
import { newPlayers, type Stage } from "./steps.ts";

const BEATS = { "2s": 2_000, "200ms": 200 };
type Beat = keyof typeof BEATS;
const DATABASES: SenderName[] = ["sqlite", "postgres"];
const BURSTS: Stage[] = ["opens", "deposits", "rosters", "approvals"];
const ROWS = [...BURSTS, "lone", "idle"];
const COUNTS = { games: 50, phases: 4, samples: 100 };

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
const mean = (values: number[]): number => sum(values) / values.length;

/** The goals in blocks and in time are for 2 s blocks. One of 200 ms is only two round trips. */
const goalAt = (beat: Beat): typeof target =>
  beat === "2s" ? target : (name, value, unit): void => figure(name, value, unit);

function printBursts(beat: Beat, ours: Burst[], plain: Burst[]): void {
  const meanOf = (bursts: Burst[], key: "answeredMs" | "sentMs" | "minedMs"): number =>
    mean(bursts.map((burst) => burst[key]));
  const worst = (bursts: Burst[], key: "blocks" | "blocksOfGas" | "settlementBlocks"): number =>
    Math.max(...bursts.map((burst) => burst[key] ?? NaN));
  const callsEach = (bursts: Burst[], calls = bursts.flatMap(({ methods }) => methods)): number =>
    calls.length / sum(bursts.map(({ transactions }) => transactions));
  const beside = (value: number, unit = ""): string => `${unit.padEnd(6)} plain viem ${+value.toPrecision(3)}`;

  const isFlood = ours[0]?.stage === "deposits";
  const allowed = isFlood ? worst(ours, "blocksOfGas") + 2 : 3;
  if (isFlood) figure("blocks that their gas needs", worst(ours, "blocksOfGas"));
  goalAt(beat)("blocks until the last is mined, at worst", worst(ours, "blocks"), "", "at most", allowed);
  figure("  for plain viem", worst(plain, "blocks"));
  if (isFlood) {
    goalAt(beat)("blocks for an approval amid them, at worst", worst(ours, "settlementBlocks"), "", "at most", 3);
    figure("  for plain viem", worst(plain, "settlementBlocks"));
  }
  figure("until the last is answered", meanOf(ours, "answeredMs"), "ms");
  figure("until the last reaches the node", meanOf(ours, "sentMs"), beside(meanOf(plain, "sentMs"), "ms"));
  figure("until the last is mined", meanOf(ours, "minedMs"), beside(meanOf(plain, "minedMs"), "ms"));
  goalAt(beat)("  against plain viem", meanOf(ours, "minedMs") / meanOf(plain, "minedMs"), "×", "at most", 1.2);
  target("RPC calls for each transaction", callsEach(ours), "", "at most", 3);
  const byMethod = Map.groupBy(
    ours.flatMap(({ methods }) => methods),
    (method) => method,
  );
  for (const [method, calls] of [...byMethod].sort(([, a], [, b]) => b.length - a.length))
    figure(`  ${method}`, callsEach(ours, calls));
  figure("  for plain viem, which awaits no receipt", callsEach(plain));
}

async function benchBursts(beat: Beat, databases: SenderName[], stages: Stage[], counts: typeof COUNTS): Promise<void> {
  const options = {
    players: newPlayers(counts.games * SEATS),
    stages,
    blockMs: BEATS[beat],
    phases: Array.from({ length: counts.phases }, (_, i) => (i + 0.5) / counts.phases),
  };
  const plain = await measureBursts("viem", options);
  for (const database of databases) {
    const ours = await measureBursts(database, options);
    for (const stage of stages) {
      const isThis = (burst: Burst): boolean => burst.stage === stage;
      const count = counts.games * (stage === "deposits" ? SEATS : 1);
      console.log(`\n${count} ${stage} at once, ${beat} blocks, ${NAMES[database]}`);
      printBursts(beat, ours.filter(isThis), plain.filter(isThis));
    }
  }
}

async function benchLoneApprovals(databases: SenderName[], count: number): Promise<void> {
  const names: SenderName[] = ["viem", ...databases];
  const runs = await measureLoneApprovals(names, count);
  for (const [i, name] of names.entries()) {
    const samples = runs[i] as LoneApproval[];
    const fromRequest = samples.map(({ sentMs }) => sentMs);
    const fromAnswer = samples.map(({ sentMs, answeredMs }) => sentMs - answeredMs);
    console.log(`\nOne approval at a time, ${count} times, ${NAMES[name]}`);
    figure("until it reaches the node, the median", median(fromRequest), "ms");
    figure("until it reaches the node, the 95th percentile", percentile(fromRequest, 0.95), "ms");
    if (name !== "viem") figure("from the answer to the node, the median", median(fromAnswer), "ms");
  }
}

/** Only calls are counted, so the set-ups can share the machine. */
async function benchIdle(beats: Beat[], databases: SenderName[]): Promise<void> {
  const setUps = beats.flatMap((beat) => databases.map((database) => ({ beat, database })));
  const calls = await Promise.all(setUps.map(({ beat, database }) => measureIdleCalls(database, BEATS[beat])));
  console.log("\nRPC calls for each block, when idle");
  for (const [i, { beat, database }] of setUps.entries())
    target(`${beat} blocks, ${NAMES[database]}`, calls[i] as number, "", "at most", 2);
}

/** A choice is a beat, a database, a row, or a count such as `games=5`. Of a kind that is not chosen, all are run. */
export async function benchBusy(choices = process.argv.slice(3)): Promise<void> {
  // Each process that runs has a listener for the exit.
  process.setMaxListeners(0);
  const counts = { ...COUNTS };
  const words = [...Object.keys(BEATS), ...DATABASES, ...ROWS];
  for (const choice of choices.filter((choice) => !words.includes(choice))) {
    const [, name, count] = /^(games|phases|samples)=([1-9]\d*)$/.exec(choice) ?? [];
    if (!name) throw new Error(`"${choice}" is none of ${words.join(", ")}, games=N, phases=N and samples=N.`);
    counts[name as keyof typeof COUNTS] = Number(count);
  }
  function chosen<Word extends string>(all: Word[]): Word[] {
    const named = all.filter((word) => choices.includes(word));
    return named.length > 0 ? named : all;
  }
  const [beats, databases, rows] = [chosen(Object.keys(BEATS) as Beat[]), chosen(DATABASES), chosen(ROWS)];
  const stages = BURSTS.filter((stage) => rows.includes(stage));

  console.log(`\nA busy hour, ${ROUND_TRIP_MS} ms from the node. A burst's times are means of ${counts.phases}.`);
  if (stages.length > 0) for (const beat of beats) await benchBursts(beat, databases, stages, counts);
  if (rows.includes("lone")) await benchLoneApprovals(databases, counts.samples);
  if (rows.includes("idle")) await benchIdle(beats, databases);
}
