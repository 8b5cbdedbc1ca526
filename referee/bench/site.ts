// `npm run bench:site`: each page of the site, with 1,000 games stored and with 100,000. It exits with 1 where one is slower.
import { mkdtempSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { pino } from "pino";
import { localOptions } from "../practice/cast.ts";
import { openPostOffice } from "../practice/post-office.ts";
import { startStack } from "../practice/stack.ts";
import type { Game } from "../src/game/state.ts";
import { startReferee } from "../src/referee.ts";
import { openDatabase } from "../src/store/database.ts";
import { Store } from "../src/store/store.ts";
import { paidGame, replayedBy, walletOf } from "./stored-games.ts";

const [FEW, MANY] = [1_000, 100_000];
const REQUESTS = 101;
const MOST_RATIO = 1.25;
/** The newest are whole. The others lack their words, which no list reads, and which would take 3 GB. */
const WHOLE_GAMES = 50;
const GAMES_A_PLAYER = 4;
/** This player is in every game. */
const REGULAR = 0;

const folder = mkdtempSync(join(tmpdir(), "island-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));

const [stack, post] = await Promise.all([startStack(), openPostOffice()]);
const played = Array.from({ length: 10 }, (_, i) => paidGame(i + 1, 3));

function fill(file: string, games: number): void {
  const { database, close } = openDatabase(file, { chainId: stack.chain.network.chainId, escrow: stack.escrow });
  const store = new Store(database, Date.now);
  const others = games / GAMES_A_PLAYER;
  database.transaction(() => {
    for (let id = 1; id <= games; id++) {
      const players = [REGULAR, 1 + (id % others), 1 + ((id + 1) % others)];
      const game = replayedBy(played[id % played.length] as Game, id, players);
      store.add(id > games - WHOLE_GAMES ? game : { ...game, messages: [], ballots: [], transcript: null });
      store.archive.add(game);
    }
  })();
  close();
}

async function siteWith(games: number): Promise<Record<string, string>> {
  const file = join(folder, `${games}.sqlite`);
  fill(file, games);
  const { url } = await startReferee({ ...localOptions(stack, post, file), log: pino({ level: "error" }) });
  return {
    front: `${url}/`,
    "status.json": `${url}/status.json`,
    join: `${url}/join`,
    rules: `${url}/rules`,
    "newest games": `${url}/games`,
    "oldest games": `${url}/games?before=26`,
    replay: `${url}/games/${games}`,
    transcript: `${url}/games/${games}/transcript`,
    player: `${url}/players/${walletOf(REGULAR)}`,
    leaderboard: `${url}/leaderboard`,
  };
}

async function msFor(url: string): Promise<number> {
  const startedAt = performance.now();
  const response = await fetch(url);
  await response.arrayBuffer();
  if (!response.ok) throw new Error(`${url} gave ${response.status}.`);
  return performance.now() - startedAt;
}

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] as number;
const rounded = (value: number): number => Number(value.toFixed(2));

/** The two sites are asked in turn, so that a busy machine slows both alike. */
async function compare(fewUrl: string, manyUrl: string): Promise<Record<string, number>> {
  const times: [number, number][] = [];
  while (times.length < REQUESTS) times.push([await msFor(fewUrl), await msFor(manyUrl)]);
  const [fewMs, manyMs] = [median(times.map(([ms]) => ms)), median(times.map(([, ms]) => ms))];
  if (manyMs / fewMs > MOST_RATIO) process.exitCode = 1;
  const { length: bytes } = gzipSync(await (await fetch(manyUrl)).text());
  return {
    "ms, 1,000 games": rounded(fewMs),
    "ms, 100,000 games": rounded(manyMs),
    ratio: rounded(manyMs / fewMs),
    "kB, gzipped": rounded(bytes / 1000),
  };
}

const [few, many] = [await siteWith(FEW), await siteWith(MANY)];
const rows: Record<string, object> = {};
for (const [name, url] of Object.entries(few)) rows[name] = await compare(url, many[name] as string);
console.log(
  `The median of ${REQUESTS} requests, at a load of ${loadavg()[0]?.toFixed(1)}. The target is a ratio of ${MOST_RATIO}.`,
);
console.table(rows);
process.exit();
