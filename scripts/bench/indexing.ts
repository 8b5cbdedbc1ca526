// A first sync and the queries after it, beside a bare fetch, a bare server and Ponder.
import { runBareFetch, type Running, startBareServer, startOracle, startPonder } from "./contenders.ts";
import { type History, sampleDeposits, writeHistory } from "./history.ts";
import { rateOf, type Request } from "./load.ts";
import { figure, median, target } from "./report.ts";

const ROUNDS = 3;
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
    body: JSON.stringify({ query, variables: { id: `${gameId}-${wallet.toLowerCase()}` } }),
  }));
  return rateOf(url, requests, '"status":"HELD"');
}

async function using<Value>(
  starting: Promise<Running>,
  measure: (running: Running) => Value | Promise<Value>,
): Promise<Value> {
  const running = await starting;
  try {
    return await measure(running);
  } finally {
    await running.stop();
  }
}

async function inRounds<Value>(measure: () => Promise<Value>): Promise<Value[]> {
  const values: Value[] = [];
  while (values.length < ROUNDS) values.push(await measure());
  return values;
}

export async function benchIndexing(): Promise<void> {
  const small = await writeHistory({ deposits: 20_000, gamesPerBlock: 50, forPonder: true });
  const logs = 2 * (20_000 + small.games + 1);
  const times = await inRounds(async () => ({
    bare: await using(runBareFetch(small, logs), ({ seconds }) => seconds),
    oracle: await using(startOracle(small), ({ seconds }) => seconds),
  }));
  const [bareSeconds, seconds] = [median(times.map(({ bare }) => bare)), median(times.map(({ oracle }) => oracle))];
  const ponder = await using(startPonder(small), async (running) => ({
    seconds: running.seconds,
    megabytes: running.peakMegabytes(),
    rate: await pointQueryRate(running, small, "String"),
  }));

  console.log("\n20,000 deposits into an empty database, from the first RPC call to ready");
  figure("a bare fetch and decode", bareSeconds, "s");
  figure("Ponder", ponder.seconds, "s");
  figure("Ponder's peak memory", ponder.megabytes, "MB");
  figure("the oracle", seconds, "s");
  target("the oracle against the bare fetch", seconds / bareSeconds, "×", "at most", 2);
  target("Ponder against the oracle", ponder.seconds / seconds, "×", "at least", 5);

  const rounds = await using(startBareServer(), (bare) =>
    using(startOracle(small), (oracle) =>
      inRounds(async () => ({
        bare: await rateOf(bare.url, [{ path: "/" }], "ok"),
        verdicts: await verdictRate(oracle, small),
        queries: await pointQueryRate(oracle, small, "ID"),
      })),
    ),
  );
  const medianOf = (name: keyof (typeof rounds)[number]): number => median(rounds.map((round) => round[name]));
  const bareRate = medianOf("bare");
  const rates = { '"yes" verdicts': medianOf("verdicts"), "GraphQL point queries": medianOf("queries") };

  console.log("\nAnswers over 16 connections");
  figure("a bare node:http server", bareRate, "/s");
  figure("Ponder's point queries", ponder.rate, "/s");
  for (const [name, rate] of Object.entries(rates)) {
    figure(name, rate, "/s");
    target("  of the bare server's rate", (100 * rate) / bareRate, "%", "at least", 10);
    target("  against Ponder", rate / ponder.rate, "×", "at least", 4);
  }

  const large = await writeHistory({ deposits: 200_000, gamesPerBlock: 50 });
  await using(startOracle(large), async (running) => {
    console.log("\n200,000 deposits");
    figure("the oracle", running.seconds, "s");
    target("  against 20,000", running.seconds / seconds, "×", "at most", 12);
    target("its peak memory", running.peakMegabytes(), "MB", "at most", 300);
    // In turns, since a shared machine's speed drifts over the minutes that the history takes to write.
    const shares = await using(startOracle(small), (smaller) =>
      inRounds(async () => (await verdictRate(running, large)) / (await verdictRate(smaller, small))),
    );
    target("its verdicts, of their rate with 20,000", 100 * median(shares), "%", "at least", 80);
  });
  await Promise.all([small.stop(), large.stop()]);
}
