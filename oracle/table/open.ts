// Wires the parts into a running table.
import type { Referee } from "../client/referee/referee.ts";
import { printable, withoutSecrets } from "../protocol/text.ts";
import { type Clock, SYSTEM_CLOCK } from "../protocol/time.ts";
import { explain } from "../rpc/errors.ts";
import { noteTold } from "./commands.ts";
import { Driver, type DriverContext, RETRY_MS } from "./driver.ts";
import { Keeper } from "./keeper.ts";
import { newState, type State, type TableEvent } from "./state.ts";
import { DEFAULT_DATABASE, keyOf, sqliteStore, type TableStore } from "./store.ts";
import { type Table, tableOf } from "./table.ts";
import { type TermOptions, type Terms, termsOf } from "./terms.ts";

export interface TableOptions extends TermOptions {
  referee: Referee;
  /** A SQLite file, which is `island-tables.sqlite` by default, or a store of your own. */
  database?: string | TableStore;
  /** Hears each event, in order. One counts as heard once this resolves, so after a crash or a throw it comes again. */
  onEvent?: (event: TableEvent, table: Table) => unknown;
  /** Hears of each fault that the kit will try again after. By default, it is a warning of the process. */
  onError?: (error: unknown) => void;
  /**
   * For how long players have been unable to reach you, in all. It starts with the time for which your program was down,
   * and only grows. The table's deadlines move by as much.
   */
  downtimeMs?: () => number;
  /** Stops the table, as `stop` does. */
  signal?: AbortSignal;
  /** A test can hurry it. */
  clock?: Clock;
}

/** Opens a table, or takes it up where it was left. Resolves once its game takes deposits, or is past that. */
export async function openTable(options: TableOptions): Promise<Table> {
  const { referee, database = DEFAULT_DATABASE, clock = SYSTEM_CLOCK, onError: report = warn } = options;
  const terms = termsOf(options);
  options.signal?.throwIfAborted();
  const stopping = new AbortController();
  const { signal } = stopping;
  const stop = (reason: unknown = new Error(`The table of game ${terms.gameId} is stopped.`)): void =>
    stopping.abort(reason);
  options.signal?.addEventListener("abort", () => stop(), { signal });

  const store = typeof database === "string" ? openUntil(signal, database) : database;
  const keeper = new Keeper(store, keyOf(referee.deployment, terms.gameId), newState(terms, clock.now()), signal);
  const onError = (error: unknown): void => (signal.aborted ? undefined : report(error));
  const context = { referee, terms, keeper, clock, downtimeMs: options.downtimeMs ?? (() => 0), signal, onError };
  const driver = new Driver(context);
  const table = { ...tableOf(context, driver), stop: () => stop() };

  await keeper.update((draft) => takeUp(draft, terms, clock.now())).catch(stop);
  signal.throwIfAborted();
  driver.run().catch(stop);
  void tell(context, driver, (event) => options.onEvent?.(event, table));
  await keeper.until(({ phase }) => phase !== "opening");
  return table;
}

/** A fault as one line that is safe to log. Any URL or key in it is hidden. */
export const describeFault = (error: unknown): string => printable(withoutSecrets(explain(error)));

const warn = (error: unknown): void => process.emitWarning(printable(explain(error)), "IslandTable");

function openUntil(signal: AbortSignal, file: string): TableStore {
  const store = sqliteStore(file);
  signal.addEventListener("abort", () => store.close());
  return store;
}

function takeUp(state: State, { gameId, buyIn, seats }: Terms, now: number): void {
  state.version = 3;
  state.downtimeMs = 0;
  if (state.lockAfter) state.lockAfter.since = now;
  // While no process had the table, no host could deposit and no player could answer.
  state.hostsCalledAt = null;
  for (const entrant of state.entrants)
    if (entrant.stage === "pinged" && entrant.pingedAt !== null) entrant.pingedAt = now;
  // Until the game is open, the terms may still be put right.
  if (state.phase === "opening") Object.assign(state, { buyIn, seats });
  if (state.buyIn === buyIn && state.seats === seats) return;
  throw new Error(`Game ${gameId} has a table of ${state.seats} seats, at a buy-in of ${state.buyIn} base units.`);
}

/** Hands the events over, one at a time. It waits on no timer while there are none, so it keeps no process alive. */
async function tell(context: DriverContext, driver: Driver, onEvent: (event: TableEvent) => unknown): Promise<void> {
  const { keeper, clock, signal, onError } = context;
  while (!signal.aborted) {
    try {
      const event = await keeper.until(({ outbox: [first], told }) => first && { ...first, id: told + 1 });
      await onEvent(event);
      await keeper.update((draft) => noteTold(draft, event.id, clock.now()));
      if (event.type === "verified" || event.id === keeper.state.lockAfter?.id) driver.wake();
    } catch (error) {
      onError(error);
      await clock.sleep(RETRY_MS, signal).catch(() => {});
    }
  }
}
