import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

interface RpcCall {
  id: number;
  method: string;
  params: Record<string, string>[];
}

/** A provider in front of a node. `inspect` sees each call, and may return an error to answer it with. */
export async function startProvider(
  nodeUrl: string,
  inspect: (call: RpcCall) => object | undefined,
): Promise<{ url: string; stop: () => void }> {
  async function answer(body: string): Promise<string> {
    const call = JSON.parse(body) as RpcCall;
    const error = inspect(call);
    if (error) return JSON.stringify({ jsonrpc: "2.0", id: call.id, error });
    return (await fetch(nodeUrl, { method: "POST", headers: { "content-type": "application/json" }, body })).text();
  }
  const server = createServer((request, response) => {
    text(request)
      .then(answer)
      .then(
        (reply) => response.end(reply),
        () => response.destroy(),
      );
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, stop: () => void server.close() };
}
