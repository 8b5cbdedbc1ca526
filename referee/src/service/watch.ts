// The referee's rounds: it probes its own parts, notes that it is alive, and forgets what it no longer needs.
import { describeFault, forgetEndedTables } from "island-escrow/table";
import { isMailHandle } from "../game/handles.ts";
import { isOn } from "../game/holds.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../game/time.ts";
import type { Probed } from "../health/probes.ts";
import { ECHO_MINUTES } from "../mail/echo.ts";
import { prunePostmaster } from "../mail/postmaster.ts";
import { takeReadings } from "../monitor/readings.ts";
import { type Context, repeat } from "./context.ts";
import { noteAlive, playersOf } from "./holds.ts";
import { followResent } from "./result.ts";

/** A turn whose letter has waited so long would leave its player under ten minutes. */
const LETTER_WAIT_MS = 5 * MINUTE_MS;
const RECOVERY_MS = 5_000;
/** A relay may lock out whoever tries too often. */
const ECHO_RETRY_MS = 30_000;
const TRACE_SAVE_MS = 1_000;
export const MAIL_KEPT_MS = 30 * DAY_MS;
export const PROOFS_KEPT_MS = 180 * DAY_MS;

/** How often each part is probed while anybody's time runs. The chain is needed only for some signatures. */
const PROBED_EVERY_MS: Record<Probed, number> = {
  disk: MINUTE_MS,
  site: RECOVERY_MS,
  resolver: MINUTE_MS,
  listener: MINUTE_MS,
  route: ECHO_MINUTES * MINUTE_MS,
  chain: Infinity,
};

/** Whatever the relay answers, or however slow it is, letters that wait are what keeps players from playing. */
function senseBacklog({ store, health, clock }: Context): void {
  if (store.outbox.hasWaitedSince(clock.now() - LETTER_WAIT_MS)) health.fail("relay", LETTER_WAIT_MS);
  else health.mend("relay");
}

function keepProbing(context: Context, part: Probed): Promise<void> {
  const { store, health, check, clock, signal } = context;
  const needsPart = (handle: string): boolean => part === "disk" || isMailHandle(handle) === (part !== "site");
  const hasPlayers = (): boolean => store.live().some((game) => isOn(game) && playersOf(context, game).some(needsPart));
  let probedAt = 0;

  async function look(): Promise<void> {
    await clock.sleep(RECOVERY_MS, signal);
    const sinceMs = Math.abs(clock.now() - probedAt);
    const isDue = sinceMs >= PROBED_EVERY_MS[part] && hasPlayers();
    const isDown = health.partsDown().includes(part) && (part !== "route" || sinceMs >= ECHO_RETRY_MS);
    if (!isDue && !isDown) return;
    probedAt = clock.now();
    await check(part);
  }
  return repeat(context, () => true, look);
}

function prune({ store, databaseFile, postmasterFolder, clock }: Context): void {
  const now = clock.now();
  store.prune({ mailBefore: now - MAIL_KEPT_MS, proofsBefore: now - PROOFS_KEPT_MS });
  prunePostmaster(postmasterFolder, now - MAIL_KEPT_MS);
  forgetEndedTables(databaseFile);
}

/** At a stop. The next start then counts its downtime from now. */
export function takeLeave(context: Context): void {
  try {
    noteAlive(context);
    context.store.trace.save();
  } catch (error) {
    context.log.warn(describeFault(error));
  }
}

/** It runs until the referee stops. */
export function keepWatch(context: Context): void {
  const { health, clock, signal } = context;
  function every(ms: number, chore: (context: Context) => unknown): void {
    async function round(): Promise<void> {
      await chore(context);
      await clock.sleep(ms, signal);
    }
    void repeat(context, () => true, round);
  }

  if (context.mail) health.addSensor(() => senseBacklog(context));
  for (const part of Object.keys(PROBED_EVERY_MS)) void keepProbing(context, part as Probed);
  every(MINUTE_MS, noteAlive);
  every(MINUTE_MS, takeReadings);
  every(MINUTE_MS, followResent);
  every(TRACE_SAVE_MS, ({ store }) => store.trace.save());
  every(HOUR_MS, prune);
}
