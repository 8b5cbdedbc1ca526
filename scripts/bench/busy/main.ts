// A busy hour on a chain with Base's pace, beside plain viem.
import { atMost, figure, printTable } from "../report.ts";
import { sized } from "../size.ts";
import { measureIdleCalls } from "./at-rest.ts";
import { type Burst, measureBursts, SEATS } from "./bursts.ts";
import { NAMES, type SenderName } from "./senders.ts";
import { newPlayers, type Stage } from "./steps.ts";

const BLOCK_MS = 2_000;
const GAMES = sized(50, 4);
const PHASES = sized([0.25, 0.75], [0.5]);
const DATABASES: SenderName[] = ["sqlite", "postgres"];
const STAGES: Stage[] = ["opens", "deposits", "rosters", "approvals"];

const sumOf = (bursts: Burst[], value: (burst: Burst) => number): number =>
  bursts.reduce((sum, burst) => sum + value(burst), 0);

/** The cells for one stage on one database. */
function cellsOf(stage: Stage, ours: Burst[], plain: Burst[]): string[] {
  const worst = (key: "blocks" | "blocksOfGas" | "settlementBlocks"): number =>
    Math.max(...ours.map((burst) => burst[key] ?? NaN));
  const blocks =
    stage === "deposits"
      ? `${atMost(worst("blocksOfGas") + 2, worst("blocks"))} (an approval amid them: ${atMost(3, worst("settlementBlocks"))})`
      : atMost(3, worst("blocks"));
  const times = sumOf(ours, ({ minedMs }) => minedMs) / sumOf(plain, ({ minedMs }) => minedMs);
  const callsEach = sumOf(ours, ({ calls }) => calls) / sumOf(ours, ({ transactions }) => transactions);
  return [blocks, figure(times, "×"), atMost(3, callsEach)];
}

export async function benchBusy(): Promise<void> {
  const options = { players: newPlayers(GAMES * SEATS), stages: STAGES, blockMs: BLOCK_MS, phases: PHASES };
  const plain = await measureBursts("viem", options);
  const rows: string[][] = [];
  for (const database of DATABASES) {
    const ours = await measureBursts(database, options);
    for (const stage of STAGES) {
      const isThis = (burst: Burst): boolean => burst.stage === stage;
      const count = GAMES * (stage === "deposits" ? SEATS : 1);
      rows.push([`${count} ${stage}`, NAMES[database], ...cellsOf(stage, ours.filter(isThis), plain.filter(isThis))]);
    }
  }
  printTable(["At once", "Database", "Blocks", "Against plain viem", "RPC calls a transaction"], rows);

  // Only calls are counted, so the two can share the machine.
  const idleRow = async (database: SenderName): Promise<string[]> => [
    NAMES[database],
    atMost(2, await measureIdleCalls(database, BLOCK_MS)),
    "2",
  ];
  printTable(["Idle on", "RPC calls a block", "Target"], await Promise.all(DATABASES.map(idleRow)));
}
