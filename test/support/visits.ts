// Counts the rows that SQLite visits for each statement of this process, by running it again on another connection.
import Database from "better-sqlite3";
import { DefaultQueryExecutor } from "kysely";

/** A view cannot be written to, so a write is counted by the rows that it looks for. */
const asQuery = (statement) =>
  statement
    .trim()
    .replace(/^delete from/, "select 1 from")
    .replace(/^update (\S+) set .*?( where |$)/s, "select 1 from $1$2")
    .replace(/^insert into \S+ (select .*?)( on conflict.*)?$/s, "$1")
    // With both of these, SQLite would first copy the whole view.
    .replace(/^select distinct(?=.* left join )/, "select");

/** Until `stop`, `most` has the most rows that each statement has visited. All must be meant for `file`. */
export function countVisits(file) {
  const counting = new Database(file);
  let visits = 0;
  counting.function("visit", { varargs: true }, () => ++visits);
  // Each table is hidden behind a view that counts. The planner is told that it drops no row, so the plan stays the same.
  for (const table of counting.prepare("select name from sqlite_schema where type = 'table'").pluck().all())
    counting.exec(`create temp view ${table} as select * from main.${table} where likelihood(visit(rowid), 1.0)`);

  const most = new Map();
  const seen = new Set();

  function count({ sql, parameters }) {
    const query = asQuery(sql);
    const key = sql + parameters;
    if (!/^(select|with)/.test(query) || seen.has(key)) return;
    seen.add(key);
    visits = 0;
    const wanted = query.split("?").length - 1;
    counting.prepare(query).all(parameters.slice(parameters.length - wanted));
    most.set(sql, Math.max(most.get(sql) ?? 0, visits));
  }

  // Every statement passes here, even one that another thread will run.
  const executor = DefaultQueryExecutor.prototype;
  const { executeQuery } = executor;
  executor.executeQuery = function (compiled, ...rest) {
    count(compiled);
    return executeQuery.call(this, compiled, ...rest);
  };
  return { most, stop: () => (Object.assign(executor, { executeQuery }), counting.close()) };
}
