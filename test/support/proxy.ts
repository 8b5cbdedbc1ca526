// An RPC provider of the tests' own making, in front of a real node.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { requestJson } from "./http.ts";

/** Stands in the URL where providers put theirs, so that tests can look for it where it must not be. */
export const PROVIDER_KEY = "pk7Hq2ZxSecretProviderKey";

export const rpcError = (code, message, status = 200) => ({ status, error: { code, message } });

export const postOf = (body) => ({ method: "POST", headers: { "content-type": "application/json" }, body });

/** The node's own reply, `{result}` or `{error}`. */
export async function callNode(nodeUrl, { method, params }) {
  const { body } = await requestJson(nodeUrl, postOf(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })));
  return body.error ? { error: body.error } : { result: body.result };
}

/**
 * Each call goes through `proxy.faults` in order. A fault is `(call, next) => reply`, where `call` is `{method, params}`
 * and a reply is `{result}` or `{error}` with an optional HTTP `status`, or `{status, html}`, or `{drop: true}`.
 */
export async function startProxy(nodeUrl) {
  const upstream = (call) => callNode(nodeUrl, call);

  async function answer({ id, method, params }) {
    proxy.calls.push({ method, params, at: Date.now() });
    const handle = proxy.faults.reduceRight((next, fault) => (call) => fault(call, next), upstream);
    return { id, ...(await handle({ method, params })) };
  }

  const server = createServer(async (request, response) => {
    try {
      const asked = await json(request);
      const replies = [];
      for (const call of [asked].flat()) replies.push(await answer(call));
      // What befalls one call of a batch on its way befalls them all.
      const { status = 200, html, drop } = replies.find((reply) => reply.drop || reply.html) ?? replies[0];
      if (drop) return response.destroy();
      const bodies = replies.map(({ id, result, error }) => ({ jsonrpc: "2.0", id, result, error }));
      response.writeHead(status, { "content-type": html ? "text/html" : "application/json" });
      response.end(html ?? JSON.stringify(Array.isArray(asked) ? bodies : bodies[0]));
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const proxy = {
    url: `http://127.0.0.1:${server.address().port}/v2/${PROVIDER_KEY}`,
    faults: [],
    calls: [],
    callsTo: (name) => proxy.calls.filter(({ method }) => method === name),
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
  return proxy;
}

/** A fault for one method only. */
export const on = (method, fault) => (call, next) => (call.method === method ? fault(call, next) : next(call));
