// Posts each alert to the operator's webhook. It keeps nothing on disk, so it can tell of a disk that is full.
import { createHash } from "node:crypto";
import { type Alert, postWebhook, type WebhookEvent, type WebhookOptions } from "island-escrow/webhooks";
import { inUtc } from "../game/time.ts";
import { type Context, repeat } from "../service/context.ts";
import { alertsOf } from "./alerts.ts";

const LOOK_MS = 10_000;
const LONGEST_PAUSE_MS = 600_000;
/** Alerts that have been delivered, and those that wait. */
const MOST_REMEMBERED = 1_000;

/** The same alert has the same id after a restart, so a receiver can drop the repeat. */
function idOf({ account }: Context, { code, cause, gameId }: Alert): string {
  const hash = createHash("sha256").update([account.address, code, cause, gameId].join(" "));
  return `msg_${hash.digest("hex").slice(0, 32)}`;
}

function eventOf({ oracle, clock, publicUrl }: Context, { code, cause, text, gameId }: Alert): WebhookEvent {
  const url = gameId === undefined ? publicUrl() : `${publicUrl()}/games/${gameId}`;
  const data = { ...oracle.deployment, gameId: gameId?.toString() ?? null, cause, text, url };
  return { type: `alert.${code}`, timestamp: inUtc(clock.now()), data };
}

/** It runs until the referee stops. */
export function keepAlerting(context: Context, webhook: WebhookOptions): Promise<void> {
  const { clock, log, signal } = context;
  /** By id, oldest first. One that has been delivered is null. */
  const events = new Map<string, WebhookEvent | null>();

  /** Resolves with how long to pause. */
  async function deliverAll(): Promise<number> {
    for (const [id, event] of events) {
      if (event === null) continue;
      const { delivered, summary, retryAfterMs } = await postWebhook(webhook, id, event, signal);
      if (!delivered) {
        log.warn({ type: event.type, answer: summary }, "the webhook did not take an alert, which is kept");
        return Math.min(Math.max(retryAfterMs, LOOK_MS), LONGEST_PAUSE_MS);
      }
      events.set(id, null);
    }
    return LOOK_MS;
  }

  async function look(): Promise<void> {
    for (const alert of alertsOf(context)) {
      const id = idOf(context, alert);
      if (!events.has(id)) events.set(id, eventOf(context, alert));
    }
    for (const id of [...events.keys()].slice(0, -MOST_REMEMBERED)) events.delete(id);
    await clock.sleep(await deliverAll(), signal);
  }
  return repeat(context, () => true, look);
}
