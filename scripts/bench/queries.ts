// Verdicts and GraphQL beside a bare server and Ponder, and what ten times the deposits cost.
import { depositKey } from "../../oracle/games/ledger.ts";
import { type Running, startBareServer, startOracle, startPonder, using } from "./contenders.ts";
import { type History, sampleDeposits, writeHistory } from "./history.ts";
import { rateOf, type Request } from "./load.ts";
import { figure, inRounds, mediansOf, target } from "./report.ts";

const SAMPLE = 1_000;
const SHAPE = { gamesPerBlock: 50, packed: true };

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
  const history = await writeHistory({ ...SHAPE, deposits: 20_000, forPonder: true });
  const ponder = await using(startPonder(history), async (running) => ({
    megabytes: running.peakMegabytes(),
    rate: await pointQueryRate(running, history, "String"),
  }));
  const { bare, ...rates } = mediansOf(
    await using(startBareServer(), (server) =>
      using(startOracle(history), (oracle) =>
        inRounds(async () => ({
          bare: await rateOf(server.url, [{ path: "/" }], "ok"),
          '"yes" verdicts': await verdictRate(oracle, history),
          "GraphQL point queries": await pointQueryRate(oracle, history, "ID"),
        })),
      ),
    ),
  );
  await history.stop();

  console.log("\nAnswers over 16 connections, with 20,000 deposits");
  figure("a bare node:http server", bare, "/s");
  figure("Ponder's point queries", ponder.rate, "/s");
  figure("Ponder's peak memory", ponder.megabytes, "MB");
  for (const [name, rate] of Object.entries(rates)) {
    figure(name, rate, "/s");
    target("  of the bare server's rate", (100 * rate) / bare, "%", "at least", 10);
    target("  against Ponder", rate / ponder.rate, "×", "at least", 4);
  }
}

/** In turns, since a shared machine's speed drifts over the minutes that the large history takes to write. */
export async function benchGrowth(): Promise<void> {
  const small = await writeHistory({ ...SHAPE, deposits: 20_000 });
  const large = await writeHistory({ ...SHAPE, deposits: 200_000 });
  const rounds = await inRounds(() =>
    using(startOracle(large), (larger) =>
      using(startOracle(small), async (smaller) => ({
        seconds: larger.seconds,
        times: larger.seconds / smaller.seconds,
        megabytes: larger.peakMegabytes(),
        share: (await verdictRate(larger, large)) / (await verdictRate(smaller, small)),
      })),
    ),
  );
  await Promise.all([small.stop(), large.stop()]);
  const { seconds, times, share } = mediansOf(rounds);

  console.log("\n200,000 deposits");
  figure("the oracle", seconds, "s");
  target("  against 20,000", times, "×", "at most", 12);
  target("its peak memory", Math.max(...rounds.map(({ megabytes }) => megabytes)), "MB", "at most", 300);
  target("its verdicts, of their rate with 20,000", 100 * share, "%", "at least", 80);
}
