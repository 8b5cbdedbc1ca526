import { join } from "node:path";
import { after, describe } from "node:test";
import { tempFolder } from "./files.ts";
import { needsPostgres, startPostgres } from "./postgres.ts";

/** Defines the same tests for each database. `newDatabase()` gives the location of an empty one. */
export function onEachDatabase(define) {
  describe("on SQLite", () => define({ newDatabase: async () => join(tempFolder(), "oracle.sqlite") }));
  describe("on PostgreSQL", needsPostgres, async () => {
    const postgres = await startPostgres();
    await define({ newDatabase: postgres.newDatabase, postgres });
    after(postgres.stop);
  });
}
