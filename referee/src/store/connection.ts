import Database from "better-sqlite3";

/**
 * Prepares each statement once. A statement's memory lies outside V8's heap, so those of a busy referee would pile up
 * between two collections. A mode such as `pluck` stays with its statement.
 */
export class Connection extends Database {
  readonly #statements = new Map<string, unknown>();

  override prepare = ((sql: string) => {
    if (!this.#statements.has(sql)) this.#statements.set(sql, super.prepare(sql));
    return this.#statements.get(sql);
  }) as Database.Database["prepare"];
}
