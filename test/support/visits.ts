// Counts the rows that SQLite visits for each statement of this process, by running it again on another connection.
import Database from "better-sqlite3";

/** A view cannot be written to, so a write is counted by the rows that it looks for. */
const asQuery = (statement) =>
  statement
    .trim()
    .replace(/^delete from/, "select 1 from")
    .replace(/^update (\S+) set .*?( where |$)/s, "select 1 from $1$2")
    .replace(/^insert into \S+ (select .*?)( on conflict.*)?$/s, "$1")
    // With both of these, SQLite would first copy the whole view.
    .replace(/^select distinct(?=.* left join )/, "select");

/** Until `stop`, `most` has the most rows that each statement on `file` has visited. */
export function countVisits(file) {
  const counting = new Database(file);
  let visits = 0;
  counting.function("visit", { varargs: true }, () => ++visits);
  // Each table is hidden behind a view that counts. The planner is told that it drops no row, so the plan stays the same.
  for (const table of counting.prepare("select name from sqlite_schema where type = 'table'").pluck().all())
    counting.exec(`create temp view ${table} as select * from main.${table} where likelihood(visit(rowid), 1.0)`);

  const statements = Object.getPrototypeOf(counting.prepare("select 1"));
  const real = { all: statements.all, run: statements.run };
  const most = new Map();
  const seen = new Set();

  function count({ source, database }, parameters) {
    const query = asQuery(source);
    const key = source + parameters;
    if (database.name !== file || !/^(select|with)/.test(query) || seen.has(key)) return;
    seen.add(key);
    visits = 0;
    const wanted = query.split("?").length - 1;
    real.all.call(counting.prepare(query), parameters.slice(parameters.length - wanted));
    most.set(source, Math.max(most.get(source) ?? 0, visits));
  }

  for (const [name, method] of Object.entries(real)) {
    statements[name] = function (...args) {
      count(this, args.flat());
      return method.apply(this, args);
    };
  }
  return { most, stop: () => (Object.assign(statements, real), counting.close()) };
}
