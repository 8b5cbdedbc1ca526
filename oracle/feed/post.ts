// One try at one webhook. Its URL is a secret, so nothing of a failure is kept but a status or an error code.
import { unescape } from "node:querystring";
import { Webhook } from "standardwebhooks";
import { bodyOf, formatOf, type WebhookEvent, type WebhookFormat } from "./formats.ts";

export interface WebhookOptions {
  url: string;
  /** `whsec_` and a key in base64. Without it nothing is signed, which suits only a chat. */
  secret?: string;
  /** By default, the URL's host decides. */
  format?: WebhookFormat;
}

export interface Answer {
  delivered: boolean;
  /** Missing where there was no answer. */
  status?: number;
  /** Safe to log and to store. */
  summary: string;
  retryAfterMs: number;
}

export const TIMEOUT_MS = 15_000;

/** One of HTTP's three forms of a date names no zone, and all are in GMT. */
const timeOf = (date: string | null): number => Date.parse(`${date?.replace(/ GMT$/, "")} GMT`);

/** The wait that an answer asks for, in seconds or as a date. It is 0 for none, or for one that cannot be read. */
export function retryAfterOf(headers: Headers, now: number): number {
  const asked = headers.get("retry-after");
  const seconds = Number(asked);
  // A date is by the receiver's clock, which need not agree with this one.
  const ms = Number.isNaN(seconds) ? timeOf(asked) - (timeOf(headers.get("date")) || now) : seconds * 1000;
  return ms > 0 ? Math.ceil(ms) : 0;
}

export async function post(
  { url, secret, format = formatOf(url) }: WebhookOptions,
  id: string,
  event: WebhookEvent,
  signal: AbortSignal,
): Promise<Answer> {
  const body = JSON.stringify(bodyOf(format, event));
  const now = new Date();
  const headers = new Headers({
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
  });
  if (secret) headers.set("webhook-signature", new Webhook(secret).sign(id, now, body));

  // fetch refuses a URL with a password in it.
  const { origin, pathname, search, username, password } = new URL(url);
  if (username || password)
    headers.set("authorization", `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString("base64")}`);

  try {
    const response = await fetch(origin + pathname + search, {
      method: "POST",
      headers,
      body,
      redirect: "manual",
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    response.body?.cancel().catch(() => {});
    const { ok, status } = response;
    return {
      delivered: ok,
      status,
      summary: `HTTP ${status}`,
      retryAfterMs: retryAfterOf(response.headers, Date.now()),
    };
  } catch (error) {
    const { name, cause } = error as Error & { cause?: NodeJS.ErrnoException };
    return { delivered: false, summary: `no answer (${cause?.code ?? name})`, retryAfterMs: 0 };
  }
}
