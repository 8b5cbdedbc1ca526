// The outbox against a real relay that has its faults.
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect } from "chai";
import { pino } from "pino";
import { SMTPServer } from "smtp-server";
import { tempFolder } from "../../test/support/files.ts";
import { afterTest } from "../../test/support/lifetime.ts";
import { until } from "../../test/support/wait.ts";
import { skippingClock } from "../practice/clock.ts";
import { notice } from "../src/game/join-letters.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../src/game/time.ts";
import { shared } from "../src/health/probes.ts";
import { runCourier } from "../src/mail/courier.ts";
import { Echo } from "../src/mail/echo.ts";
import { Refusal } from "../src/mail/refusal.ts";
import { openRelay } from "../src/mail/relay.ts";
import { openDatabase } from "../src/store/database.ts";
import { MOST_ANSWERS, Outbox } from "../src/store/outbox.ts";
import { Trace } from "../src/store/trace.ts";

const DEPLOYMENT = { chainId: 31337, escrow: `0x${"1".repeat(40)}` };
const ADDRESS = "island@island.test";

/** `refuse(name, subject)` gives the relay's answer to a letter, or nothing for a yes. */
async function startCourier() {
  const office = { password: "s3cret@", refuse: () => undefined, delivered: [], tries: 0, log: [], errors: [] };
  // It offers STARTTLS with a self-signed certificate, as a local Postfix does.
  const server = new SMTPServer({
    allowInsecureAuth: true,
    disableReverseLookup: true,
    logger: false,
    onAuth({ password }, _, answer) {
      office.tries += 1;
      answer(password === office.password ? null : new Error("wrong"), { user: 1 });
    },
    onRcptTo: ({ address }, _, answer) => answer(address === office.unknown ? new Refusal(550, "User unknown") : null),
    async onData(stream, { envelope }, answer) {
      const [name, subject] = [
        envelope.rcptTo[0].address.split("@")[0],
        /^Subject: (\w+)/m.exec(await text(stream))[1],
      ];
      const refusal = office.refuse(name, subject);
      office.tries += 1;
      if (!refusal && subject !== "Island") office.delivered.push(`${name} ${subject}`);
      answer(refusal);
    },
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const { database, close } = openDatabase(join(tempFolder(), "referee.sqlite"), DEPLOYMENT);
  const [clock, stopping] = [skippingClock(), new AbortController()];
  const outbox = new Outbox(database, new Trace(database, clock.now));
  const relayUrl = `smtp://referee:s3cret%40@127.0.0.1:${server.server.address().port}?ignoreTLS=true`;
  const relay = openRelay({ address: ADDRESS, relayUrl });
  const running = runCourier({
    ...{ relay, outbox, clock, signal: stopping.signal },
    probe: shared(() => new Echo({ address: ADDRESS, relayUrl, relay }).handOver()),
    log: pino({}, { write: (line) => office.log.push(line) }),
    onError: (error) => office.errors.push(error),
  });
  afterTest(() => [stopping.abort(), running.then(close).then(() => server.close())][1]);

  const letterOf = ([name, subject]) => ({ to: `${name}@example.com`, subject, text: "x" });
  return Object.assign(office, {
    ...{ outbox, database, clock },
    post: (...letters) =>
      outbox.post(
        letters.map((letter) => letterOf(letter.split(" "))),
        clock.now(),
      ),
    /** Lets `ms` pass again and again until `isMet`. */
    hurry: (ms, isMet) => until(() => isMet() || void clock.skipTo(clock.now() + ms), String(isMet)),
    isEmpty: () => outbox.nextDueAt() === Infinity,
  });
}

const OUR_FAULTS = {
  "a wrong password": (office) => (office.password = "another"),
  "454": (office) => (office.refuse = () => new Refusal(454, "4.7.0 Temporary failure")),
  "Gmail's daily quota": (office) =>
    (office.refuse = () => new Refusal(550, "5.4.5 Daily user sending limit exceeded")),
  "Microsoft's daily quota": (office) => (office.refuse = () => new Refusal(554, "5.2.0 SubmissionQuotaExceeded")),
};
for (const [what, begin] of Object.entries(OUR_FAULTS)) {
  it(`keeps every letter for days through ${what}, warns once, and logs no secret`, async () => {
    const office = await startCourier();
    begin(office);
    office.post("ash one", "ash two");
    await office.hurry(DAY_MS, () => office.tries > 8);
    expect(office.outbox.hasWaitedSince(office.clock.now() - 3 * DAY_MS)).to.equal(true);

    Object.assign(office, { password: "s3cret@", refuse: () => undefined });
    await office.hurry(MINUTE_MS, office.isEmpty);
    expect(office.delivered).to.deep.equal(["ash one", "ash two"]);
    expect(office.log.filter((line) => line.includes("the relay takes no mail"))).to.have.length(1);
    expect(office.log.join()).to.not.match(/s3cret|example\.com|127\.0\.0\.1/);
  });
}

it("gives up on a recipient who refuses, even in a quota's words, and holds nobody else up", async () => {
  const office = await startCourier();
  const REFUSALS = {
    gone: new Refusal(550, "5.4.5 Daily user sending limit exceeded"),
    full: new Refusal(452, "full"),
  };
  office.refuse = (name) => REFUSALS[name];
  // As a Postfix does that counts the referee's domain as its own.
  office.unknown = ADDRESS;
  office.post("gone one", "full one", "full two", "ash one");
  await until(() => office.log.some((line) => line.includes('"status":550,"givesUp":true')));
  expect(office.delivered).to.deep.equal(["ash one"]);
  await office.hurry(HOUR_MS * 12, office.isEmpty);
});

it("lets no letter overtake one that was put off", async () => {
  const office = await startCourier();
  let refusals = 2;
  office.refuse = (_, subject) => (subject === "one" && refusals-- > 0 ? new Refusal(451, "later") : undefined);
  office.post("ash one", "ash two");
  await until(() => office.log.length > 0);
  office.post("ash three");
  await office.hurry(MINUTE_MS, office.isEmpty);
  expect(office.delivered).to.deep.equal(["ash one", "ash two", "ash three"]);
});

it("keeps a letter that has missed the last of a quota, which the probe has had", async () => {
  const office = await startCourier();
  let probes = 0;
  office.refuse = (name) => (name === "island" && probes++ === 0 ? undefined : new Refusal(550, "5.4.5 quota"));
  office.post("ash one");
  await office.hurry(MINUTE_MS, () => probes > 2);
  office.refuse = () => undefined;
  await office.hurry(MINUTE_MS, office.isEmpty);
  expect(office.delivered).to.deep.equal(["ash one"]);
});

it("sends a letter once, though the disk is too full to note that", async () => {
  const office = await startCourier();
  office.post("ash one");
  office.database.pragma("query_only = ON");
  await office.hurry(MINUTE_MS, () => office.errors.length > 3);
  office.database.pragma("query_only = OFF");
  await office.hurry(MINUTE_MS, office.isEmpty);
  expect(office.delivered).to.deep.equal(["ash one"]);
});

it("lets strangers use up only so much of the relay's quota, and none of a player's answers", async () => {
  const office = await startCourier();
  office.post("ash PING");
  const names = [...Array(MOST_ANSWERS.toStrangersInAnHour + 5).keys(), "ash"];
  const notices = names.map((name) => notice(`${name}@example.com`, "No", "x", 0));
  office.outbox.post(notices, office.clock.now());
  await until(office.isEmpty);
  expect(office.delivered)
    .to.have.length(MOST_ANSWERS.toStrangersInAnHour + 2)
    .and.include("ash No");
});

it("lets one player draw only so many answers in a turn", async () => {
  const office = await startCourier();
  const answers = Array.from({ length: 30 }, (_, i) => ({
    to: "ash@example.com",
    subject: "No",
    text: "x",
    once: `${i}`,
  }));
  office.outbox.post(answers, office.clock.now());
  await until(office.isEmpty);
  expect(office.delivered).to.have.length(MOST_ANSWERS.toOneInAQuarter);
});
