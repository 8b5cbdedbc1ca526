// Loops beside the sender, which waits for none: one queues what there is to tell, and one for each receiver delivers
// it. All decide under the write lock, so any number of replicas can run them on one database.
import { createHash } from "node:crypto";
import { printable } from "../protocol/text.ts";
import { sleep } from "../protocol/time.ts";
import type { Deployment } from "../protocol/typed-data.ts";
import { explain } from "../rpc/errors.ts";
import type { RuleSet } from "../rules/rule-set.ts";
import { giveUpOrphans, insertDelivery, writeBookmark } from "../store/deliveries.ts";
import type { Db } from "../store/store.ts";
import { Courier, type CourierContext, GIVE_UP_MS } from "./courier.ts";
import type { WebhookEvent } from "./formats.ts";
import { readNews } from "./news.ts";
import type { Alert, Notice } from "./notices.ts";
import { MAIN, type Receiver, wants } from "./receivers.ts";

const SWEEP_MS = 3_600_000;

export interface NotifierContext extends Omit<CourierContext, "webhook"> {
  receivers: Receiver[];
  deployment: Deployment;
  ruleSets: readonly RuleSet[];
  /** Where people reach the oracle. */
  publicUrl: () => string;
  /** Whether the oracle serves no approval page. */
  approveElsewhere: boolean;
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
  async function deliverTo(webhook: Receiver): Promise<void> {
    const log = webhook.name === MAIN ? context.log : context.log.child({ receiver: webhook.name });
    const courier = new Courier({ ...context, webhook, log }, signal);
    await repeat(
      () => courier.dispatch(),
      () => courier.rest(),
    );
    await courier.finish();
  }

  const { store, receivers, beatMs } = context;
  const names = receivers.map(({ name }) => name);
  await Promise.all([
    repeat(
      () => queueNews(context),
      () => sleep(beatMs, signal).catch(() => {}),
    ),
    repeat(
      () => store.write((db) => giveUpOrphans(db, names, Date.now() - GIVE_UP_MS)),
      () => sleep(SWEEP_MS, signal).catch(() => {}),
    ),
    ...receivers.map(deliverTo),
  ]);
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
  if (!(await context.store.read((db) => readNews(db, Date.now(), context.ruleSets)))) return;
  await context.store.write(async (db) => {
    const news = await readNews(db, Date.now(), context.ruleSets);
    if (!news) return;
    for (const notice of news.notices) await queue(context, db, notice);
    await writeBookmark(db, news.bookmark);
  });
}

/** By a notice's code, the command with which the approver answers it. A game's id follows it. */
const APPROVER_COMMANDS: Record<string, string> = {
  awaiting_approval: "approve",
  approval_waiting: "approve",
  return_waiting: "approve-return",
};

/** A notice's words, and the page that it links to. */
function tell(
  { publicUrl, approveElsewhere }: NotifierContext,
  { code, text, gameId }: Notice,
): { text: string; url: string } {
  const ofGame = gameId === undefined ? "" : `/${gameId}`;
  if (!approveElsewhere) return { text: printable(text), url: `${publicUrl()}/approve${ofGame}` };
  const command = APPROVER_COMMANDS[code];
  const words = gameId === undefined ? command : `${command} ${gameId}`;
  const advice = command ? ` On the approver's machine, run "island-escrow ${words}", or open their own page.` : "";
  return { text: printable(text + advice), url: `${publicUrl()}/games${ofGame}` };
}

async function queue(context: NotifierContext, db: Db, notice: Notice): Promise<void> {
  const { deployment, receivers } = context;
  const { kind, code, cause } = notice;
  const gameId = notice.gameId?.toString() ?? null;
  const createdAt = Date.now();
  const event: WebhookEvent = {
    type: `${kind === "status" ? "game" : "alert"}.${code}`,
    timestamp: new Date(createdAt).toISOString(),
    data: { ...deployment, gameId, cause, ...tell(context, notice) },
  };
  const wanting = receivers.filter((receiver) => wants(receiver, event.type, notice.referee)).map(({ name }) => name);
  const body = JSON.stringify(event);
  // The main receiver's row is written even where nothing goes to it, since it is the record of what has been told.
  for (const receiver of new Set([MAIN, ...wanting])) {
    const dueAt = wanting.includes(receiver) ? createdAt : null;
    const webhookId = idOf(event, receiver);
    await insertDelivery(db, { webhookId, receiver, gameId, kind, code, cause, body, createdAt, dueAt });
  }
}

/** The id follows from the cause, so a receiver knows a repeat even after the database is restored from a backup. */
function idOf({ type, data: { chainId, escrow, gameId, cause } }: WebhookEvent, receiver: string): string {
  const parts = [chainId, escrow, gameId, type, cause, ...(receiver === MAIN ? [] : [receiver])];
  return `msg_${createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32)}`;
}
