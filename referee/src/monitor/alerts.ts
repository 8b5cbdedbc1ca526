// What the operator should act on now. referee/docs/alerts.yml has the same thresholds.
import { formatUsdc } from "island-escrow";
import type { Alert } from "island-escrow/webhooks";
import { formatEther, parseEther } from "viem";
import { HOUR_MS, inUtc, MINUTE_MS } from "../game/time.ts";
import { PARTS } from "../health/health.ts";
import type { Context } from "../service/context.ts";
import { whyHeld } from "../service/holds.ts";
import { hostLimitOf, mayHostStake } from "../service/host.ts";
import { buyInOf } from "../service/lobby.ts";
import type { Funds } from "./readings.ts";

export const LEAST_FREE_BYTES = 500e6;
/** Enough for dozens of deposits on Base. */
export const LEAST_WEI = parseEther("0.0001");
const LETTER_WAIT_MS = 5 * MINUTE_MS;
const MANY_UNDELIVERED = 3;
const MANY_MISSES = 2;

export const heldGamesOf = (context: Context): number =>
  context.store.live().filter((game) => whyHeld(context, game) !== null).length;

/** Nothing where the host can pay for one more game. */
export function whyHostCannotPay(context: Context, { usdc, wei }: Funds): string | undefined {
  const buyIn = buyInOf(context, "standard");
  if (usdc >= buyIn && wei >= LEAST_WEI) return undefined;
  const has = `The host ${context.host?.account.address} has ${formatUsdc(usdc)} and ${formatEther(wei)} ETH.`;
  return `${has} Send it at least ${formatUsdc(buyIn)} and ${formatEther(LEAST_WEI)} ETH.`;
}

/** An alert is sent once for each cause. So a date or an hour as its cause makes it a reminder. */
export function alertsOf(context: Context): Alert[] {
  const { store, health, readings, host, clock } = context;
  const now = clock.now();
  const [day, hour] = [inUtc(now).slice(0, 10), inUtc(now).slice(0, 13)];
  const alerts: Alert[] = [];

  const heldGames = heldGamesOf(context);
  for (const part of health.partsDown()) {
    const text = `Games are held, because ${PARTS[part]}. Those that have players: ${heldGames}.`;
    alerts.push({ code: "games_held", cause: `${hour}:${part}`, text });
  }
  for (const { id: gameId, phase, operatorHold, callOff, reason, resultHash } of store.live()) {
    const raise = (code: string, cause: string, text: string): number =>
      alerts.push({ code, cause, gameId, text: `Game ${gameId} ${text}` });
    if (operatorHold && phase === "playing") raise("games_held", hour, `is held from the desk: ${operatorHold.reason}`);
    if (callOff !== null) raise("called_off", "", `is called off. ${callOff}`);
    if (phase === "over" && reason !== null)
      raise("result_rejected", String(resultHash), `has had its result rejected: ${reason}`);
  }

  const { letters, oldestAt } = store.outbox.queue();
  if (store.outbox.nextDueAt() <= now - LETTER_WAIT_MS) {
    const text = `Mail is not going out. Letters that wait: ${letters}, the oldest since ${inUtc(oldestAt ?? now)}.`;
    alerts.push({ code: "mail_stuck", cause: hour, text });
  }
  const undelivered = store.outbox.undeliveredSince(now - HOUR_MS);
  if (undelivered >= MANY_UNDELIVERED) {
    const text = `${undelivered} letters have bounced or been refused in the last hour.`;
    alerts.push({ code: "mail_bouncing", cause: day, text });
  }

  const unfunded = readings.hostFunds && whyHostCannotPay(context, readings.hostFunds);
  if (unfunded) alerts.push({ code: "host_unfunded", cause: day, text: unfunded });
  if (host && hostLimitOf(context) > 0n && !mayHostStake(context, buyInOf(context, "standard"))) {
    const text = `The host has reached its daily limit of ${formatUsdc(hostLimitOf(context))}, so a bot takes its seat.`;
    alerts.push({ code: "host_rests", cause: day, text });
  }

  const { diskFreeBytes = Infinity, oracleMisses } = readings;
  if (diskFreeBytes < LEAST_FREE_BYTES) {
    const text = `The database's disk has ${Math.floor(diskFreeBytes / 1e6)} MB free. A full one holds every game.`;
    alerts.push({ code: "disk_low", cause: day, text });
  }
  if (oracleMisses >= MANY_MISSES)
    alerts.push({ code: "oracle_away", cause: hour, text: "The oracle is not ready, so joins and results wait." });
  return alerts;
}
