// Two loops beside the sender, which waits for neither: one queues what there is to tell, and one delivers it.
// Both decide under the write lock, so any number of replicas can run them on one database.
import { createHash } from "node:crypto";
import type { Logger } from "pino";
import { printable } from "../protocol/text.ts";
import { sleep } from "../protocol/time.ts";
import type { Deployment } from "../protocol/typed-data.ts";
import { explain } from "../rpc/errors.ts";
import { type Delivery, findNextDelivery, insertDelivery, updateDelivery, writeBookmark } from "../store/deliveries.ts";
import type { Db, Store } from "../store/store.ts";
import type { WebhookEvent } from "./formats.ts";
import { readNews } from "./news.ts";
import type { Alert, Notice } from "./notices.ts";
import { post, TIMEOUT_MS, type WebhookOptions } from "./post.ts";

/** A replica that begins a try has the delivery to itself for this long. If it dies, another takes over. */
const LEASE_MS = 2 * TIMEOUT_MS;
const LONGEST_PAUSE_MS = 3_600_000;
const GIVE_UP_MS = 3 * 24 * 3_600_000;

export interface NotifierContext {
  deployment: Deployment;
  store: Store;
  log: Logger;
  webhook: WebhookOptions;
  /** Where people reach the oracle. */
  publicUrl: () => string;
  /** The pause between two looks at the database. */
  beatMs: number;
}

export async function runNotifier(context: NotifierContext, signal: AbortSignal): Promise<void> {
  /** A step returns true where it has more to do at once. */
  async function repeat(step: () => Promise<boolean | void>): Promise<void> {
    let failing = false;
    while (!signal.aborted) {
      try {
        const more = await step();
        failing = false;
        if (more) continue;
      } catch (error) {
        if (!failing) context.log.error({ reason: explain(error) }, "webhooks are held up");
        failing = true;
      }
      await sleep(context.beatMs, signal).catch(() => {});
    }
  }
  await Promise.all([repeat(() => queueNews(context)), repeat(() => deliverNext(context, signal))]);
}

/** Never rejects, since an alert that cannot be stored must not stop the work that raised it. */
export async function raiseAlert(context: NotifierContext, alert: Alert): Promise<void> {
  await context.store
    .write((db) => queue(context, db, { ...alert, kind: "alert" }))
    .catch((error: unknown) =>
      context.log.error({ code: alert.code, reason: explain(error) }, "an alert was not stored"),
    );
}

async function queueNews(context: NotifierContext): Promise<void> {
  if (!(await context.store.read((db) => readNews(db, Date.now())))) return;
  await context.store.write(async (db) => {
    const news = await readNews(db, Date.now());
    if (!news) return;
    for (const notice of news.notices) await queue(context, db, notice);
    await writeBookmark(db, news.bookmark);
  });
}

function queue({ deployment, publicUrl }: NotifierContext, db: Db, notice: Notice): Promise<void> {
  const { kind, code, cause } = notice;
  const gameId = notice.gameId?.toString() ?? null;
  const createdAt = Date.now();
  const url = `${publicUrl()}/approve${gameId ? `/${gameId}` : ""}`;
  const event: WebhookEvent = {
    type: `${kind === "status" ? "game" : "alert"}.${code}`,
    timestamp: new Date(createdAt).toISOString(),
    data: { ...deployment, gameId, cause, text: printable(notice.text), url },
  };
  // The id follows from the cause, so a receiver knows a repeat even after the database is restored from a backup.
  const hash = createHash("sha256").update(
    JSON.stringify([deployment.chainId, deployment.escrow, gameId, event.type, cause]),
  );
  const webhookId = `msg_${hash.digest("hex").slice(0, 32)}`;
  return insertDelivery(db, { webhookId, gameId, kind, code, cause, body: JSON.stringify(event), createdAt });
}

async function findDue(db: Db): Promise<Delivery | undefined> {
  const next = await findNextDelivery(db);
  return next && next.dueAt <= Date.now() ? next : undefined;
}

async function lease(db: Db): Promise<Delivery | undefined> {
  const due = await findDue(db);
  if (!due) return undefined;
  const changes = { tries: due.tries + 1, dueAt: Date.now() + LEASE_MS };
  await updateDelivery(db, due, changes);
  return { ...due, ...changes };
}

async function deliverNext({ store, webhook, log }: NotifierContext, signal: AbortSignal): Promise<boolean> {
  const delivery = (await store.read(findDue)) && (await store.write(lease));
  if (!delivery) return false;
  const { webhookId, tries, createdAt, body } = delivery;
  const { delivered, summary, retryAfterMs } = await post(webhook, webhookId, JSON.parse(body) as WebhookEvent, signal);

  const now = Date.now();
  const givenUp = !delivered && now - createdAt > GIVE_UP_MS;
  const pause = Math.min(Math.max(1_000 * 4 ** (tries - 1), retryAfterMs), LONGEST_PAUSE_MS);
  await store.write((db) =>
    updateDelivery(db, delivery, {
      answer: summary,
      deliveredAt: delivered ? now : null,
      dueAt: delivered || givenUp ? null : now + pause,
    }),
  );
  if (givenUp) log.error({ webhookId, tries, answer: summary }, "a webhook is given up");
  else if (!delivered) log.warn({ webhookId, tries, answer: summary }, "a webhook failed, and will be tried again");
  return true;
}
