// The connections to PostgreSQL, and a watch for one that has gone silent.
// The pool of the `pg` package cannot fall back from TLS, turn away those who wait, or close while a query hangs.
import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { PostgresPool, PostgresPoolClient } from "kysely";
import type { Fault } from "../engine.ts";
import { type Activity, endAbandoned, LONGEST_COMMIT_SECONDS, readActivity, tagOf } from "./activity.ts";
import { Connection, isQuerysFault } from "./connection.ts";
import { ConnectError, connectSeconds, dial, type Dialed, hangUp, within } from "./dial.ts";
import type { Server, Target } from "./target.ts";

export const MOST_CONNECTIONS = 10;

// Time is counted in ticks, so that a pause of this process is not taken for the server's silence.
const TICKS_A_SECOND = 4;
const IDLE_TICKS = 10 * TICKS_A_SECOND;
const QUEUE_TICKS = 5 * TICKS_A_SECOND;
/** For a query of which the server will not say whether it runs, as when it has no connection to spare. */
const BLIND_TICKS = 30 * TICKS_A_SECOND;
/** One miss may be a query that was still on its way. */
const MOST_MISSES = 3;
const MOST_ABANDONED = 100;

/** Says nothing against the database, which may be serving all its connections well. */
class BusyError extends Error {}

/** A server that is starting up or shutting down. */
const CANNOT_CONNECT_NOW = "57P03";

const isDown = (error: unknown): boolean =>
  error instanceof ConnectError && (error.answer ?? CANNOT_CONNECT_NOW) === CANNOT_CONNECT_NOW;

export function faultOf(error: unknown): Fault | undefined {
  if (isQuerysFault(error) || error instanceof BusyError) return undefined;
  return isDown(error) ? "down" : "failing";
}

interface Turn {
  ticks: number;
  isPrompt: boolean;
  resolve: () => void;
  reject: (error: Error) => void;
}

export class Pool implements PostgresPool {
  readonly options = {};
  /** The same pool, for those who go to the front of its queue. */
  readonly front: PostgresPool = { options: {}, connect: () => this.#connect(true), end: () => this.end() };
  readonly #target: Target;
  readonly #id = randomUUID();
  readonly #closing = new AbortController();
  readonly #busy = new Set<Connection>();
  readonly #queue: Turn[] = [];
  readonly #timer = setInterval(() => this.#tick(), 1000 / TICKS_A_SECOND).unref();
  #idle: Connection[] = [];
  /** The tags of the latest connections that were lost in use. */
  #abandoned: string[] = [];
  #turnsTaken = 0;
  #dialed = 0;
  #lastServer: Server | undefined;
  #isChecking = false;
  /** Whether the last to get a connection went ahead of others. */
  #wasPrompt = false;

  constructor(target: Target) {
    this.#target = target;
    setMaxListeners(0, this.#closing.signal);
  }

  connect(): Promise<PostgresPoolClient> {
    return this.#connect(false);
  }

  async #connect(isPrompt: boolean): Promise<PostgresPoolClient> {
    if (this.#turnsTaken < MOST_CONNECTIONS) this.#turnsTaken++;
    else await new Promise<void>((resolve, reject) => this.#queue.push({ ticks: 0, isPrompt, resolve, reject }));
    try {
      this.#idle = this.#idle.filter(({ lost }) => !lost);
      const connection = this.#idle.pop() ?? (await this.#open());
      this.#busy.add(connection);
      const query = connection.query.bind(connection) as unknown as PostgresPoolClient["query"];
      return { query, release: () => this.#release(connection) };
    } catch (error) {
      if (isDown(error)) this.#turnAway(error as Error);
      this.#passTurn();
      throw error;
    }
  }

  /** Waits for nothing. The server rolls back a transaction that is under way. */
  end(): Promise<void> {
    const closed = new BusyError("it was closed");
    clearInterval(this.#timer);
    this.#closing.abort(closed);
    this.#dropAll(closed);
    return Promise.resolve();
  }

  async #dial(): Promise<Dialed> {
    const dialed = await dial(this.#target, this.#closing.signal, this.#lastServer);
    this.#lastServer = dialed.server;
    return dialed;
  }

  async #open(): Promise<Connection> {
    const { client } = await this.#dial();
    return new Connection(client, tagOf(this.#id, ++this.#dialed));
  }

  #release(connection: Connection): void {
    this.#busy.delete(connection);
    if (this.#closing.signal.aborted) connection.close(this.#closing.signal.reason as Error);
    if (connection.lost) {
      this.#abandoned = [...this.#abandoned, connection.tag].slice(-MOST_ABANDONED);
      // What ended one has most likely ended the others, and each would cost a request to find out.
      this.#dropIdle(connection.lost);
    } else {
      connection.idleTicks = 0;
      this.#idle.push(connection);
    }
    this.#passTurn();
  }

  #passTurn(): void {
    // By turns, so that a flood of prompt reads cannot keep the sender from a connection.
    const place = this.#wasPrompt ? 0 : this.#queue.findIndex(({ isPrompt }) => isPrompt);
    const [next] = this.#queue.splice(Math.max(place, 0), 1);
    this.#wasPrompt = place > 0;
    if (next) next.resolve();
    else this.#turnsTaken--;
  }

  #turnAway(reason: Error): void {
    for (const { reject } of this.#queue.splice(0)) reject(reason);
  }

  #dropIdle(reason: Error): void {
    for (const connection of this.#idle.splice(0)) connection.close(reason);
  }

  #dropAll(reason: Error): void {
    this.#turnAway(reason);
    this.#dropIdle(reason);
    for (const connection of this.#busy) connection.close(reason);
  }

  #tick(): void {
    for (const connection of this.#idle) {
      if (++connection.idleTicks === IDLE_TICKS) connection.close(new Error("the connection was idle"));
    }
    for (const turn of this.#queue) turn.ticks++;
    while ((this.#queue[0]?.ticks ?? 0) > QUEUE_TICKS) {
      this.#queue.shift()?.reject(new BusyError(`all ${MOST_CONNECTIONS} connections are busy`));
    }
    for (const connection of this.#busy) connection.tick();

    const slow = [...this.#busy].filter(({ waiting }) => waiting && waiting.ticks >= TICKS_A_SECOND);
    if (!this.#isChecking && slow.some(({ waiting }) => (waiting?.ticks ?? 0) % TICKS_A_SECOND === 0))
      void this.#check(slow);
  }

  /** Closes those of the slow connections that will get no answer, or all of them if the server gives none. */
  async #check(slow: Connection[]): Promise<void> {
    const asked = slow.map((connection) => ({ connection, waiting: connection.waiting }));
    this.#isChecking = true;
    const activity = await this.#readActivity().catch((error: Error) => error);
    this.#isChecking = false;

    for (const { connection, waiting } of asked) {
      // Its answer came meanwhile.
      if (!waiting || waiting !== connection.waiting) continue;
      if (isDown(activity)) return this.#dropAll(activity as Error);
      if (!activity || activity instanceof Error) {
        if (waiting.ticks > BLIND_TICKS) connection.close(new Error("a query got no answer"));
      } else if (activity.commitHangs) {
        const hang = new Error(`a commit has waited over ${LONGEST_COMMIT_SECONDS} s for the disk or a standby`);
        this.#turnAway(hang);
        connection.close(hang);
      } else {
        waiting.misses = activity.working.has(connection.tag) ? 0 : waiting.misses + 1;
        if (waiting.misses >= MOST_MISSES) connection.close(new Error("the connection went silent"));
      }
    }
  }

  async #readActivity(): Promise<Activity | undefined> {
    const { client } = await this.#dial();
    try {
      return await within(connectSeconds(this.#target), client, this.#closing.signal, async () => {
        if (this.#abandoned.length > 0) await endAbandoned(client, this.#abandoned);
        return readActivity(client);
      });
    } catch (error) {
      throw isQuerysFault(error) ? error : new ConnectError([error as Error]);
    } finally {
      hangUp(client);
    }
  }
}
