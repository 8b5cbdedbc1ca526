// `npm run bench -- [part ...] [--trial]` prints the tables of docs/performance.md. It exits with 1 where a target is missed.
import { execSync } from "node:child_process";
import { availableParallelism, cpus } from "node:os";
import { PEERS } from "./contenders.ts";
import { TRIAL } from "./size.ts";

/** In the order of the page. Only the parts that are named are loaded. */
const PARTS: Record<string, () => Promise<void>> = {
  start: async () => (await import("./start.ts")).benchStart(),
  pages: async () => (await import("./pages.ts")).benchPages(),
  audit: async () => (await import("./audit.ts")).benchAudit(),
  books: async () => (await import("./stored/books.ts")).benchBooks(),
  stored: async () => (await import("./stored/main.ts")).benchStored(),
  rates: async () => (await import("./queries.ts")).benchRates(),
  sync: async () => (await import("./sync.ts")).benchSync(),
  growth: async () => (await import("./queries.ts")).benchGrowth(),
  quiet: async () => (await import("./quiet.ts")).benchQuietHistory(),
  busy: async () => (await import("./busy/main.ts")).benchBusy(),
  games: async () => (await import("./games.ts")).benchGames(),
  neighbours: async () => (await import("./neighbours/main.ts")).benchNeighbours(),
  stream: async () => (await import("./stream.ts")).benchStream(),
};
const NEED_PEERS = ["rates", "sync", "growth"];

const named = process.argv.slice(2).filter((word) => word !== TRIAL);
if (named.some((name) => !Object.hasOwn(PARTS, name)))
  throw new Error(`The parts are ${Object.keys(PARTS).join(", ")}.`);
const parts = Object.entries(PARTS).filter(([name]) => named.length === 0 || named.includes(name));

if (parts.some(([name]) => NEED_PEERS.includes(name)))
  execSync("npm install --silent --ignore-scripts --no-save", { cwd: PEERS, stdio: ["ignore", 2, 2] });
console.error(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`);

// Each program that is started has a listener for the exit, which ends it.
process.setMaxListeners(0);
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

for (const [name, run] of parts) {
  const startedAt = performance.now();
  await run().catch((error: unknown) => {
    console.error(error);
    process.exitCode = 1;
  });
  console.error(`The part ${name} took ${Math.round((performance.now() - startedAt) / 1000)} s.`);
}
// What several parts share is still running.
process.exit();
