import assert from "node:assert/strict";
import { subscribe } from "node:diagnostics_channel";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/client/validators/ajv";
import { privateKeyToAccount } from "viem/accounts";
import { PROBLEMS } from "../../oracle/protocol/problems.ts";
import { operator, players, referee, startChain } from "../support/chain.ts";
import { embed } from "../support/embedded.ts";
import { pathOf, toJson } from "../support/messages.ts";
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
  if (body) assert.equal(faultIn(body, requestSchemaOf(url)), undefined, url);
  assert.equal(faultIn(answer, content[headers.get("content-type").split(";")[0]].schema), undefined, url);
  if (status >= 400) assert.ok(description.includes(answer.code), `${url} does not list ${answer.code}`);
  return status;
}

test("every route is described, with its parameters, under a name of its own", () => {
  assert.ok(served.includes("POST /mcp"));
  assert.deepEqual(
    operations.map(({ method, path }) => `${method} ${path.replace(/{(\w+)}/g, ":$1")}`).sort(),
    served.sort(),
  );
  for (const { path, parameters } of operations) {
    const inPath = parameters.filter((parameter) => parameter.in === "path" && parameter.required);
    assert.deepEqual(
      inPath.map(({ name }) => `{${name}}`),
      path.match(/{\w+}/g) ?? [],
    );
  }
  const names = operations.flatMap(({ operationId }) => operationId ?? []);
  assert.equal(new Set(names).size, names.length);
  assert.deepEqual(api.servers, [{ url: oracle.url }]);
  for (const [, name] of toJson(api).matchAll(/"\$ref":"#\/components\/schemas\/(.+?)"/g))
    assert.ok(api.components.schemas[name], name);
});

test("real requests, answers and refusals fit the description", async () => {
  const { gameId } = await oracle.settledGame();
  const { messages } = (await oracle.get(`/v1/games/${gameId}/receipt`)).body;
  assert.deepEqual(
    messages.map(({ type }) => type),
    ["Open", "Roster", "Result", "Settlement"],
  );
  for (const { type, message, signature } of messages)
    assert.equal(await exchange(pathOf(type, gameId), { message, signature }), 200);

  const [open, agent] = [await oracle.openGame([players[0]]), await newAgent(chain)];
  for (const url of [
    "/v1/games?limit=1",
    `/v1/games/${gameId}`,
    `/v1/games/${gameId}/receipt`,
    `/v1/games/${open.gameId}/authorization?wallet=${agent.address}`,
    `/v1/deposits/${players[0].address}?referee=${referee.address}`,
    "/v1/status",
    "/healthz",
    "/readyz",
  ])
    assert.equal(await exchange(url), 200);
  assert.equal(await exchange("/graphql", { query: "{ games { id } }" }), 200);
  assert.equal(await exchange("/graphql", { query: "{ nothing }" }), 200);

  const deposit = await authorize(chain, agent, open.gameId);
  assert.equal(await exchange(`/v1/games/${open.gameId}/deposits`, { ...deposit, signature: "0x" }), 401);
  assert.equal(await exchange(`/v1/games/${open.gameId}/deposits`, deposit), 202);
  assert.equal(await exchange(`/v1/games/${gameId}/deposits`, await authorize(chain, agent, gameId)), 409);
  assert.equal(await exchange("/v1/games/404"), 404);
  assert.equal(await exchange("/v1/games?status=won"), 400);
});

test("what the oracle refuses by its shape, the description refuses too", async () => {
  const sound = { gameId: "9", reason: "" };
  assert.equal(faultIn({ message: sound, signature: "0x" }, requestSchemaOf("/v1/games/9/cancel")), undefined);
  for (const change of [
    { gameId: undefined },
    { gameId: "0x9" },
    { gameId: -9 },
    { gameId: 9.5 },
    { reason: "x".repeat(1001) },
  ]) {
    const body = { message: { ...sound, ...change }, signature: "0x" };
    assert.equal((await oracle.post("/v1/games/9/cancel", body)).status, 400);
    assert.ok(faultIn(body, requestSchemaOf("/v1/games/9/cancel")), toJson(change));
  }
  const { parameters } = api.paths["/v1/games"].get;
  assert.deepEqual(
    parameters.map(({ name, required }) => [name, required]),
    [
      ["status", false],
      ["after", false],
      ["limit", false],
    ],
  );
  assert.ok(parameters[0].schema.enum.includes("open"));
});

test("docs/api.md has every error code", () => {
  const page = readFileSync(new URL("../../docs/api.md", import.meta.url), "utf8");
  assert.deepEqual(
    Object.keys(PROBLEMS).filter((code) => !page.includes(`\`${code}\``)),
    [],
  );
});
