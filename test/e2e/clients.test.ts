// Clients that ask too often, or too slowly.
import { once } from "node:events";
import { connect } from "node:net";
import { expect } from "chai";
import { privateKeyToAccount } from "viem/accounts";
import { createOracleClient } from "../../oracle/client/oracle.ts";
import { readAsset } from "../../oracle/http/assets.ts";
import { operator, startChain, stranger } from "../support/chain.ts";
import { embed } from "../support/embedded.ts";
import { afterTest } from "../support/lifetime.ts";
import { assertProblem } from "../support/oracle.ts";
import { startProxy } from "../support/proxy.ts";

const chain = await startChain();
after(chain.stop);

async function start(options) {
  const oracle = await embed(chain, options);
  afterTest(oracle.stop);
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

describe("clients", () => {
  it("that never finish a request are cut off", async () => {
    const oracle = await start();
    const clients = await slowClients(oracle);
    expect((await oracle.get("/v1/status")).status).to.equal(200);
    for (const { heard } of clients) expect(await heard).to.match(/^HTTP\/1.1 408 /);
  });

  it("that are slow hold up no shutdown, which still answers a request that is under way", async () => {
    const proxy = await startProxy(chain.url);
    afterTest(proxy.stop);
    const oracle = await embed(chain, { rpcUrls: [proxy.url] });
    await oracle.ready();
    const clients = await slowClients(oracle);

    // The verdict waits for the chain, which is held back until the slow clients have gone.
    const gone = Promise.all(clients.map(({ heard }) => heard));
    proxy.faults = [(call, next) => gone.then(() => next(call))];
    const asker = await beginRequest(oracle, `GET /v1/deposits/${stranger.address} HTTP/1.1\r\nHost: oracle\r\n\r\n`);
    await oracle.get("/healthz");
    await oracle.stop();
    expect(await gone).to.deep.equal(["", "", ""]);
    expect(await asker.heard).to.match(/^HTTP\/1.1 200 .*no_deposit/s);
  });

  it("share one limit over every route but the health checks and the metrics", async () => {
    const oracle = await start({ rateLimit: 2 });
    expect([(await oracle.get("/v1/games")).status, (await oracle.get("/nowhere")).status]).to.deep.equal([200, 404]);
    for (const path of ["/v1/status", "/approve", "/nowhere", "/v1/status?/healthz"])
      assertProblem(await oracle.get(path), 429, "rate_limited", /2 requests a minute/);
    for (const path of ["/graphql", "/v1/games"]) assertProblem(await oracle.post(path, {}), 429, "rate_limited");

    const { headers } = await fetch(`${oracle.url}/v1/status`, { headers: { origin: "https://pages.example" } });
    expect(headers.get("retry-after")).to.match(/^([1-9]|[1-5]\d|60)$/);
    expect(headers.get("access-control-allow-origin")).to.equal("*");
    for (const path of ["/healthz", "/readyz", "/metrics"])
      expect((await fetch(oracle.url + path)).status).to.equal(200);
  });

  it("have no limit if they show the pass", async () => {
    const rateLimitPass = "a".repeat(20);
    const oracle = await start({ rateLimit: 1, rateLimitPass });
    const clientWith = (pass) => createOracleClient({ url: oracle.url, patienceMs: 0, rateLimitPass: pass });
    await oracle.ready();
    await clientWith(undefined).games();
    await expect(clientWith("b".repeat(20)).games()).to.be.rejectedLike({ code: "rate_limited" });
    await clientWith(rateLimitPass).games();
  });

  it("cannot name themselves in X-Forwarded-For", async () => {
    const direct = await start({ rateLimit: 1 });
    expect(await statusesFor(direct, ["192.0.2.1", "192.0.2.2"])).to.deep.equal([200, 429]);

    const behindOne = await start({ rateLimit: 1, trustProxy: 1 });
    const one = ["192.0.2.1", "192.0.2.9, 192.0.2.1", "192.0.2.1:4711", "192.0.2.1, 192.0.2.2"];
    expect(await statusesFor(behindOne, one)).to.deep.equal([200, 429, 429, 200]);
    const six = ["2001:db8::1", "2001:db8::2", "[2001:db8::3]:4711", "2001:db8:1::1"];
    expect(await statusesFor(behindOne, six)).to.deep.equal([200, 429, 429, 200]);

    const behindTwo = await start({ rateLimit: 1, trustProxy: 2 });
    const two = ["192.0.2.1, 10.0.0.1", "192.0.2.9, 192.0.2.1, 10.0.0.2", "192.0.2.2, 10.0.0.1"];
    expect(await statusesFor(behindTwo, two)).to.deep.equal([200, 429, 200]);
  });

  it("get the pages' files compressed, if they can read that, and only once", async () => {
    const { url } = await start();
    for (const name of ["games.js", "game.js", "approve.js", "style.css"]) {
      const original = await readAsset(name);
      for (const encoding of ["br", "gzip", "identity"]) {
        // Left to itself, fetch would add a header that forbids a 304.
        const headers = { "accept-encoding": encoding, "cache-control": "max-age=0" };
        const response = await fetch(`${url}/assets/${name}`, { headers });
        expect(response.headers.get("content-encoding") ?? "identity").to.equal(encoding);
        expect(response.headers.get("cache-control")).to.equal("no-cache");
        expect(original.equals(await response.bytes())).to.equal(true);

        const known = { ...headers, "if-none-match": response.headers.get("etag") };
        expect((await fetch(`${url}/assets/${name}`, { headers: known })).status).to.equal(304);
      }
    }
  });

  it("get no page that weighs over 170 kB, and a front page under 100 kB", async () => {
    const weightOf = async (name) => (await readAsset(`${name}.br`)).length;
    for (const [script, most] of Object.entries({ "games.js": 100_000, "game.js": 170_000, "approve.js": 170_000 }))
      expect((await weightOf(script)) + (await weightOf("style.css")), script).to.be.below(most);
  });

  it("are not counted with the limit off", async () => {
    const { headers } = await (await start({ rateLimit: 0 })).get("/v1/status");
    expect(headers.get("x-ratelimit-limit")).to.equal(null);
  });

  it("that wait for five games at once stay within the default limit", async () => {
    const oracle = await start({ rateLimit: undefined, operator: privateKeyToAccount(operator.privateKey) });
    const { gameId } = await oracle.openGame([]);
    const client = createOracleClient({ url: oracle.url, patienceMs: 0 });
    // waitFor polls fastest at first. At its slowest, which it reaches after 20 s, it adds 30 requests a minute.
    const waits = [1, 2, 3, 4, 5].map(() => client.waitFor(gameId, "locked", { timeoutMs: 5_000 }));
    await Promise.all(waits.map((wait) => expect(wait).to.be.rejectedLike({ name: "WaitError" })));
    const { headers } = await oracle.get("/v1/status");
    expect(headers.get("x-ratelimit-limit")).to.equal("600");
    expect(Number(headers.get("x-ratelimit-remaining")), headers.get("x-ratelimit-remaining")).to.be.above(5 * 40);
  });
});
