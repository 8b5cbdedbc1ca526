// What 100,000 finished games cost, against 1,000. Both oracles run at once, and are asked in turns.
import { createStore, type Store } from "../../../oracle/store/store.ts";
import { type Running, startOracle, using } from "../contenders.ts";
import { target } from "../report.ts";
import * as fixture from "./fixture.ts";
import type { Grown } from "./fixture.ts";
import { both, FEW, growBoth, MANY, MOST_MEGABYTES, newSqliteFile, type Pair } from "./pair.ts";
import { passesOn, type Timed, timed } from "./passes.ts";

/** A search of every game would come to tens of times. This leaves room for deeper indexes, and for noise. */
const MOST_TIMES = 2;
const [STARTS, SAMPLES] = [2, 9];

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

/** The fastest time counts, since the machine's other work can only add to it. */
async function compare(name: string, [small, large]: Pair<Timed>, samples = SAMPLES): Promise<void> {
  let [before, after] = [Infinity, Infinity];
  for (let i = 0; i < samples; i++) {
    before = Math.min(before, await small());
    after = Math.min(after, await large());
  }
  target(`${name}, ${Number(after.toPrecision(3))} ms`, after / before, "×", "at most", MOST_TIMES);
}

/** By heading and name. The writes come last, since they set the oracle to work. */
async function workOf(grown: Grown, { url }: Running, store: Store): Promise<Record<string, Record<string, Timed>>> {
  await fixture.addLiveGames(grown, url);
  const mapValues = <From, To>(record: Record<string, From>, map: (value: From) => To): Record<string, To> =>
    Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(value)]));
  const writes = await fixture.signWrites(grown, SAMPLES);
  return {
    ...mapValues(fixture.requestsOf(grown), (group) =>
      mapValues(group, (request) => () => timed(() => fixture.ask(url, request))),
    ),
    passes: passesOn(store),
    writes: mapValues(writes, (requests) => () => timed(() => fixture.ask(url, requests.pop() ?? { path: "/none" }))),
  };
}

async function measure(engine: string, grown: Pair<Grown>): Promise<void> {
  console.log(`\n${MANY.toLocaleString("en")} finished games on ${engine}, against ${FEW.toLocaleString("en")}`);
  const startUp = (one: Grown) => () => using(serve(one), ({ seconds }) => 1000 * seconds);
  await compare("start-up", [startUp(grown[0]), startUp(grown[1])], STARTS);

  const oracles = await both(grown, serve);
  const stores = grown.map(({ settings }) => createStore(settings.database)) as Pair<Store>;
  const [small, large] = await both([0, 1] as Pair<0 | 1>, (i) => workOf(grown[i], oracles[i], stores[i]));
  for (const [heading, group] of Object.entries(large)) {
    console.log(` ${heading}`);
    for (const [name, work] of Object.entries(group)) await compare(name, [small[heading]?.[name] as Timed, work]);
  }
  target("the oracle's peak memory", oracles[1].peakMegabytes(), "MB", "at most", MOST_MEGABYTES);
  await Promise.all([both(oracles, (oracle) => oracle.stop()), both(stores, (store) => store.close())]);
  await both(grown, (one) => one.stop());
}

export async function benchStored(): Promise<void> {
  await measure("SQLite", await growBoth(newSqliteFile));

  const server = await fixture.startPostgres(POSTGRES_SETTINGS);
  await measure("PostgreSQL", await growBoth(server.newDatabase));
  await server.stop();
}
