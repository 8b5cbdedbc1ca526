// Delivers what is queued for one receiver: several games side by side, and one delivery of each game at a time.
import type { Logger } from "pino";
import { Alarm } from "../protocol/alarm.ts";
import { SYSTEM_CLOCK } from "../protocol/time.ts";
import { explain } from "../rpc/errors.ts";
import { type Delivery, findDueDeliveries, updateDelivery } from "../store/deliveries.ts";
import type { Db, Store } from "../store/store.ts";
import type { WebhookEvent } from "./formats.ts";
import { LONGEST_PAUSE_MS, Pace } from "./pace.ts";
import { post, TIMEOUT_MS } from "./post.ts";
import type { Receiver } from "./receivers.ts";

/** A replica that begins a try has the delivery to itself for this long. If it dies, another takes over. */
const LEASE_MS = 2 * TIMEOUT_MS;
export const GIVE_UP_MS = 3 * 24 * 3_600_000;

export interface CourierContext {
  store: Store;
  log: Logger;
  webhook: Receiver;
  /** The pause between two looks at the database. */
  beatMs: number;
}

export class Courier {
  readonly #context: CourierContext;
  readonly #signal: AbortSignal;
  readonly #pace = new Pace();
  /** The tries under way, by game. The alerts that are about no game count as one game's. */
  readonly #inFlight = new Map<Delivery["gameId"], Promise<void>>();
  readonly #alarm: Alarm;

  constructor(context: CourierContext, signal: AbortSignal) {
    this.#context = context;
    this.#signal = signal;
    this.#alarm = new Alarm(SYSTEM_CLOCK, signal);
  }

  /** Begins the tries that are due and have room. */
  async dispatch(): Promise<void> {
    const { store, log } = this.#context;
    const hasWork = this.#room() > 0 && (await store.read((db) => this.#findDue(db))).length > 0;
    if (!hasWork) return;
    for (const delivery of await store.write((db) => this.#lease(db))) {
      this.#pace.began(Date.now());
      const trying = this.#try(delivery)
        .catch((error: unknown) => log.error({ reason: explain(error) }, "a webhook's answer was not stored"))
        .finally(() => {
          this.#inFlight.delete(delivery.gameId);
          this.#alarm.ring();
        });
      this.#inFlight.set(delivery.gameId, trying);
    }
  }

  /** Waits for a beat, or until a try has ended or the receiver's pause is over. */
  async rest(): Promise<void> {
    const pauseMs = this.#pace.nextAt - Date.now();
    const { beatMs } = this.#context;
    await this.#alarm.sleep(pauseMs > 0 ? Math.min(pauseMs, beatMs) : beatMs);
  }

  /** Resolves once the tries under way have ended, and their answers are stored. */
  async finish(): Promise<void> {
    await Promise.all(this.#inFlight.values());
  }

  #room(): number {
    return this.#pace.room(this.#inFlight.size, Date.now());
  }

  async #findDue(db: Db): Promise<Delivery[]> {
    const due = await findDueDeliveries(
      db,
      this.#context.webhook.name,
      Date.now(),
      [...this.#inFlight.keys()],
      this.#room(),
    );
    return [...Map.groupBy(due, ({ gameId }) => gameId).values()].flatMap((ofGame) => ofGame.slice(0, 1));
  }

  async #lease(db: Db): Promise<Delivery[]> {
    const leased: Delivery[] = [];
    for (const due of await this.#findDue(db)) {
      const changes = { tries: due.tries + 1, dueAt: Date.now() + LEASE_MS };
      await updateDelivery(db, due, changes);
      leased.push({ ...due, ...changes });
    }
    return leased;
  }

  async #try(delivery: Delivery): Promise<void> {
    const { store, webhook, log } = this.#context;
    const { webhookId, tries, createdAt, body } = delivery;
    const answer = await post(webhook, webhookId, JSON.parse(body) as WebhookEvent, this.#signal);
    const { delivered, summary, retryAfterMs } = answer;

    const now = Date.now();
    const wasGone = this.#pace.isGone;
    this.#pace.heard(answer, now);
    const givenUp = !delivered && now - createdAt > GIVE_UP_MS;
    const pause = Math.min(Math.max(1_000 * 4 ** (tries - 1), retryAfterMs), LONGEST_PAUSE_MS);
    if (this.#pace.isGone && !wasGone)
      log.error({ answer: summary }, "the webhook's receiver is gone: nothing more is sent to it until a restart");
    await store.write((db) =>
      updateDelivery(db, delivery, {
        answer: summary,
        deliveredAt: delivered ? now : null,
        dueAt: delivered || givenUp ? null : now + pause,
      }),
    );
    if (givenUp) log.error({ webhookId, tries, answer: summary }, "a webhook is given up");
    else if (!delivered && !this.#pace.isGone)
      log.warn({ webhookId, tries, answer: summary }, "a webhook failed, and will be tried again");
  }
}
