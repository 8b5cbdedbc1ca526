import { once } from "node:events";
import { createServer, type IncomingMessage, request as httpRequest } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

interface RpcCall {
  id: number;
  method: string;
  params: Record<string, string>[];
}

/** Not fetch, which takes several times the CPU from the programs that are measured. */
export async function postJson(url: string, body: string): Promise<{ status: number | undefined; body: string }> {
  const request = httpRequest(url, { method: "POST", headers: { "content-type": "application/json" } });
  const [response] = (await once(request.end(body), "response")) as [IncomingMessage];
  return { status: response.statusCode, body: await text(response) };
}

/**
 * A provider in front of a node. `inspect` sees each call as it reaches the node, each call of a batch too, and may
 * return an error to answer it with. Half of `roundTripMs` is spent on the way there, and half on the way back.
 */
export async function startProvider(
  nodeUrl: string,
  inspect: (call: RpcCall) => object | undefined,
  roundTripMs = 0,
): Promise<{ url: string; stop: () => void }> {
  const travel = async (): Promise<void> => (roundTripMs > 0 ? sleep(roundTripMs / 2) : undefined);

  async function forward(call: RpcCall): Promise<string> {
    const error = inspect(call);
    if (error) return JSON.stringify({ jsonrpc: "2.0", id: call.id, error });
    return (await postJson(nodeUrl, JSON.stringify(call))).body;
  }

  async function answer(body: string): Promise<string> {
    await travel();
    const asked = JSON.parse(body) as RpcCall | RpcCall[];
    const reply = Array.isArray(asked) ? `[${(await Promise.all(asked.map(forward))).join()}]` : await forward(asked);
    await travel();
    return reply;
  }

  const server = createServer((request, response) => {
    text(request)
      .then(answer)
      .then(
        (reply) => response.setHeader("content-type", "application/json").end(reply),
        () => response.destroy(),
      );
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, stop: () => void server.close() };
}
