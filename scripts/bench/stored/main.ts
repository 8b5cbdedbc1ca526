// What 100,000 finished games cost, against 1,000. Both oracles run at once, and are asked in turns.
import { readCursor } from "../../../oracle/store/cursor.ts";
import { createStore, type Store } from "../../../oracle/store/store.ts";
import { type Running, startBareServer, startOracle, using } from "../contenders.ts";
import { atMost, figure, median, printTable } from "../report.ts";
import { sized } from "../size.ts";
import { startPostgres } from "../support.ts";
import { clientCalls, commands, runNode } from "./callers.ts";
import * as fixture from "./fixture.ts";
import type { Grown } from "./fixture.ts";
import { both, growBoth, grownOnSqlite, MOST_MEGABYTES, type Pair } from "./pair.ts";
import { passesOn, type Timed, timed } from "./passes.ts";

/** A search of every game would come to tens of times. This leaves room for deeper indexes, and for noise. */
const MOST_TIMES = 2;
const SAMPLES = sized(9, 3);
/** For what starts a process. */
const FEWER_SAMPLES = sized(3, 1);

/** These speed the building alone. With no vacuum under way, the statistics are those that the building gathers. */
const POSTGRES_SETTINGS = { wal_level: "minimal", max_wal_senders: "0", max_wal_size: "8GB", autovacuum: "off" };

const serve = ({ chain, settings: { database, webhook } }: Grown): Promise<Running> =>
  startOracle(
    { url: chain.url, escrow: chain.address },
    {
      ISLAND_DATABASE: database,
      ISLAND_OPERATOR_KEY: fixture.operator.privateKey,
      ISLAND_REFEREES: fixture.referee.address,
      ISLAND_RELAY: "true",
      ISLAND_WEBHOOK_URL: webhook.url,
      ISLAND_WEBHOOK_SECRET: webhook.secret,
    },
  );

/** Work of one kind, by name, and the least that such work can take. */
interface Door {
  work: Record<string, Timed>;
  floor: Timed;
  samples?: number;
}

const mapValues = <From, To>(record: Record<string, From>, map: (value: From) => To): Record<string, To> =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(value)]));

const timing =
  (work: () => Promise<unknown>): Timed =>
  () =>
    timed(work);

/** The contenders take turns. The fastest time of each counts, since the machine's other work can only add to it. */
async function fastest(contenders: Timed[], samples: number): Promise<number[]> {
  const times = contenders.map(() => Infinity);
  for (let sample = 0; sample < samples; sample++)
    for (const [i, run] of contenders.entries()) times[i] = Math.min(times[i] as number, await run());
  return times;
}

/** By name. The writes come last, since they set the oracle to work. */
async function doorsOf(grown: Grown, { url }: Running, store: Store, bare: Running): Promise<Record<string, Door>> {
  await fixture.addLiveGames(grown, url);
  const writes = await fixture.signWrites(grown, SAMPLES);
  const floor = timing(() => fixture.ask(bare.url, { path: "/" }));
  return {
    ...mapValues(fixture.requestsOf(grown), (requests) => ({
      work: mapValues(requests, (request) => timing(() => fixture.ask(url, request))),
      floor,
    })),
    "The client": { work: mapValues(clientCalls(grown, url), timing), floor },
    Commands: {
      work: mapValues(commands(grown, url), timing),
      floor: timing(() => runNode(["-e", "0"])),
      samples: FEWER_SAMPLES,
    },
    "Background work": { work: passesOn(store), floor: timing(() => store.read(readCursor)) },
    Writes: {
      work: mapValues(writes, (requests) => timing(() => fixture.ask(url, requests.pop() ?? { path: "/none" }))),
      floor,
    },
  };
}

/** The cells of a door's row. Each piece of its work gets a line on standard error. */
async function compare(small: Door, { work, floor, samples = SAMPLES }: Door): Promise<string[]> {
  const [floorMs = NaN] = await fastest([floor], samples);
  const found: { name: string; ms: number; growth: number }[] = [];
  for (const [name, large] of Object.entries(work)) {
    const [before = NaN, ms = NaN] = await fastest([small.work[name] as Timed, large], samples);
    console.error(`  ${name}: ${figure(before, "ms")}, and then ${figure(ms, "ms")}`);
    found.push({ name, ms, growth: ms / before });
  }
  const slowest = found.reduce((most, one) => (one.ms > most.ms ? one : most));
  return [
    figure(floorMs, "ms"),
    figure(median(found.map(({ ms }) => ms)), "ms"),
    `${figure(slowest.ms, "ms")}, ${slowest.name}`,
    atMost(MOST_TIMES, Math.max(...found.map(({ growth }) => growth)), "×"),
  ];
}

async function measure(engine: string, grown: Pair<Grown>, bare: Running): Promise<void> {
  const startUps = grown.map((one) => () => using(serve(one), ({ seconds }) => 1000 * seconds));
  const [before = NaN, after = NaN] = await fastest(startUps, FEWER_SAMPLES);

  const oracles = await both(grown, serve);
  const stores = grown.map(({ settings }) => createStore(settings.database)) as Pair<Store>;
  const [small, large] = await both([0, 1] as Pair<0 | 1>, (i) => doorsOf(grown[i], oracles[i], stores[i], bare));
  const rows: string[][] = [];
  for (const [name, door] of Object.entries(large)) rows.push([name, ...(await compare(small[name] as Door, door))]);
  rows.push(
    ["Start-up", "", figure(after, "ms"), "", atMost(MOST_TIMES, after / before, "×")],
    ["Peak memory", "", atMost(MOST_MEGABYTES, oracles[1].peakMegabytes(), "MB"), "", ""],
  );
  printTable([`On ${engine}`, "Floor", "Median", "Slowest", "Most growth"], rows);
  await Promise.all([both(oracles, (oracle) => oracle.stop()), both(stores, (store) => store.close())]);
}

export function benchStored(): Promise<void> {
  return using(startBareServer(), async (bare) => {
    await measure("SQLite", await grownOnSqlite(), bare);

    const server = await startPostgres(POSTGRES_SETTINGS);
    const grown = await growBoth(server.newDatabase);
    await measure("PostgreSQL", grown, bare);
    await both(grown, (one) => one.stop());
    await server.stop();
  });
}
