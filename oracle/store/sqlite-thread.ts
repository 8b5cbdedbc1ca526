// The thread that runs long reads. SQLite cannot pause a statement, and one that sorts a whole table can take a second.
import { parentPort, workerData } from "node:worker_threads";
import Database from "better-sqlite3";
import { LRUCache } from "lru-cache";
import { openSqlite } from "../sqlite/open.ts";

export interface Question {
  sql: string;
  parameters: readonly unknown[];
}

export type Reply = { rows: unknown[] } | { message: string; code: string };

let database: Database.Database | undefined;

const open = (): Database.Database => openSqlite(workerData as string, { readonly: true, fileMustExist: true });

/** A list runs the same few statements for each of its games. */
const statements = new LRUCache<string, Database.Statement>({
  max: 50,
  memoMethod: (sql) => (database ??= open()).prepare(sql),
});

function answer({ sql, parameters }: Question): Reply {
  try {
    const statement = statements.memo(sql);
    if (statement.reader) return { rows: statement.all(parameters) };
    statement.run(parameters);
    return { rows: [] };
  } catch (error) {
    // An error that crosses to another thread loses its class and its code.
    const { message, code = "" } = error as NodeJS.ErrnoException;
    return { message, code };
  }
}

parentPort?.on("message", (question: Question | null) => {
  if (question) return parentPort?.postMessage(answer(question));
  database?.close();
  parentPort?.close();
});
