/** A module of test/support. Those have no types, so the caller says what it takes from one. */
export const support = async <Module>(name: string): Promise<Module> =>
  (await import(import.meta.resolve(`../../test/support/${name}.ts`))) as Module;

export interface Postgres {
  newDatabase: () => Promise<string>;
  query: (text: string, url: string) => Promise<unknown>;
  stop: () => Promise<void>;
}

/** The tests' own server. By default it waits for the disk, as SQLite does. */
export async function startPostgres(settings: Record<string, string> = { fsync: "on" }): Promise<Postgres> {
  const module = await support<{ startPostgres: (options: object) => Promise<Postgres> }>("postgres");
  return module.startPostgres({ settings });
}

interface Stoppable {
  stop: () => Promise<void>;
}

interface TestOracle extends Stoppable {
  url: string;
  settledGame: () => Promise<{ gameId: bigint }>;
}

/** An oracle in this process, with one settled game. */
export async function serveOneGame(): Promise<Stoppable & { url: string; gameId: bigint }> {
  const { startChain } = await support<{ startChain: () => Promise<Stoppable> }>("chain");
  const { embedWithKey } = await support<{ embedWithKey: (chain: Stoppable) => Promise<TestOracle> }>("embedded");
  const chain = await startChain();
  const oracle = await embedWithKey(chain);
  const { gameId } = await oracle.settledGame();
  return { url: oracle.url, gameId, stop: () => oracle.stop().then(chain.stop) };
}
