// `npm run bench [part]`. docs/performance.md gives the method. It exits with 1 where a target is missed.
import { execSync } from "node:child_process";
import { availableParallelism, cpus } from "node:os";
import { PEERS } from "./contenders.ts";
import { benchGames } from "./games.ts";
import { benchQueries } from "./queries.ts";
import { benchQuietHistory } from "./quiet.ts";
import { benchSync } from "./sync.ts";

const PARTS: Record<string, () => Promise<void>> = {
  async indexing() {
    await benchSync();
    await benchQueries({ growth: true });
  },
  quiet: benchQuietHistory,
  games: benchGames,
  rates: () => benchQueries({ growth: false }),
};
/** `indexing` includes `rates`. */
const WHOLE = ["indexing", "quiet", "games"];

const [only] = process.argv.slice(2);
if (only && !(only in PARTS)) throw new Error(`The parts are ${Object.keys(PARTS).join(", ")}.`);

execSync("npm run --silent build", { stdio: ["ignore", 2, 2] });
execSync("npm install --silent --ignore-scripts --no-save", { cwd: PEERS, stdio: ["ignore", 2, 2] });
console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`);

for (const name of only ? [only] : WHOLE) await PARTS[name]?.();
