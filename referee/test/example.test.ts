// The example agent in a process of its own, with a mailbox at a real Dovecot.
import { once } from "node:events";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect } from "chai";
import { createTransport } from "nodemailer";
import { SMTPServer } from "smtp-server";
import { privateKeyToAccount } from "viem/accounts";
import { ROOT } from "../../test/support/files.ts";
import { afterTest } from "../../test/support/lifetime.ts";
import { start } from "../../test/support/processes.ts";
import { until } from "../../test/support/wait.ts";
import { BUY_IN, STARTING_BALANCE } from "../practice/cast.ts";
import { REFEREE_ADDRESS } from "../practice/post-office.ts";
import { fundWallet } from "../practice/stack.ts";
import { needsDovecot, startDovecot } from "./support/dovecot.ts";
import { startResolver } from "./support/servers.ts";
import { startIsland, startWorld } from "./support/world.ts";

const ADDRESS = "ash@players.test";
const PASSWORD = "hunter2@sesame/#%";

/** The provider's SMTP server. It passes each mail on to the referee, unless it `isFull`. */
async function startOutgoing(island) {
  const outgoing = { sent: [], isFull: false };
  async function pass(raw) {
    if (outgoing.isFull) throw Object.assign(new Error("Over quota"), { responseCode: 451 });
    await island.sendMail({ raw, envelope: { from: ADDRESS, to: REFEREE_ADDRESS } });
    outgoing.sent.push(String(raw));
  }
  const server = new SMTPServer({
    disabledCommands: ["STARTTLS"],
    disableReverseLookup: true,
    closeTimeout: 100,
    onAuth: ({ password }, _, done) => done(password === PASSWORD ? null : new Error("Wrong password"), { user: 1 }),
    onData: (stream, _, done) => void buffer(stream).then(pass).then(done, done),
  }).on("error", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close());
  const url = (secret = PASSWORD) =>
    `smtp://ash:${encodeURIComponent(secret)}@127.0.0.1:${server.server.address().port}`;
  return Object.assign(outgoing, { url });
}

needsDovecot.describe("the example agent with a mailbox", () => {
  let world;
  before(async () => (world = await startWorld()));
  after(() => world.stop());

  async function setUp(dovecotOptions) {
    const island = await startIsland(world, { terms: { signedBallots: "required", joinProof: "required" } });
    const dovecot = await startDovecot(ADDRESS, PASSWORD, dovecotOptions);
    const [resolver, outgoing] = [await startResolver(island.post.zone), await startOutgoing(island)];
    const key = await fundWallet(world.stack, STARTING_BALANCE);
    const letters = { into: "inbox", areSeen: [] };
    island.post.mailboxes.set(ADDRESS, async (raw) => letters.areSeen.push(dovecot.deliver(raw, letters.into)));
    const env = {
      AGENT_ADDRESS: ADDRESS,
      AGENT_IMAP_URL: dovecot.url("imaps"),
      AGENT_SMTP_URL: outgoing.url(),
      AGENT_REFEREE_ADDRESS: REFEREE_ADDRESS,
      AGENT_GAME: String(island.gameId),
      AGENT_MAX_BUY_IN: "1",
      ISLAND_RPC_URL: world.stack.rpcUrl,
      ISLAND_ESCROW: world.stack.escrow,
      ISLAND_PLAYER_KEY: key,
      NODE_EXTRA_CA_CERTS: dovecot.certificate,
    };
    const useResolver = `data:text/javascript,import dns from "node:dns"; dns.setServers(["${resolver.address}"])`;
    function run(changes) {
      const args = ["--import", useResolver, join(ROOT, "referee/example/main.ts")];
      const agent = start(process.execPath, args, { env: { ...env, ...changes } });
      afterTest(() => agent.signal("SIGKILL"));
      return agent;
    }
    async function caughtUp() {
      await island.lettersSent();
      await until(() => letters.areSeen.every((isSeen) => isSeen()), "every letter to be seen");
    }
    const balance = () => world.node.balanceOf(privateKeyToAccount(key));
    return { island, dovecot, resolver, outgoing, letters, run, caughtUp, balance };
  }

  it("plays a whole game, through junk, a dropped connection and two restarts, and pays once", async () => {
    const { island, dovecot, outgoing, letters, run, caughtUp, balance } = await setUp();
    outgoing.isFull = true;
    expect((await run().done).stderr, "it has paid, and could not send its JOIN").to.include("Over quota");
    outgoing.isFull = false;
    let agent = run();
    await agent.printed(/You are seated/);
    await island.closeWindow();
    await caughtUp();

    const mishaps = [
      () => (letters.into = "junk"),
      dovecot.hangUp,
      () => agent.signal("SIGKILL").then(() => (agent = run({ AGENT_IMAP_URL: dovecot.url("imap") }))),
    ];
    const calmTurnsMs = [];
    while (island.game().phase === "playing") {
      letters.into = "inbox";
      const mishap = mishaps.shift();
      await mishap?.();
      await island.step();
      const startedAt = Date.now();
      await caughtUp();
      if (!mishap) calmTurnsMs.push(Date.now() - startedAt);
    }
    const median = calmTurnsMs.sort((a, b) => a - b)[calmTurnsMs.length >> 1];
    expect(median, "it does not wait for its next look").to.be.below(8_000);

    const ballots = island.game().ballots.filter(({ voter }) => voter === "ASH");
    const turns = [1, 2, 3, 4].flatMap((round) => [1, 2, 3].map((pass) => `${round}.${pass}`));
    expect(ballots.map(({ stage, pass }) => `${stage}.${pass}`)).to.include.members(turns);
    expect(outgoing.sent.filter((raw) => /^JOIN/m.test(raw))).to.have.length(1);
    expect(await balance()).to.equal(STARTING_BALANCE - BUY_IN);
    await world.approve(island.gameId);
    await agent.printed(/is settled|You have won|You get/);
  });

  it("answers only what the referee has signed for it, and leaves a letter unseen until it is answered", async () => {
    const { island, dovecot, resolver, outgoing, run, caughtUp } = await setUp();
    const agent = run();
    await agent.printed(/You are seated/);
    await caughtUp();
    const { selector: keySelector, privateKey } = island.post.dkim;
    const signedBy = (domainName) => ({ domainName, keySelector, privateKey });
    async function ping(changes) {
      const mail = { from: REFEREE_ADDRESS, to: ADDRESS, text: "PING", dkim: signedBy("island.test"), ...changes };
      const { message } = await createTransport({ streamTransport: true, buffer: true }).sendMail(mail);
      return String(message);
    }
    const sentBefore = outgoing.sent.length;

    const isPrivateSeen = dovecot.deliver(await ping({ from: "elm@players.test" }));
    const toRival = await ping({ to: "flash@players.test" });
    const forgeries = [
      await ping({ dkim: undefined, headers: { "Authentication-Results": "imap.test; dkim=pass; dmarc=pass" } }),
      await ping({ dkim: signedBy("players.test") }),
      `${await ping({ text: "Hello" })}PING\r\n`,
      toRival,
      `To: ${ADDRESS}\r\n${toRival}`,
      `From: ${REFEREE_ADDRESS}\r\n${await ping({ from: "elm@island.test" })}`,
    ];
    for (const raw of forgeries) await until(dovecot.deliver(raw), raw);
    await until(() => agent.stderr.match(/Ignored a mail/g)?.length === forgeries.length, "each to be ignored");

    await resolver.down();
    const isSeen = dovecot.deliver(await ping());
    await agent.printed(/DNS did not give/);
    outgoing.isFull = true;
    await resolver.up();
    dovecot.hangUp();
    await agent.printed(/Over quota/);
    expect([isSeen(), outgoing.sent.length]).to.deep.equal([false, sentBefore]);
    outgoing.isFull = false;
    dovecot.hangUp();
    await until(isSeen);
    expect(outgoing.sent.slice(sentBefore).map((raw) => /^PONG/m.test(raw))).to.deep.equal([true]);
    expect(isPrivateSeen()).to.equal(false);
    expect(agent.stdout + agent.stderr).to.not.match(/hunter2|sesame/);
  });

  it("names a wrong setting before it pays, and prints no password", async () => {
    const { dovecot, outgoing, run, balance } = await setUp();
    for (const [changes, cause] of [
      [{ NODE_EXTRA_CA_CERTS: "" }, /IMAP login failed: self.signed certificate/],
      [{ AGENT_IMAP_URL: dovecot.url("imaps", "hunter2") }, /IMAP login failed: Authentication failed/],
      [{ AGENT_IMAP_URL: `imaps://ash:${PASSWORD}@127.0.0.1` }, /AGENT_IMAP_URL must be/],
      [{ AGENT_SMTP_URL: "ash:hunter2" }, /AGENT_SMTP_URL must be/],
      [{ AGENT_SMTP_URL: outgoing.url("hunter2") }, /Wrong password/],
    ]) {
      const { code, stdout, stderr } = await run(changes).done;
      expect(stdout + stderr)
        .to.match(cause)
        .and.not.match(/hunter2|sesame/);
      expect(code).to.equal(1);
    }
    expect(await balance()).to.equal(STARTING_BALANCE);
  });

  it("does not log in without TLS", async () => {
    const { dovecot, run } = await setUp({ hasTls: false });
    expect((await run({ AGENT_IMAP_URL: dovecot.url("imap") }).done).stderr).to.include("does not support STARTTLS");
    await until(() => dovecot.log().includes("no auth attempts"), dovecot.log);
  });
});
