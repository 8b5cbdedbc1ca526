// A second connection to a SQLite file, for reading only, in a thread of its own. It starts when it is first used.
import { once } from "node:events";
import { extname } from "node:path";
import { Worker } from "node:worker_threads";
import Database from "better-sqlite3";
import {
  type DatabaseConnection,
  type Dialect,
  DummyDriver,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from "kysely";
import type { Question, Reply } from "./sqlite-thread.ts";

/** A .ts file in a checkout, and a .js file once it is built. */
const THREAD = new URL(`sqlite-thread${extname(import.meta.url)}`, import.meta.url);

class ThreadDriver extends DummyDriver {
  readonly #file: string;
  #thread: Worker | undefined;

  constructor(file: string) {
    super();
    this.#file = file;
  }

  /** Kysely gives SQLite's connection to one caller at a time, so each reply is to the last question. */
  override acquireConnection(): Promise<DatabaseConnection> {
    return Promise.resolve({
      executeQuery: ({ sql, parameters }) => this.#ask({ sql, parameters }),
      streamQuery() {
        throw new Error("A long read cannot be streamed.");
      },
    });
  }

  override async destroy(): Promise<void> {
    if (!this.#thread) return;
    this.#thread.postMessage(null);
    await once(this.#thread, "exit");
  }

  #start(): Worker {
    // It keeps no rows between two questions, so a small nursery is enough.
    const resourceLimits = { maxYoungGenerationSizeMb: 4 };
    const thread = new Worker(THREAD, { workerData: this.#file, execArgv: [], resourceLimits });
    const forget = (): void => void (this.#thread === thread && (this.#thread = undefined));
    return thread.on("error", forget).on("exit", forget);
  }

  async #ask<Row>(question: Question): Promise<QueryResult<Row>> {
    const thread = (this.#thread ??= this.#start());
    thread.postMessage(question);
    const [reply] = (await once(thread, "message")) as [Reply];
    if ("rows" in reply) return { rows: reply.rows as Row[] };
    throw new Database.SqliteError(reply.message, reply.code);
  }
}

export const inThread = (file: string): Dialect => ({
  createAdapter: () => new SqliteAdapter(),
  createDriver: () => new ThreadDriver(file),
  createIntrospector: (db) => new SqliteIntrospector(db),
  createQueryCompiler: () => new SqliteQueryCompiler(),
});
