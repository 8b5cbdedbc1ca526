// A look into the oracle's database, for the promises that no route shows.
import Database from "better-sqlite3";
import pg from "pg";

/** `close` lets go of the database until the next query. */
export function openStored(location) {
  let connection;
  const isPostgres = location.startsWith("postgres://");
  return {
    async query(sql) {
      if (isPostgres)
        return (await (connection ??= new pg.Pool({ connectionString: location, max: 1 })).query(sql)).rows;
      return (connection ??= new Database(location, { readonly: true })).prepare(sql).all();
    },
    async close() {
      const closing = connection;
      connection = undefined;
      await (isPostgres ? closing?.end() : closing?.close());
    },
  };
}
