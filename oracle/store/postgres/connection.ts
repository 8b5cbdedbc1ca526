// One connection of the pool, which knows how long its query has gone without a word from the server.
import type { Socket } from "node:net";
import pg from "pg";
import { hangUp } from "./dial.ts";

/** The SQLSTATEs that blame the server or the connection, and not the query. 25006 is a write on a standby. */
const SERVERS_FAULT = /^(08|28|3D|53|57P|58|XX|25006|25P03|55P03)/;

export const isQuerysFault = (error: unknown): boolean =>
  error instanceof pg.DatabaseError && !SERVERS_FAULT.test(error.code ?? "");

/** The server has waited for a lock until `lock_timeout`. */
export const isLocked = (error: unknown): boolean => error instanceof pg.DatabaseError && error.code === "55P03";

export class Connection {
  /** A comment in front of each query. It shows in pg_stat_activity, even behind a pooler, which hides process ids. */
  readonly tag: string;
  /** Why it can no longer be used. */
  lost: Error | undefined;
  /** The query under way: for how many of the pool's ticks it has been silent, and how many checks found no one at it. */
  waiting: { ticks: number; misses: number } | undefined;
  idleTicks = 0;
  readonly #client: pg.Client;
  #bytesRead = 0;

  constructor(client: pg.Client, tag: string) {
    this.#client = client;
    this.tag = tag;
    client.on("error", (error) => this.close(error));
  }

  async query(text: string, values: unknown[]): Promise<pg.QueryResult> {
    if (this.lost) throw this.lost;
    this.waiting = { ticks: 0, misses: 0 };
    try {
      return await this.#client.query(`${this.tag} ${text}`, values);
    } catch (error) {
      if (isQuerysFault(error)) throw error;
      // After a failover, only a new connection finds the new primary.
      throw this.close(error as Error);
    } finally {
      this.waiting = undefined;
    }
  }

  tick(): void {
    const { bytesRead } = this.#client.connection.stream as Socket;
    // A large answer on a slow line is still arriving long after the server is done with it.
    if (this.waiting && bytesRead !== this.#bytesRead) this.waiting = { ticks: 0, misses: 0 };
    this.#bytesRead = bytesRead;
    if (this.waiting) this.waiting.ticks++;
  }

  /** Destroys the socket, which fails the query under way. Returns the first reason that it was given. */
  close(reason: Error): Error {
    if (!this.lost) hangUp(this.#client);
    return (this.lost ??= reason);
  }
}
