// `pg.Pool` as Kysely takes it. After a time-out `pg` keeps the connection, and at the end it waits for each to be given
// back. A silent server would hold up both, so this closes the sockets itself.
import { Socket } from "node:net";
import type { PostgresPool, PostgresPoolClient } from "kysely";
import pg from "pg";
import { fromConnect, isQuerysFault, isUnanswered, PoolError } from "./faults.ts";

// Block numbers, nonces and times are the only bigint columns, and all are far below 2^53.
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);

/** These wait for no lock and scan no table, so they get as long as a new connection does. */
const INSTANT = /^(begin .* read only|commit|rollback)$/;

const closed = (): PoolError => new PoolError("it was closed");

export function createPool(config: pg.ClientConfig, max: number): PostgresPool {
  const { connectionTimeoutMillis: instantMs = 0, query_timeout: queryMs = 0 } = config;
  const sockets = new Set<Socket>();

  function newSocket(): Socket {
    const socket = new Socket().once("close", () => sockets.delete(socket));
    sockets.add(socket);
    return socket;
  }

  /** Fails every query under way. What has silenced one connection has most likely silenced them all. */
  function hangUp(reason: PoolError): PoolError {
    for (const socket of sockets) socket.destroy(reason);
    return reason;
  }

  const pool = new pg.Pool({ ...config, max, types, stream: newSocket });
  // A lost connection fails its next query. Unheard, these events would end the process.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));

  function lend(client: pg.PoolClient): PostgresPoolClient {
    let isLost = false;
    async function query(text: string, values: unknown[]): Promise<pg.QueryResult> {
      const request = { text, values, query_timeout: INSTANT.test(text) ? instantMs : queryMs };
      try {
        return await client.query(request);
      } catch (error) {
        // After a failover, only a new connection finds the new primary.
        isLost ||= !isQuerysFault(error);
        if (!isUnanswered(error)) throw error;
        throw hangUp(new PoolError(`a query got no answer in ${request.query_timeout / 1000} s`, "failing"));
      }
    }
    return { query: query as unknown as PostgresPoolClient["query"], release: () => client.release(isLost) };
  }

  function refuse(error: unknown): never {
    if (pool.ending) throw closed();
    if (isUnanswered(error)) throw hangUp(new PoolError(`no answer in ${instantMs / 1000} s`, "down"));
    throw fromConnect(error);
  }

  return {
    options: {},
    connect: () => pool.connect().then(lend, refuse),
    end() {
      void pool.end();
      hangUp(closed());
      return Promise.resolve();
    },
  };
}
