// POST /graphql on a random history. Filters and orders are checked against the same done in memory.
import { Worker } from "node:worker_threads";
import Database from "better-sqlite3";
import { expect } from "chai";
import { getAddress } from "ethers";
import { buildClientSchema, getIntrospectionQuery, graphqlSync } from "graphql";
import { auditServer } from "graphql-http";
import { pino } from "pino";
import { startOracle } from "../../oracle/app/oracle.ts";
import { createGraphClient } from "../../oracle/client/index.ts";
import { SCHEMA } from "../../oracle/http/graphql/schema.ts";
import { startChain, stranger } from "../support/chain.ts";
import { tempFolder } from "../support/files.ts";
import { ask, ENTITIES, readEntities } from "../support/graphql.ts";
import { assertProblem, talkTo } from "../support/oracle.ts";
import { playRandomHistory } from "../support/random-history.ts";
import { returnDirectly, sendByMistake } from "../support/returns.ts";
import { spyOn } from "../support/spies.ts";

let chain, running, oracle, all, file;

before(async () => {
  chain = await startChain();
  for (const amount of [9n, 10n]) await returnDirectly(chain, await sendByMistake(chain, { amount }));
  await playRandomHistory(chain, "graphql", 100);
  file = `${tempFolder()}/oracle.sqlite`;
  const log = pino({ level: "silent" });
  running = await startOracle({
    rpcUrls: [chain.url],
    escrow: chain.address,
    database: file,
    port: 0,
    rateLimit: 0,
    log,
  });
  oracle = talkTo(chain, running.url);
  await oracle.ready();
  all = await readEntities(oracle);
});
after(async () => {
  await running?.stop();
  await chain?.stop();
});

const ids = (rows) => rows.map(({ id }) => id);
const repeat = (count, text) => Array.from({ length: count }, (_, i) => text(i)).join(" ");

function compare({ type }, a, b) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  const [x, y] = type === "BigInt" ? [BigInt(a), BigInt(b)] : [a, b];
  return Number(x > y) - Number(x < y);
}
const sorted = (rows, field) =>
  rows.toSorted((a, b) => compare(field, a[field.name], b[field.name]) || compare({}, a.id, b.id));

/** The statements that read entities while `action` runs, each with its parameters. */
async function statementsOf(action) {
  const scratch = new Database(":memory:");
  const all = spyOn(Object.getPrototypeOf(scratch.prepare("select 1")), "all");
  scratch.close();
  const posted = spyOn(Worker.prototype, "postMessage");
  await action().finally(() => [all, posted].forEach(({ restore }) => restore()));
  const inThisThread = all.calls.map((call) => ({ sql: call.this.source, parameters: call.arguments }));
  const inTheOther = posted.calls.map(({ arguments: [{ sql, parameters }] }) => ({ sql, parameters: [parameters] }));
  return [...inThisThread, ...inTheOther].filter(({ sql }) => sql.includes(` as "id"`));
}

describe("entities", () => {
  it("agree with the contract's views", async () => {
    const { escrow } = chain;
    for (const game of all.Game) {
      const [status, buyIn, seats, deadline] = await escrow.getGame(game.id);
      expect([game.status, game.buyIn, game.pot, game.deadline]).to.deep.equal(
        [[null, "OPEN", "LOCKED", "SETTLED", "CANCELLED"][status], buyIn, buyIn * seats, deadline].map(String),
      );
    }
    for (const { game, wallet, status } of all.Deposit) {
      expect(status).to.equal(["REFUNDED", "HELD", "SEATED"][await escrow.stakeOf(game, wallet)]);
    }
    for (const wallet of new Set(all.Payout.map(({ wallet }) => wallet))) {
      const { credit } = await ask(oracle, `{ credit(id: "${wallet}") { payouts { amount } } }`);
      const owed = (credit?.payouts ?? []).reduce((sum, { amount }) => sum + BigInt(amount), 0n);
      expect(owed).to.equal(await escrow.creditOf(wallet));
    }
    const [id, operator, approver] = [chain.address, await escrow.operator(), await escrow.approver()].map((address) =>
      address.toLowerCase(),
    );
    expect(all.Escrow).to.deep.equal([{ id, operator, approver, serial: String((await escrow.activity()).count) }]);
  });

  it("come with the block that they stand at", async () => {
    const { number, hash, timestamp } = await chain.provider.getBlock("latest");
    const { _meta } = await ask(oracle, "{ _meta { block { number hash timestamp } hasIndexingErrors } }");
    expect(_meta).to.deep.equal({ block: { number, hash, timestamp }, hasIndexingErrors: false });
  });

  it("are introspected under The Graph's names", async () => {
    const schema = buildClientSchema(await ask(oracle, getIntrospectionQuery()));
    const { games, _meta } = schema.getQueryType().getFields();
    expect(games.args.map(({ name, type }) => `${name}: ${type}`).join(", ")).to.equal(
      "skip: Int, first: Int, orderBy: Game_orderBy, orderDirection: OrderDirection, where: Game_filter",
    );
    expect(String(_meta.type)).to.equal("_Meta_");
    const { id, game, wallet_in, amount_gt } = schema.getType("Deposit_filter").getFields();
    expect([id, game, wallet_in, amount_gt].map(({ type }) => type).join(" ")).to.equal("ID String [Bytes!] BigInt");
  });
});

for (const { name, plural, fields } of ENTITIES) {
  describe(plural, () => {
    const list = async (variables) => {
      const query = `query ($where: ${name}_filter, $by: ${name}_orderBy, $way: OrderDirection) {
        rows: ${plural}(first: 1000, where: $where, orderBy: $by, orderDirection: $way) { id } }`;
      return ids((await ask(oracle, query, variables)).rows);
    };

    it("order by each field, then by id, and by id alone without an orderBy", async () => {
      expect(await list({ way: "desc" })).to.deep.equal(ids(all[name]).sort());
      for (const field of fields) {
        const expected = ids(sorted(all[name], field));
        expect(await list({ by: field.name }), field.name).to.deep.equal(expected);
        expect(await list({ by: field.name, way: "desc" }), field.name).to.deep.equal(expected.reverse());
      }
    });

    it("filter by each field and operator", async () => {
      for (const field of fields) {
        const rows = all[name].filter((row) => row[field.name] !== null);
        const values = sorted(rows, field).map((row) => row[field.name]);
        const [middle, last] = [values[values.length >> 1], values.at(-1)];
        const check = async (suffix, given, keep) =>
          expect(
            await list({ where: { [field.name + suffix]: given } }),
            `${field.name}${suffix}: ${given}`,
          ).to.deep.equal(ids(rows.filter((row) => keep(row[field.name]))));

        await check("", middle, (value) => value === middle);
        await check("_not", middle, (value) => value !== middle);
        await check("_not", null, () => true);
        await check("_in", [middle, last], (value) => value === middle || value === last);
        await check("_in", [], () => false);
        await check("_not_in", [middle, last], (value) => value !== middle && value !== last);
        if (!field.isReference && !["ID", "BigInt", "Bytes"].includes(field.type)) continue;
        await check("_gt", middle, (value) => compare(field, value, middle) > 0);
        await check("_gte", middle, (value) => compare(field, value, middle) >= 0);
        await check("_lt", middle, (value) => compare(field, value, middle) < 0);
        await check("_lte", middle, (value) => compare(field, value, middle) <= 0);
        if (field.type !== "BigInt") continue;
        await check("_gt", "-1000", () => true);
        await check("_lt", "9".repeat(100), () => true);
      }
    });
  });
}

describe("an answer", () => {
  it("about the schema is the one that the graphql package gives", async () => {
    const options = { descriptions: true, inputValueDeprecation: true, directiveIsRepeatable: true, oneOf: true };
    const small = `query ($name: String!) { __proto__: __typename none: __type(name: "None") { name }
      __type(name: $name) { __typename kind fields(includeDeprecated: true) { name } name @skip(if: true) } }`;
    for (const source of [getIntrospectionQuery(options), small]) {
      const { body } = await oracle.post("/graphql", { query: source, variables: { name: "Game" } });
      const expected = graphqlSync({ schema: SCHEMA, source, variableValues: { name: "Game" } });
      expect(JSON.stringify(body)).to.equal(JSON.stringify(expected));
    }
  });

  it("that is too large is refused, though it is all introspection", async () => {
    const names = repeat(390, (i) => `${`a${i}`.padEnd(64, "x")}: name`);
    const query = `{ __schema { types { fields { args { type { inputFields { ${names} } } } } } } }`;
    const { errors } = (await oracle.post("/graphql", { query })).body;
    expect(errors.map(({ extensions }) => extensions.code)).to.deep.equal(["too_large"]);
  });
});

describe("over HTTP", () => {
  it("every MUST and SHOULD of graphql-http's audit holds", async () => {
    const results = await auditServer({ url: `${oracle.url}/graphql` });
    const binding = results.filter(({ name }) => /^(MUST|SHOULD) /.test(name));
    expect(binding.length).to.be.at.least(36);
    expect(binding.filter(({ status }) => status !== "ok").map(({ name }) => name)).to.deep.equal([]);
  });

  it("a POST of no type is refused, unless it asks for JSON", async () => {
    const body = JSON.stringify({ query: "{ __typename }" });
    const post = (headers) => fetch(`${oracle.url}/graphql`, { method: "POST", headers, body });
    expect((await (await post({})).json()).detail).to.match(/needs the header Content-Type/);
    expect((await post({ accept: "application/json" })).status).to.equal(200);
    // As `curl -d` sends it.
    expect((await post({ "content-type": "application/x-www-form-urlencoded" })).status).to.equal(200);
  });

  it("a refusal is a 400 only for a client that asks for the newer media type", async () => {
    const TYPES = {
      "application/json": [200, "application/json"],
      "*/*": [200, "application/json"],
      "application/graphql-response+json, application/json": [400, "application/graphql-response+json"],
    };
    for (const [accept, [status, type]] of Object.entries(TYPES)) {
      const body = JSON.stringify({ query: "{ games(first: 1001) { id } }" });
      const response = await fetch(`${oracle.url}/graphql`, {
        method: "POST",
        headers: { accept, "content-type": "application/json" },
        body,
      });
      expect([response.status, response.headers.get("content-type")]).to.deep.equal([status, `${type}; charset=utf-8`]);
      expect((await response.json()).errors[0].extensions.code).to.equal("too_many_rows");
    }
  });
});

describe("a query", () => {
  it("matches an address in any case, in an id too", async () => {
    const { id, game, wallet } = all.Deposit[0];
    for (const spelling of [getAddress(wallet), wallet.toUpperCase()]) {
      const { deposit, deposits } = await ask(
        oracle,
        `{ deposit(id: "${game}-${spelling}") { id } deposits(where: { wallet: "${spelling}", game: "${game}" }) { id } }`,
      );
      expect([deposit, deposits]).to.deep.equal([{ id }, [{ id }]]);
    }
  });

  it("finds nulls, and tells 2^53 from its neighbour in a literal", async () => {
    const { unsettled, exact } = await ask(
      oracle,
      `{ unsettled: games(where: { resultHash: null }) { id } exact: games(where: { gameId: 9007199254740993 }) { id } }`,
    );
    expect(ids(unsettled)).to.deep.equal(ids(all.Game.filter(({ status }) => status !== "SETTLED")));
    expect(ids(exact)).to.deep.equal(["9007199254740993"]);
  });

  it("treats any text as an id that matches nothing", async () => {
    const query = "query ($id: ID!) { game(id: $id) { id } deposit(id: $id) { id } payout(id: $id) { id } }";
    for (const id of ["", "09", "9-0x12", "9' or '1'='1", "%", "9".repeat(400) + "-", "🏝"]) {
      expect(await ask(oracle, query, { id })).to.deep.equal({ game: null, deposit: null, payout: null });
    }
  });

  it("pages each parent's list, through aliases and fragments, in one statement a field", async () => {
    let games;
    const statements = await statementsOf(async () => {
      ({ games } = await ask(
        oracle,
        `query ($no: Boolean = false) { games(skip: 1) { id ...Lists payouts @include(if: $no) { id } } }
        fragment Lists on Game {
          latest: deposits(first: 2, skip: 1, orderBy: serial, orderDirection: desc) { id game { id } }
          buyIn: deposits(where: { status: SEATED }) { id }
        }`,
      ));
    });
    const expected = all.Game.slice(1).map(({ id }) => {
      const own = all.Deposit.filter(({ game }) => game === id);
      const latest = own.toSorted((a, b) => b.serial - a.serial).slice(1, 3);
      return {
        id,
        latest: latest.map((deposit) => ({ id: deposit.id, game: { id } })),
        buyIn: own.filter(({ status }) => status === "SEATED").map(({ id }) => ({ id })),
      };
    });
    expect(games).to.deep.equal(expected);
    expect(statements.length).to.equal(4);
  });

  it("for a point searches an index", async () => {
    const [{ id, game, wallet }, other] = all.Deposit;
    const statements = await statementsOf(() =>
      ask(
        oracle,
        `{ deposit(id: "${id}") { id game { id } } game(id: "${game}") { deposits { id } payouts { id } }
          deposits(where: { wallet: "${wallet}" }) { id } two: deposits(where: { id_in: ["${id}", "${other.id}"] }) { id }
          payout(id: "${all.Payout[0].id}") { id } }`,
      ),
    );
    expect(statements.length).to.equal(8);
    const database = new Database(file, { readonly: true });
    for (const { sql, parameters } of statements) {
      const plan = database.prepare(`explain query plan ${sql}`).all(...parameters);
      expect(plan.map(({ detail }) => detail).join("\n"), sql).to.match(/SEARCH (games|deposits|payments) USING/);
    }
    database.close();
  });

  it("gets its own answer among many that arrive together", async () => {
    const query = "query ($id: ID!) { deposit(id: $id) { id wallet status } }";
    expect(await Promise.all(all.Deposit.map(({ id }) => ask(oracle, query, { id })))).to.deep.equal(
      all.Deposit.map(({ id, wallet, status }) => ({ deposit: { id, wallet, status } })),
    );
  });

  it("takes as many lookups as the limit allows", async () => {
    const lookups = repeat(25, (i) => `a${i}: deposits(where: { wallet: "${all.Deposit[0].wallet}" }) { id }`);
    expect(Object.values(await ask(oracle, `{ ${lookups} }`)).filter((rows) => rows.length > 0).length).to.equal(25);
  });

  it("takes as many filter values as the limit allows", async () => {
    const some = [all.Deposit[0].id, ...Array.from({ length: 999 }, (_, i) => `${i}-${stranger.address}`)];
    const { deposits } = await ask(oracle, "query ($some: [ID!]) { deposits(where: { id_in: $some }) { id } }", {
      some,
    });
    expect(ids(deposits)).to.deep.equal([some[0]]);
  });
});

describe("is refused before any entity is read", () => {
  const bomb = repeat(30, (i) => `fragment F${i} on Game { ...F${i + 1} ...F${i + 1} }`);
  const byAmount = "query ($n: BigInt) { deposits(where: { amount: $n }) { id } }";
  const REFUSALS = {
    "too deep": [`{ game(id: 1) { ${"deposits(first: 1) { game { ".repeat(4)} id ${"} }".repeat(4)} } }`, /too deep/],
    "too deep in a fragment": [
      "{ game(id: 1) { ...F } } fragment F on Game { deposits(first: 1) { game { ...F } } }",
      /too deep/,
    ],
    "too many aliases": [`{ game(id: 1) { ${repeat(400, (i) => `a${i}: id`)} } }`, /too wide: over 400 fields/],
    "too many reads": [`{ ${repeat(26, (i) => `a${i}: game(id: 1) { id }`)} }`, /more than 25 of its fields/],
    "too many scans": [`{ ${repeat(6, (i) => `a${i}: deposits(first: 1) { id }`)} }`, /more than 5 of its lists/],
    "a fragment bomb": [`{ games { ...F0 } } ${bomb} fragment F30 on Game { id }`, /too wide/],
    "a wide fragment that is not used": [`{ games { id } } fragment F on Game { ${"id ".repeat(500)} }`, /too wide/],
    "a long alias": [`{ games { ${"a".repeat(65)}: id } }`, /at most 64 characters/],
    "too many tokens": [`{ games(where: { id_in: [${"1 ".repeat(2000)}] }) { id } }`, /2000 tokens/],
    "too many filter values": [`{ games(where: { id_in: [${"1 ".repeat(1001)}] }) { id } }`, /more than 1000 values/],
    "too many rows": ["query ($n: Int) { games(first: $n) { deposits { id } } }", /25000 rows/, { n: 250 }],
    "too many values": [`{ games { deposits { ${repeat(25, (i) => `a${i}: id`)} } } }`, /250000 values/],
    "first past 1,000": ["{ games(first: 1001) { id } }", /`first` must be from 1 to 1000, not 1001/],
    "skip past 5,000": ["{ games(skip: 5001) { id } }", /`skip` must be from 0 to 5000/],
    "a negative first": ["{ games(first: -1) { id } }", /`first` must be from 1/],
    "a null bound": ["{ games(where: { pot_gt: null }) { id } }", /`pot_gt` cannot be null/],
    "a rounded number": [byAmount, /past 2\^53/, { n: 2 ** 53 }],
    "a fraction": [byAmount, /whole number/, { n: "1.5" }],
    "half a byte": [`{ deposits(where: { wallet: "0x123" }) { id } }`, /pairs of hex digits/],
    "a NUL": [`{ game(id: "\\u0000") { id } }`, /NUL/],
    "an unknown filter": [`{ games(where: { colour: 1 }) { id } }`, /"colour" is not defined by type "Game_filter"/],
    "a mutation": ["mutation { games { id } }", /Only queries/],
    "two operations": ["query A { games { id } } query B { games { id } }", /operationName/],
    "bad syntax": ["{ games {", /Syntax Error/],
  };
  for (const [name, [query, message, variables]] of Object.entries(REFUSALS)) {
    it(name, async () => {
      const statements = await statementsOf(async () => {
        const { status, body } = await oracle.post("/graphql", { query, variables });
        expect([status, Object.keys(body)]).to.deep.equal([200, ["errors"]]);
        expect(body.errors[0].message).to.match(message);
      });
      expect(statements).to.deep.equal([]);
    });
  }

  it("a body that is no request", async () => {
    assertProblem(await oracle.post("/graphql", {}), 400, "invalid_message", /^query must be/);
    assertProblem(await oracle.post("/graphql", []), 400, "invalid_message", /JSON object/);
  });
});

describe("the client", () => {
  const connect = (options) => createGraphClient({ url: `${oracle.url}/graphql`, ...options });

  it("reads one entity, with money as bigint", async () => {
    const client = connect();
    const { game, wallet, amount, id } = all.Deposit.at(-1);
    const deposit = await client.deposit(BigInt(game), getAddress(wallet));
    expect([deposit.id, deposit.wallet, deposit.amount]).to.deep.equal([id, getAddress(wallet), BigInt(amount)]);
    expect((await client.game(BigInt(game))).buyIn).to.equal(BigInt(amount));
    expect(await client.deposit(BigInt(game), stranger.address)).to.equal(null);
    expect(await client.blockNumber()).to.equal(await chain.provider.getBlockNumber());
  });

  it("reads a list to its end", async () => {
    const client = connect({ pageSize: 3 });
    expect(ids(await client.games()).map(String)).to.deep.equal(ids(all.Game));
    expect(ids(await client.deposits())).to.deep.equal(ids(all.Deposit));
    expect(ids(await client.deposits({ gameId: 9n }))).to.deep.equal(
      ids(all.Deposit.filter(({ game }) => game === "9")),
    );
    expect(ids(await client.payouts({ delivered: false }))).to.deep.equal(
      ids(all.Payout.filter(({ credit }) => credit)),
    );
  });

  it("names the cause of a failure, and no key in the URL", async () => {
    expect(() => connect({ url: "gateway/a-key" })).to.throw(/^The GraphQL endpoint must be a whole URL/);
    await expect(connect({ pageSize: 1001 }).games()).to.be.rejectedWith(/refused the query: `first` must be/);
    await expect(connect({ url: `${oracle.url}/a-key` }).games()).to.be.rejectedLike({
      message: `${oracle.url} answered HTTP 404.`,
    });
  });
});

describe("an index that cannot answer", () => {
  const QUERY = { query: "{ deposits { id } }" };

  it("is a 503 that tells nothing of the database", async () => {
    const database = new Database(file);
    database.exec("alter table deposits rename to hidden");
    const answer = await oracle.post("/graphql", QUERY);
    database.exec("alter table hidden rename to deposits").close();
    assertProblem(answer, 503, "store_unavailable", /^The oracle cannot use its database\.$/);
  });

  it("is a 503 while it is not whole, and never an empty list", async () => {
    await chain.stop();
    chain = undefined;
    new Database(file)
      .exec(`update cursor set version = version + 1, state = json_set(state, '$.whole', json('false'))`)
      .close();
    const [answer] = await Promise.all([
      oracle.post("/graphql", QUERY),
      expect(createGraphClient({ url: `${oracle.url}/graphql` }).deposits()).to.be.rejectedWith(/not ready/),
    ]);
    assertProblem(answer, 503, "chain_unavailable");
  });
});
