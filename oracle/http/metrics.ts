// GET /metrics. A scrape reads only memory: it costs no RPC call and no query, and works while either is failing.
import { Counter, Gauge, Histogram, Registry } from "@prometheus-io/client";
import type { FastifyInstance } from "fastify";
import { formatEther } from "viem";
import { GAME_ALERTS } from "../monitor/alerts.ts";
import type { Watch } from "../monitor/watch.ts";
import { usdcDecimal } from "../protocol/amounts.ts";
import type { Service } from "../service/context.ts";
import { described } from "./route.ts";

// Prometheus has only floats, so this is where amounts stop being exact. The surplus is taken before they do.
const usdc = (amount: bigint): number => Number(usdcDecimal(amount));
const eth = (wei: bigint): number => Number(formatEther(wei));

export function addMetrics(server: FastifyInstance, { key, store }: Service, watch: Watch): void {
  const registry = new Registry();
  const registers = [registry];
  const { readings } = watch;

  /** What has not been read is left out, since a zero would be a claim. */
  function gauge(name: string, help: string, read: () => number | undefined): void {
    new Gauge({
      name,
      help,
      registers,
      collect() {
        const value = read();
        if (value === undefined) this.remove();
        else this.set(value);
      },
    });
  }

  function counter(name: string, help: string, read: () => number): void {
    new Counter({
      name,
      help,
      registers,
      collect() {
        this.reset();
        this.inc(read());
      },
    });
  }

  function gauges<Value extends string>(
    name: string,
    help: string,
    label: string,
    values: readonly Value[],
    read: (value: Value) => number,
  ): void {
    new Gauge({
      name,
      help,
      registers,
      labelNames: [label],
      collect() {
        for (const value of values) this.set({ [label]: value }, read(value));
      },
    });
  }

  gauge("island_index_lag_seconds", "How old the index's view of the chain is.", () => watch.lagMs() / 1000);
  gauge("island_index_block", "The block that the index has reached.", () => readings.head?.number);

  const money = (name: string, help: string, pick: (funds: NonNullable<typeof readings.funds>) => bigint): void =>
    gauge(name, help, () => readings.funds && usdc(pick(readings.funds)));
  money("island_escrow_balance_usdc", "What the escrow holds.", ({ balance }) => balance);
  money("island_escrow_owed_usdc", "Unspent deposits and unclaimed credits, at the same block.", ({ owed }) => owed);
  money("island_escrow_surplus_usdc", "The balance less what is owed.", ({ balance, owed }) => balance - owed);

  gauge("island_operator_balance_eth", "What the operator has for gas.", () => readings.gas && eth(readings.gas.wei));
  gauge("island_operator_low_gas_eth", "The balance below which gas is low.", () => eth(watch.lowGas));
  gauge("island_transaction_wait_seconds", "How long the oldest transaction in flight has waited.", () =>
    readings.waiting ? readings.waiting.ms / 1000 : 0,
  );
  gauges(
    "island_foreign_transaction_timestamp_seconds",
    "When an operator transaction that this oracle did not send was last found, or 0.",
    "found_in",
    ["escrow", "nonce"],
    (source) => (readings.foreign[source]?.foundAt ?? 0) / 1000,
  );
  gauges(
    "island_game_alerts",
    "Games that need a person.",
    "code",
    GAME_ALERTS,
    (code) => readings.games.filter((alert) => alert.code === code).length,
  );
  gauge("island_webhooks_pending", "Webhooks that are not delivered yet.", () => readings.webhooksPending);
  counter(
    "island_watch_failures_total",
    "Readings for these metrics that failed, and left the old value standing.",
    () => readings.failures,
  );
  gauge("island_signer_up", "0 while the operator's key does not sign.", () => key && Number(!key.isFailing));
  counter("island_signer_failures_total", "Signatures that failed or took too long.", () => key?.failures ?? 0);
  gauge("island_database_up", "0 while the database fails or does not answer.", () => Number(store.failure === null));
  gauge("process_resident_memory_bytes", "Resident memory.", () => process.memoryUsage.rss());

  const requests = new Histogram({
    name: "island_http_request_duration_seconds",
    help: "Requests, by the route's pattern and the status of the answer.",
    labelNames: ["route", "status"],
    buckets: [0.005, 0.025, 0.1, 0.25, 1, 5],
    registers,
  });
  server.addHook("onResponse", ({ routeOptions }, { statusCode, elapsedTime }, done) => {
    requests.observe({ route: routeOptions.url ?? "none", status: statusCode }, elapsedTime / 1000);
    done();
  });

  const options = described({ name: "getMetrics", summary: "Metrics for Prometheus.", answer: "text/plain" });
  server.get("/metrics", options, async (_, reply) => reply.type(registry.contentType).send(await registry.metrics()));
}
