// /readyz and /metrics. They hold only counts, and what the chain shows anyway.
import { Gauge, Registry } from "@prometheus-io/client";
import { Hono } from "hono";
import { formatEther, formatUnits } from "viem";
import { HOUR_MS } from "../game/time.ts";
import { type Part, PARTS } from "../health/health.ts";
import type { Context } from "../service/context.ts";
import { hostLossOf } from "../service/host.ts";
import { buyInOf } from "../service/lobby.ts";
import { heldGamesOf } from "./alerts.ts";

const PHASES = ["opening", "filling", "playing", "over"];

// Prometheus has only floats, so this is where amounts stop being exact.
const usdc = (amount: bigint): number => Number(formatUnits(amount, 6));

function registryOf(context: Context): Registry {
  const { store, health, readings, clock } = context;
  const registry = new Registry();

  /** What has not been read is left out, since a zero would be a claim. */
  function gauge(name: string, help: string, read: () => number | undefined): void {
    function collect(this: Gauge): void {
      const value = read();
      if (value === undefined) this.remove();
      else this.set(value);
    }
    new Gauge({ name: `island_referee_${name}`, help, registers: [registry], collect });
  }

  function gauges(name: string, help: string, label: string, values: string[], read: (value: string) => number): void {
    function collect(this: Gauge): void {
      for (const value of values) this.labels(value).set(read(value));
    }
    new Gauge({ name: `island_referee_${name}`, help, labelNames: [label], registers: [registry], collect });
  }

  const isDown = (part: string): number => Number(health.partsDown().includes(part as Part));
  const gamesIn = (wanted: string): number => store.live().filter(({ phase }) => phase === wanted).length;
  const rejected = (): number => store.live().filter(({ phase, reason }) => phase === "over" && reason !== null).length;
  const waitedSeconds = (): number => Math.max(clock.now() - store.outbox.nextDueAt(), 0) / 1000;

  gauges("part_down", "1 while a part of the referee is down.", "part", Object.keys(PARTS), isDown);
  gauges("games", "The games that are not done.", "phase", PHASES, gamesIn);
  gauge("games_held", "The games with players that are held.", () => heldGamesOf(context));
  gauge("results_rejected", "The games whose result the approver has rejected.", rejected);
  gauge("paused", "1 while the referee takes no new players.", () => Number(store.controls.isPaused()));
  gauge("letters_waiting", "The letters that have not gone out.", () => store.outbox.queue().letters);
  gauge("letter_overdue_seconds", "For how long a letter has been due.", waitedSeconds);
  gauge("letters_undelivered", "Letters that bounced or were refused in the last hour.", () =>
    store.outbox.undeliveredSince(clock.now() - HOUR_MS),
  );
  gauge("oracle_ready", "1 where the oracle was ready when last asked.", () => Number(readings.oracleMisses === 0));
  gauge("disk_free_bytes", "The room on the database's disk.", () => readings.diskFreeBytes);
  gauge("buy_in_usdc", "The buy-in of a standard table.", () => usdc(buyInOf(context, "standard")));
  gauge("host_usdc", "The host's USDC.", () => readings.hostFunds && usdc(readings.hostFunds.usdc));
  gauge("host_eth", "The host's ETH.", () => readings.hostFunds && Number(formatEther(readings.hostFunds.wei)));
  gauge("host_loss_usdc", "What the host has lost, or has at stake, in a day.", () => usdc(hostLossOf(context)));
  return registry;
}

export function monitorRoutes(context: Context): Hono {
  const { health, readings } = context;
  const registry = registryOf(context);
  const app = new Hono();
  app.get("/readyz", (c) => {
    const down = [...health.partsDown(), ...(readings.oracleMisses > 0 ? ["oracle"] : [])];
    return c.json({ ready: down.length === 0, down }, down.length === 0 ? 200 : 503);
  });
  app.get("/metrics", async (c) => c.text(await registry.metrics(), 200, { "content-type": registry.contentType }));
  return app;
}
