// `npm run bench [part]`. docs/performance.md gives the method. It exits with 1 where a target is missed.
import { execSync } from "node:child_process";
import { availableParallelism, cpus } from "node:os";
import { benchBusy } from "./busy/main.ts";
import { PEERS } from "./contenders.ts";
import { benchGames } from "./games.ts";
import { benchNeighbours } from "./neighbours/main.ts";
import { benchGrowth, benchRates } from "./queries.ts";
import { benchQuietHistory } from "./quiet.ts";
import { benchStart } from "./start.ts";
import { benchStream } from "./stream.ts";
import { benchPayouts, benchSync } from "./sync.ts";

const PARTS: Record<string, (() => Promise<void>)[]> = {
  start: [benchStart],
  sync: [benchSync, benchPayouts],
  payouts: [benchPayouts],
  rates: [benchRates],
  growth: [benchGrowth],
  indexing: [benchSync, benchPayouts, benchRates, benchGrowth],
  quiet: [benchQuietHistory],
  games: [benchGames],
  busy: [benchBusy],
  stream: [benchStream],
  neighbours: [benchNeighbours],
  // Loading these builds the tests' helpers, which no other part should wait for.
  stored: [async () => (await import("./stored/main.ts")).benchStored()],
  books: [async () => (await import("./stored/books.ts")).benchBooks()],
};

const [only] = process.argv.slice(2);
const benchmarks = only ? PARTS[only] : new Set(Object.values(PARTS).flat());
if (!benchmarks) throw new Error(`The parts are ${Object.keys(PARTS).join(", ")}.`);

execSync("npm run --silent build", { stdio: ["ignore", 2, 2] });
execSync("npm install --silent --ignore-scripts --no-save", { cwd: PEERS, stdio: ["ignore", 2, 2] });
console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`);

for (const benchmark of benchmarks) await benchmark();
