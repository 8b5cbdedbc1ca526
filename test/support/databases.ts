import { join } from "node:path";
import { tempFolder } from "./files.ts";
import { needsPostgres, startPostgres } from "./postgres.ts";

/**
 * Defines the same tests for each database. `newDatabase()` gives the location of an empty one. `postgres` is given
 * only for PostgreSQL, and is a running server by the time of the first hook or test.
 */
export function onEachDatabase(define) {
  describe("on SQLite", () => define({ newDatabase: async () => join(tempFolder(), "oracle.sqlite") }));
  needsPostgres.describe("on PostgreSQL", () => {
    const postgres = {};
    before(async () => Object.assign(postgres, await startPostgres()));
    define({ newDatabase: () => postgres.newDatabase(), postgres });
    after(() => postgres.stop());
  });
}
