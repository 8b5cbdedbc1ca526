// Verdicts and GraphQL beside a bare server and Ponder, and what ten times the deposits cost.
import { depositKey } from "../../oracle/games/ledger.ts";
import { type Running, startBareServer, startOracle, startPonder, using } from "./contenders.ts";
import { DEPOSITS, type History, PACKED, sampleDeposits, usualHistory, writeHistory } from "./history.ts";
import { rateOf, type Request } from "./load.ts";
import { atLeast, atMost, figure, inRounds, mediansOf, printTable } from "./report.ts";
import { startPostgres } from "./support.ts";

const SAMPLE = 1_000;

function verdictRate({ url }: Running, history: History): Promise<number> {
  const requests = sampleDeposits(history, SAMPLE).map(({ gameId, wallet }) => ({
    path: `/v1/deposits/${wallet}?gameId=${gameId}`,
  }));
  return rateOf(url, requests, '"ok":true');
}

/** The two servers call an id's type by different names. */
function pointQueryRate({ url }: Running, history: History, idType: string): Promise<number> {
  const query = `query ($id: ${idType}!) { deposit(id: $id) { wallet amount status transactionHash } }`;
  const requests = sampleDeposits(history, SAMPLE).map(({ gameId, wallet }): Request => ({
    path: "/graphql",
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ query, variables: { id: depositKey(BigInt(gameId), wallet) } }),
  }));
  return rateOf(url, requests, '"status":"HELD"');
}

export async function benchRates(): Promise<void> {
  const history = await usualHistory();
  const ponder = await using(startPonder(history), (running) => pointQueryRate(running, history, "String"));
  const postgres = await startPostgres();
  const database = await postgres.newDatabase();
  const servers = [
    await startBareServer(),
    await startOracle(history),
    await startOracle(history, { ISLAND_DATABASE: database }),
  ] as const;
  // Autovacuum does this within a minute of a first sync. Until then, the planner guesses.
  await postgres.query("analyze", database);
  const [bareServer, onSqlite, onPostgres] = servers;
  const { bare, ...rates } = mediansOf(
    await inRounds(async () => ({
      bare: await rateOf(bareServer.url, [{ path: "/" }], "ok"),
      '"Yes" verdicts, SQLite': await verdictRate(onSqlite, history),
      "GraphQL point queries, SQLite": await pointQueryRate(onSqlite, history, "ID"),
      '"Yes" verdicts, PostgreSQL': await verdictRate(onPostgres, history),
      "GraphQL point queries, PostgreSQL": await pointQueryRate(onPostgres, history, "ID"),
    })),
  );
  await Promise.all(servers.map((server) => server.stop()));
  await postgres.stop();

  const rows = Object.entries(rates).map(([name, rate]) => {
    // PostgreSQL has no target, since here its server takes its time from the same cores.
    const [leastShare, leastLead] = name.endsWith("SQLite") ? [10, 4] : [0, 0];
    return [name, figure(rate), atLeast(leastShare, (100 * rate) / bare, "%"), atLeast(leastLead, rate / ponder, "×")];
  });
  printTable(["Answers", "A second", "Of a bare server", "Against Ponder"], rows);
}

/** In turns, since a shared machine's speed drifts over the minutes that the large history takes to write. */
export async function benchGrowth(): Promise<void> {
  const small = await usualHistory();
  const large = await writeHistory({ ...PACKED, deposits: 10 * DEPOSITS });
  const rounds = await inRounds(() =>
    using(startOracle(large), (larger) =>
      using(startOracle(small), async (smaller) => ({
        times: larger.seconds / smaller.seconds,
        megabytes: larger.peakMegabytes(),
        share: (await verdictRate(larger, large)) / (await verdictRate(smaller, small)),
      })),
    ),
  );
  await large.stop();
  const { times, share } = mediansOf(rounds);
  printTable(
    ["Ten times the deposits", "Measured", "Target"],
    [
      ["The first sync's time", atMost(12, times, "×"), "12×"],
      ["Its peak memory", atMost(300, Math.max(...rounds.map(({ megabytes }) => megabytes)), "MB"), "300 MB"],
      ["The rate of verdicts", atLeast(80, 100 * share, "%"), "80%"],
    ],
  );
}
