import { subscribe } from "node:diagnostics_channel";
import { readFileSync } from "node:fs";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/client/validators/ajv";
import { expect } from "chai";
import { privateKeyToAccount } from "viem/accounts";
import { PROBLEMS } from "../../oracle/protocol/problems.ts";
import { operator, players, referee, startChain } from "../support/chain.ts";
import { embed } from "../support/embedded.ts";
import { announcementOf, pathOf, toJson } from "../support/messages.ts";
import { authorize, newAgent } from "../support/relay.ts";

// Every route that Fastify is given, whether or not its author described it. HEAD and OPTIONS come by themselves.
const served = [];
subscribe("fastify.initialization", ({ fastify }) =>
  fastify.addHook("onRoute", ({ method, url }) => {
    for (const one of [method].flat()) if (!/HEAD|OPTIONS/.test(one)) served.push(`${one} ${url}`);
  }),
);

const chain = await startChain();
const oracle = await embed(chain, { operator: privateKeyToAccount(operator.privateKey), relay: {} });
after(async () => {
  await oracle.stop();
  await chain.stop();
});
const { body: api } = await oracle.get("/openapi.json");
const operations = Object.entries(api.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ ...operation, method: method.toUpperCase(), path })),
);

const ajv = new AjvJsonSchemaValidator();
const faultIn = (value, schema) => ajv.getValidator({ ...schema, components: api.components })(value).errorMessage;
const operationAt = (method, url) =>
  operations.find((it) => it.method === method && new RegExp(`^${it.path.replace(/{\w+}/g, "\\w+")}(\\?|$)`).test(url));
const requestSchemaOf = (url) => operationAt("POST", url).requestBody.content["application/json"].schema;

/** Makes a request, holds both it and its answer to the description, and returns the status. */
async function exchange(url, body) {
  const { status, headers, body: answer } = await (body ? oracle.post(url, body) : oracle.get(url));
  const { content, description } = operationAt(body ? "POST" : "GET", url).responses[status];
  if (body) expect(faultIn(body, requestSchemaOf(url)), url).to.equal(undefined);
  expect(faultIn(answer, content[headers.get("content-type").split(";")[0]].schema), url).to.equal(undefined);
  if (status >= 400) expect(description, `${url} does not list ${answer.code}`).to.include(answer.code);
  return status;
}

it("every route is described, with its parameters, under a name of its own", () => {
  expect(served).to.include("POST /mcp");
  expect(operations.map(({ method, path }) => `${method} ${path.replace(/{(\w+)}/g, ":$1")}`).sort()).to.deep.equal(
    served.sort(),
  );
  for (const { path, parameters } of operations) {
    const inPath = parameters.filter((parameter) => parameter.in === "path" && parameter.required);
    expect(inPath.map(({ name }) => `{${name}}`)).to.deep.equal(path.match(/{\w+}/g) ?? []);
  }
  const names = operations.flatMap(({ operationId }) => operationId ?? []);
  expect(new Set(names).size).to.equal(names.length);
  expect(api.servers).to.deep.equal([{ url: oracle.url }]);
  for (const [, name] of toJson(api).matchAll(/"\$ref":"#\/components\/schemas\/(.+?)"/g))
    expect(api.components.schemas[name], name).to.be.ok;
});

it("real requests, answers and refusals fit the description", async () => {
  const { gameId } = await oracle.settledGame();
  const { messages } = (await oracle.get(`/v1/games/${gameId}/receipt`)).body;
  expect(messages.map(({ type }) => type)).to.deep.equal(["Open", "Roster", "Result", "Settlement"]);
  for (const { type, message, signature } of messages)
    expect(await exchange(pathOf(type, gameId), { message, signature })).to.equal(200);

  const [open, agent] = [await oracle.openGame([players[0]]), await newAgent(chain)];
  await oracle.accept(referee, "Announcement", announcementOf(open.gameId));
  for (const url of [
    "/v1/games?limit=1",
    `/v1/games/${gameId}`,
    `/v1/games/${gameId}/receipt`,
    `/v1/games/${open.gameId}/authorization?wallet=${agent.address}`,
    `/v1/deposits/${players[0].address}?referee=${referee.address}`,
    "/v1/status",
    "/status.json",
    `/v1/wallets/${players[0].address}/games`,
    "/graphql?query={games{id}}",
    "/healthz",
    "/readyz",
  ])
    expect(await exchange(url)).to.equal(200);
  expect(await exchange("/graphql", { query: "{ games { id } }" })).to.equal(200);
  expect(await exchange("/graphql", { query: "{ nothing }" })).to.equal(200);

  const deposit = await authorize(chain, agent, open.gameId);
  expect(await exchange(`/v1/games/${open.gameId}/deposits`, { ...deposit, signature: "0x" })).to.equal(401);
  expect(await exchange(`/v1/games/${open.gameId}/deposits`, deposit)).to.equal(202);
  expect(await exchange(`/v1/games/${gameId}/deposits`, await authorize(chain, agent, gameId))).to.equal(409);
  expect(await exchange("/v1/games/404")).to.equal(404);
  expect(await exchange("/v1/games?status=won")).to.equal(400);
});

it("what the oracle refuses by its shape, the description refuses too", async () => {
  const sound = { gameId: "9", reason: "" };
  expect(faultIn({ message: sound, signature: "0x" }, requestSchemaOf("/v1/games/9/cancel"))).to.equal(undefined);
  for (const change of [
    { gameId: undefined },
    { gameId: "0x9" },
    { gameId: -9 },
    { gameId: 9.5 },
    { reason: "x".repeat(1001) },
  ]) {
    const body = { message: { ...sound, ...change }, signature: "0x" };
    expect((await oracle.post("/v1/games/9/cancel", body)).status).to.equal(400);
    expect(faultIn(body, requestSchemaOf("/v1/games/9/cancel")), toJson(change)).to.be.ok;
  }
  const { parameters } = api.paths["/v1/games"].get;
  expect(parameters.map(({ name, required }) => [name, required])).to.deep.equal([
    ["status", false],
    ["seats", false],
    ["search", false],
    ["after", false],
    ["limit", false],
  ]);
  expect(parameters[0].schema.enum).to.include("open");
});

it("docs/api.md has every error code", () => {
  const page = readFileSync(new URL("../../docs/api.md", import.meta.url), "utf8");
  expect(Object.keys(PROBLEMS).filter((code) => !page.includes(`\`${code}\``))).to.deep.equal([]);
});
