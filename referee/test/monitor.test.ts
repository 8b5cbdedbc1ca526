// How the referee tells its operator that something is wrong.
import { readFileSync } from "node:fs";
import files from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import { expect } from "chai";
import { Webhook } from "standardwebhooks";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { startReceiver, TOKEN } from "../../test/support/receiver.ts";
import { until } from "../../test/support/wait.ts";
import { resolverOf } from "../practice/post-office.ts";
import { MINUTE_MS } from "../src/game/time.ts";
import { dkimRecordOf, newDkimKey } from "../src/mail/dkim-key.ts";
import { Refusal } from "../src/mail/refusal.ts";
import { deskOf } from "./support/desk.ts";
import { startIsland, startWorld } from "./support/world.ts";

const world = await startWorld();
after(world.stop);

const pass = ({ clock }, ms) => clock.skipTo(clock.now() + ms);
const scrape = async (island) => (await island.get("/metrics")).text();
const gets = (island, hook, code) =>
  until(
    () => [pass(island, 10_000), hook.taken().find(({ type }) => type === `alert.${code}`)][1],
    () => `${code} after ${hook.taken().map(({ type }) => type)}`,
  );

it("a relay that is down is told once, though the webhook fails at first, and shows everywhere", async () => {
  const hook = await startReceiver();
  const island = await startIsland(world, { webhook: hook });
  await (await island.player("ash")).sit();
  await island.closeWindow();
  await island.lettersSent();
  expect((await island.get("/readyz")).status).to.equal(200);

  hook.answer = 500;
  island.post.refusal = new Refusal(454, "4.7.0 Temporary failure");
  await island.step();
  pass(island, 5 * MINUTE_MS);
  await until(() => [pass(island, 10_000), hook.tries.length > 1][1]);
  hook.answer = 204;
  expect((await gets(island, hook, "games_held")).data.text).to.include("Those that have players: 1");
  expect((await gets(island, hook, "mail_stuck")).data.text).to.include("Mail is not going out");
  const ids = hook.tries.filter(({ answer }) => answer === 204).map(({ headers }) => headers["webhook-id"]);
  expect(new Set(ids).size).to.equal(ids.length);
  for (const { raw, headers } of hook.tries) new Webhook(hook.secret).verify(raw, headers);

  const ready = await island.get("/readyz");
  expect([ready.status, (await ready.json()).down.includes("relay")]).to.deep.equal([503, true]);
  expect((await island.get("/healthz")).status).to.equal(200);
  expect(await scrape(island))
    .to.include("island_referee_games_held 1")
    .and.include('part_down{part="relay"} 1');
  expect((await island.status()).whyHeld).to.match(/held, because the referee's mail did not/);
  expect(island.log.join() + JSON.stringify(hook.taken()))
    .to.not.include(TOKEN)
    .and.not.include("ash@");
});

it("players by mail are told of a long outage, once", async () => {
  const island = await startIsland(world);
  const [ash] = await island.begin("ash");
  await island.lettersSent();
  island.dns.failsFor = /./;
  await until(async () => [pass(island, 20_000), (await island.status()).isHeld][1]);
  pass(island, 6 * MINUTE_MS);
  expect((await ash.gets(/is held/)).text).to.include("the referee's DNS did not answer");
  pass(island, 6 * MINUTE_MS);
  await island.lettersSent();
  expect(island.game().toldOfOutageIn).to.equal(1);
  expect(ash.inbox.filter(({ subject }) => /is held/.test(subject))).to.have.length(1);
});

it("bounces of its own letters and a host with no funds are told, and the rules name only real metrics", async () => {
  const hook = await startReceiver();
  const island = await startIsland(world, { webhook: hook, hostAccount: privateKeyToAccount(generatePrivateKey()) });
  expect((await gets(island, hook, "host_unfunded")).data.text).to.include("Send it at least 1.00 USDC");

  const ash = await (await island.player("ash")).sit();
  await ash.send("Hello?");
  await ash.gets(/^The Island/);
  await island.lettersSent();
  const bounce = (id) => ash.send(`Status: 5.1.1\nMessage-ID: ${id}`, { from: "mailer-daemon@players.test" });
  await bounce(`<island.note.${crypto.randomUUID()}@island.test>`);
  expect(await scrape(island)).to.include("letters_undelivered 0");
  for (const { messageId } of ash.inbox) await bounce(messageId);
  expect((await gets(island, hook, "mail_bouncing")).data.text).to.include("3 letters");

  const metrics = await scrape(island);
  const named = readFileSync(new URL("../docs/alerts.yml", import.meta.url), "utf8").match(/island_referee_\w+/g);
  expect(named.length).to.be.at.least(9);
  for (const name of named) expect(metrics).to.match(new RegExp(`^${name}[ {]`, "m"));
});

it("a disk that is nearly full is told", async () => {
  const hook = await startReceiver();
  const island = await startIsland(world, { webhook: hook });
  const { statfs } = files;
  files.statfs = async () => ({ bavail: 100_000, bsize: 4_096 });
  syncBuiltinESMExports();
  try {
    expect((await gets(island, hook, "disk_low")).data.text).to.include("has 409 MB free");
  } finally {
    files.statfs = statfs;
    syncBuiltinESMExports();
  }
});

describe("doctor", () => {
  const failuresOf = async (island) => {
    const { checks } = await deskOf(island)("doctor");
    return Object.fromEntries(checks.filter(({ ok }) => !ok).map(({ name, detail }) => [name, detail]));
  };

  it("names each record that is missing or wrong, and passes once they are published", async () => {
    const island = await startIsland(world, { hostAccount: await world.newWallet() });
    const { zone } = island.post;
    const published = {};
    const inZone = resolverOf(zone);
    island.options.mail.smtp.resolver = async (name, type) => published[`${type} ${name}`] ?? inZone(name, type);
    await island.restart();

    published["TXT practice._domainkey.island.test"] = [dkimRecordOf(newDkimKey())];
    published["TXT island.test"] = [["v=spf1 mx -all"], ["v=spf1 -all"]];
    const { mx, spf, dkim, dmarc, ...others } = await failuresOf(island);
    expect(mx).to.include("island.test has no MX record. Publish");
    expect(spf).to.include("2 SPF records");
    expect(dkim).to.include("another key");
    expect(dmarc).to.include("has no DMARC record");
    expect(others).to.deep.equal({});

    delete published["TXT practice._domainkey.island.test"];
    published["TXT island.test"] = [["v=spf1 ", "mx -all"], ["site-verification=1"]];
    published["TXT _dmarc.island.test"] = [["v=DMARC1; p=reject"]];
    published["MX island.test"] = [{ exchange: "mail.island.test", priority: 10 }];
    expect((await failuresOf(island)).mx).to.include("mail.island.test has no A record");
    published["A mail.island.test"] = ["127.0.0.1"];
    expect(await failuresOf(island)).to.deep.equal({});
  });

  it("says how to mend a key that the oracle does not know, an empty host, a relay and a site", async () => {
    const [account, hostAccount] = [0, 1].map(() => privateKeyToAccount(generatePrivateKey()));
    const island = await startIsland(world, { account, hostAccount, resumed: 0n, publicUrl: world.stack.rpcUrl });
    island.post.refusal = new Refusal(554, "5.7.1 Relay access denied");
    const { oracle, funds, letter, site } = await failuresOf(island);
    expect(oracle).to.include(`Add ${account.address} to the oracle's ISLAND_REFEREES`);
    expect(funds).to.include(`The host ${hostAccount.address} has 0.00 USDC`);
    expect(letter).to.include("(554). Check REFEREE_RELAY_URL");
    expect(site).to.include("Check that name's DNS record").and.not.include(world.stack.rpcUrl);
  });
});
