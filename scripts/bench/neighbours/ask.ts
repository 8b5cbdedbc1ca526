import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";

export interface Answer {
  status: number;
  /** Only its start, since the benchmark shares the machine with the oracle. */
  text: string;
}

const KEPT = 1_000;
const POST = { method: "POST", headers: { "content-type": "application/json" } };

/** Sends a request, and resolves once the head of its answer has come. With a body, it is a POST. */
export async function begin(url: string, body?: Buffer): Promise<IncomingMessage> {
  const sent = request(url, body ? POST : {}).end(body);
  return ((await once(sent, "response")) as [IncomingMessage])[0];
}

export async function ask(url: string, body?: Buffer): Promise<Answer> {
  const response = await begin(url, body);
  let text = "";
  for await (const chunk of response) if (text.length < KEPT) text += (chunk as Buffer).toString("utf8", 0, KEPT);
  return { status: response.statusCode ?? 0, text };
}

/** A benchmark of the wrong answer measures nothing. */
export function expectIn({ status, text }: Answer, expected: string): void {
  if (!text.includes(expected)) throw new Error(`An answer lacks ${expected}: HTTP ${status}, ${text.slice(0, 300)}`);
}
