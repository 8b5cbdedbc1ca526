// Clients that ask too often, or too slowly.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { after, describe, it } from "node:test";
import { privateKeyToAccount } from "viem/accounts";
import { createOracleClient } from "../../oracle/client/oracle.ts";
import { operator, startChain, stranger } from "../support/chain.ts";
import { embed } from "../support/embedded.ts";
import { assertProblem } from "../support/oracle.ts";
import { startProxy } from "../support/proxy.ts";

const chain = await startChain();
after(chain.stop);

async function start(t, options) {
  const oracle = await embed(chain, options);
  t.after(oracle.stop);
  await oracle.ready();
  return oracle;
}

async function statusesFor({ url }, forwardedFor) {
  const statuses = [];
  for (const value of forwardedFor)
    statuses.push((await fetch(`${url}/v1/status`, { headers: { "x-forwarded-for": value } })).status);
  return statuses;
}

/** Sends the start of a request, and with `drip` a little more now and then. `heard` is what came before the hang-up. */
async function beginRequest({ url }, text, drip = "") {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
  await once(socket, "connect");
  let heard = "";
  socket.on("data", (bytes) => (heard += bytes)).write(text);
  const dripping = setInterval(() => socket.write(drip), 300);
  return { heard: new Promise((resolve) => socket.on("close", () => resolve(heard, clearInterval(dripping)))) };
}

const slowClients = (oracle) =>
  Promise.all([
    beginRequest(oracle, ""),
    beginRequest(oracle, "GET /v1/status HTTP/1.1\r\nHost: oracle\r\nX-Slow: ", "a"),
    beginRequest(oracle, "POST /v1/games HTTP/1.1\r\nHost: oracle\r\nContent-Length: 9999\r\n\r\n{", " "),
  ]);

describe("clients", { concurrency: true, timeout: 60_000 }, () => {
  it("that never finish a request are cut off", async (t) => {
    const oracle = await start(t);
    const clients = await slowClients(oracle);
    assert.equal((await oracle.get("/v1/status")).status, 200);
    for (const { heard } of clients) assert.match(await heard, /^HTTP\/1.1 408 /);
  });

  it("that are slow hold up no shutdown, which still answers a request that is under way", async (t) => {
    const proxy = await startProxy(chain.url);
    t.after(proxy.stop);
    const oracle = await embed(chain, { rpcUrls: [proxy.url] });
    await oracle.ready();
    const clients = await slowClients(oracle);

    // The verdict waits for the chain, which is held back until the slow clients have gone.
    const gone = Promise.all(clients.map(({ heard }) => heard));
    proxy.faults = [(call, next) => gone.then(() => next(call))];
    const asker = await beginRequest(oracle, `GET /v1/deposits/${stranger.address} HTTP/1.1\r\nHost: oracle\r\n\r\n`);
    await oracle.get("/healthz");
    await oracle.stop();
    assert.deepEqual(await gone, ["", "", ""]);
    assert.match(await asker.heard, /^HTTP\/1.1 200 .*no_deposit/s);
  });

  it("share one limit over every route but the health checks and the metrics", async (t) => {
    const oracle = await start(t, { rateLimit: 2 });
    assert.deepEqual([(await oracle.get("/v1/games")).status, (await oracle.get("/nowhere")).status], [200, 404]);
    for (const path of ["/v1/status", "/approve", "/nowhere", "/v1/status?/healthz"])
      assertProblem(await oracle.get(path), 429, "rate_limited", /2 requests a minute/);
    for (const path of ["/graphql", "/v1/games"]) assertProblem(await oracle.post(path, {}), 429, "rate_limited");

    const { headers } = await fetch(`${oracle.url}/v1/status`, { headers: { origin: "https://pages.example" } });
    assert.match(headers.get("retry-after"), /^([1-9]|[1-5]\d|60)$/);
    assert.equal(headers.get("access-control-allow-origin"), "*");
    for (const path of ["/healthz", "/readyz", "/metrics"]) assert.equal((await fetch(oracle.url + path)).status, 200);
  });

  it("cannot name themselves in X-Forwarded-For", async (t) => {
    const direct = await start(t, { rateLimit: 1 });
    assert.deepEqual(await statusesFor(direct, ["192.0.2.1", "192.0.2.2"]), [200, 429]);

    const behindOne = await start(t, { rateLimit: 1, trustProxy: 1 });
    const one = ["192.0.2.1", "192.0.2.9, 192.0.2.1", "192.0.2.1:4711", "192.0.2.1, 192.0.2.2"];
    assert.deepEqual(await statusesFor(behindOne, one), [200, 429, 429, 200]);
    const six = ["2001:db8::1", "2001:db8::2", "[2001:db8::3]:4711", "2001:db8:1::1"];
    assert.deepEqual(await statusesFor(behindOne, six), [200, 429, 429, 200]);

    const behindTwo = await start(t, { rateLimit: 1, trustProxy: 2 });
    const two = ["192.0.2.1, 10.0.0.1", "192.0.2.9, 192.0.2.1, 10.0.0.2", "192.0.2.2, 10.0.0.1"];
    assert.deepEqual(await statusesFor(behindTwo, two), [200, 429, 200]);
  });

  it("are not counted with the limit off", async (t) => {
    const { headers } = await (await start(t, { rateLimit: 0 })).get("/v1/status");
    assert.equal(headers.get("x-ratelimit-limit"), null);
  });

  it("that wait for five games at once stay within the default limit", async (t) => {
    const oracle = await start(t, { rateLimit: undefined, operator: privateKeyToAccount(operator.privateKey) });
    const { gameId } = await oracle.openGame([]);
    const client = createOracleClient({ url: oracle.url, patienceMs: 0 });
    // waitFor polls fastest at first. At its slowest, which it reaches after 20 s, it adds 30 requests a minute.
    const waits = [1, 2, 3, 4, 5].map(() => client.waitFor(gameId, "locked", { timeoutMs: 5_000 }));
    await Promise.all(waits.map((wait) => assert.rejects(wait, { name: "WaitError" })));
    const { headers } = await oracle.get("/v1/status");
    assert.equal(headers.get("x-ratelimit-limit"), "600");
    assert.ok(Number(headers.get("x-ratelimit-remaining")) > 5 * 40, headers.get("x-ratelimit-remaining"));
  });
});
