// A paid game on the parts that an operator really has: the packed release, PostgreSQL, keys behind the KMS protocol,
// two providers of which the first misbehaves, and a contract wallet among the players.
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import { approver, house, operator, players, referee, startChain, USDC } from "../support/chain.ts";
import { start } from "../support/cli.ts";
import * as faults from "../support/faults.ts";
import { ROOT, tempFolder } from "../support/files.ts";
import { KMS_CREDENTIALS, onSign, slow, startKms, throttled } from "../support/kms.ts";
import { afterTest } from "../support/lifetime.ts";
import { digestOf, resultOf, seatsOf, toJson } from "../support/messages.ts";
import { chainSettings, talkTo } from "../support/oracle.ts";
import { needsPostgres, POSTGRES_PASSWORD, startPostgres } from "../support/postgres.ts";
import { on, PROVIDER_KEY, rpcError, startProxy } from "../support/proxy.ts";
import { newAgent } from "../support/relay.ts";
import { until } from "../support/wait.ts";
import { newContractWallet } from "../support/wallets.ts";

async function succeed(running) {
  const { code, stdout, stderr } = await running.done;
  expect(code, stdout + stderr).to.equal(0);
  return stdout;
}

async function installRelease() {
  const [packed, app] = [tempFolder(), tempFolder()];
  await succeed(start("npm", ["pack", "--pack-destination", packed], { cwd: ROOT }));
  writeFileSync(join(app, "package.json"), '{"type": "module"}');
  writeFileSync(join(app, "client.js"), 'export * from "island-escrow";');
  const packages = [join(packed, readdirSync(packed)[0]), "@aws-sdk/client-kms"];
  await succeed(start("npm", ["install", "--prefer-offline", ...packages], { cwd: app }));
  return {
    bin: join(app, "node_modules/.bin/island-escrow"),
    client: await import(pathToFileURL(join(app, "client.js"))),
  };
}

needsPostgres.it("a game goes from deposit to payout on faulty parts, and passes the audit", async () => {
  const { bin, client } = await installRelease();
  const chain = await startChain({ network: "base", anvilArgs: ["--block-time", "1", "--mixed-mining"] });
  const [postgres, kms] = [await startPostgres(), await startKms()];
  const [bad, good] = [await startProxy(chain.url), await startProxy(chain.url)];
  afterTest(() => Promise.all([bad, good, kms, postgres, chain].map((part) => part.stop())));

  const random = faults.seeded(process.env.SEED ?? "1");
  const { inPassing, sometimes } = faults;
  bad.faults = [
    on("eth_sendRawTransaction", () => rpcError(-32601, `method not allowed for ${PROVIDER_KEY}`)),
    on("eth_estimateGas", sometimes(random, 0.5, faults.htmlPage(500))),
    faults.leaveOutLog(random),
    ...faults.everything(random),
  ];
  // The second is not flawless either, or the oracle would never go back to the first.
  good.faults = [inPassing(random, 0.1, faults.rateLimit(429)), faults.rangeCap(500, "base"), faults.baseRules];
  kms.faults = [onSign(inPassing(random, 0.5, throttled)), onSign(slow(300))];

  const settings = { ...chainSettings(chain), ISLAND_RPC_URL: `${bad.url},${good.url}` };
  const ISLAND_DATABASE = await postgres.newDatabase();
  const operating = { ...kms.env, ISLAND_OPERATOR_KMS_KEY: kms.add(operator).arn, ISLAND_DATABASE };
  const serving = start(bin, ["serve"], { env: { ...settings, ...operating, ISLAND_PORT: "0", ISLAND_RELAY: "true" } });
  afterTest(() => serving.signal("SIGKILL"));
  const [, url] = await serving.printed(/"url":"([^"]+)"/);
  const oracle = talkTo(chain, url);
  await oracle.ready();

  const folder = tempFolder();
  const run = (env, ...args) =>
    succeed(start(bin, args.map(String), { cwd: folder, env: { ...settings, ISLAND_ORACLE_URL: url, ...env } }));
  const asReferee = { ...kms.env, ISLAND_REFEREE_KMS_KEY: kms.add(referee).arn };
  const gameId = 1n;
  await run(asReferee, "game", "open", gameId, "--buy-in", "1");

  // A contract wallet and a key with no ETH go through the relay. Two others pay their own gas, and one is left over.
  const [smart, agent, [plain, extra]] = [await newContractWallet(chain), await newAgent(chain), players];
  const connection = await client.connect({ rpcUrls: [bad.url, good.url] });
  const player = client.createPlayer({ chain: connection, escrow: chain.address, account: smart });
  await player.deposit({ gameId, maxBuyIn: USDC, relay: { url } });
  await run({ ISLAND_PLAYER_KEY: agent.privateKey }, "deposit", gameId, "--max", "1", "--relay");
  for (const { privateKey } of [plain, extra])
    await run({ ISLAND_PLAYER_KEY: privateKey }, "deposit", gameId, "--max", "1");

  const claim = { gameId, handle: "ash@example.com" };
  const proof = { ...claim, wallet: smart.address, signature: await player.signJoin(claim) };
  const deployment = { chainId: chain.chainId, escrow: chain.address };
  expect((await client.checkJoin({ ...deployment, chain: connection }, proof)).ok).to.equal(true);
  for (const wallet of [smart, agent, plain]) await until(async () => (await oracle.verdict(wallet)).ok);

  const seats = seatsOf([smart, agent, plain]);
  const result = resultOf(gameId, seats);
  writeFileSync(join(folder, "seats.json"), toJson(seats));
  writeFileSync(join(folder, "result.json"), toJson(result));
  await run(asReferee, "game", "lock", gameId, "seats.json");
  await run(asReferee, "game", "result", gameId, "result.json");
  const resultHash = digestOf(chain.domain, "Result", result);
  await run({ ISLAND_APPROVER_KEY: approver.privateKey }, "approve", gameId, "--confirm", resultHash);
  await oracle.reach(gameId, ({ payouts }) => payouts.length === 3);

  expect(await Promise.all([smart, agent, plain, extra, house, chain.address].map(chain.balanceOf))).to.deep.equal([
    2_700_000n,
    0n,
    999n * USDC,
    1000n * USDC,
    300_000n,
    0n,
  ]);
  const { checks } = JSON.parse(await run({}, "audit", "--json"));
  expect(checks.map(({ name, status }) => `${name} ${status}`)).to.deep.equal(
    ["bytecode", "token", "constructor", "transfers", "balance", "signatures", "operator"].map(
      (name) => `${name} passed`,
    ),
  );
  const books = JSON.parse(await run({ ISLAND_DATABASE }, "report", "--json"));
  expect(BigInt(books.totals.gasWei)).to.equal(10n ** 20n - (await chain.provider.getBalance(operator.address)));

  expect(bad.callsTo("eth_sendRawTransaction").length >= 6 && bad.callsTo("eth_getLogs").length > 0).to.be.ok;
  const { code, stdout, stderr } = await serving.signal("SIGTERM");
  expect(code).to.equal(0);
  for (const secret of [PROVIDER_KEY, POSTGRES_PASSWORD, ...Object.values(KMS_CREDENTIALS)])
    expect(stdout + stderr).to.not.include(secret);
});
