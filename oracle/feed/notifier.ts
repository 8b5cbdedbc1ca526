// Two loops beside the sender, which waits for neither: one queues what there is to tell, and one delivers it.
// Both decide under the write lock, so any number of replicas can run them on one database.
import { createHash } from "node:crypto";
import { printable } from "../protocol/text.ts";
import { sleep } from "../protocol/time.ts";
import type { Deployment } from "../protocol/typed-data.ts";
import { explain } from "../rpc/errors.ts";
import { insertDelivery, writeBookmark } from "../store/deliveries.ts";
import type { Db } from "../store/store.ts";
import { Courier, type CourierContext } from "./courier.ts";
import type { WebhookEvent } from "./formats.ts";
import { readNews } from "./news.ts";
import type { Alert, Notice } from "./notices.ts";

export interface NotifierContext extends CourierContext {
  deployment: Deployment;
  /** Where people reach the oracle. */
  publicUrl: () => string;
}

export async function runNotifier(context: NotifierContext, signal: AbortSignal): Promise<void> {
  async function repeat(step: () => Promise<void>, rest: () => Promise<void>): Promise<void> {
    let failing = false;
    while (!signal.aborted) {
      try {
        await step();
        failing = false;
      } catch (error) {
        if (!failing) context.log.error({ reason: explain(error) }, "webhooks are held up");
        failing = true;
      }
      await rest();
    }
  }
  const courier = new Courier(context, signal);
  await Promise.all([
    repeat(
      () => queueNews(context),
      () => sleep(context.beatMs, signal).catch(() => {}),
    ),
    repeat(
      () => courier.dispatch(),
      () => courier.rest(),
    ),
  ]);
  await courier.finish();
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
