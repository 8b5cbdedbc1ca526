// The outbox against a real relay that has its faults.
import { once } from "node:events";
import { join } from "node:path";
import { expect } from "chai";
import { pino } from "pino";
import { SMTPServer } from "smtp-server";
import { tempFolder } from "../../test/support/files.ts";
import { afterTest } from "../../test/support/lifetime.ts";
import { until } from "../../test/support/wait.ts";
import { skippingClock } from "../practice/clock.ts";
import { HOUR_MS, MINUTE_MS } from "../src/game/time.ts";
import { runCourier } from "../src/mail/courier.ts";
import { newDkimKey } from "../src/mail/dkim-key.ts";
import { Refusal } from "../src/mail/refusal.ts";
import { openDatabase } from "../src/store/database.ts";
import { Outbox } from "../src/store/outbox.ts";

const DEPLOYMENT = { chainId: 31337, escrow: `0x${"1".repeat(40)}` };
const REFUSALS = { "gone@example.com": new Refusal(550, "gone"), "full@example.com": new Refusal(452, "full") };

it("tries again after a wrong password and a full mailbox, gives up for good reason, and logs no secret", async () => {
  const delivered = [];
  let password = "another";
  // It offers STARTTLS with a self-signed certificate, as a local Postfix does.
  const relay = new SMTPServer({
    allowInsecureAuth: true,
    disableReverseLookup: true,
    logger: false,
    onAuth: (auth, _, answer) => answer(auth.password === password ? null : new Error("wrong"), { user: 1 }),
    onRcptTo: ({ address }, _, answer) => answer(REFUSALS[address]),
    onData(stream, { envelope }, answer) {
      delivered.push(envelope.rcptTo[0].address);
      stream.resume().on("end", answer);
    },
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");

  const outbox = new Outbox(openDatabase(join(tempFolder(), "referee.sqlite"), DEPLOYMENT));
  const [clock, stopping, log] = [skippingClock(), new AbortController(), []];
  const letters = ["ash", "gone", "full"].map((name) => ({ to: `${name}@example.com`, subject: "x", text: "x" }));
  outbox.post(letters, clock.now());
  const running = runCourier({
    address: "island@island.test",
    relayUrl: `smtp://referee:s3cret%40@127.0.0.1:${relay.server.address().port}?ignoreTLS=true`,
    dkim: { selector: "k", privateKey: newDkimKey() },
    ...{ outbox, clock, signal: stopping.signal },
    log: pino({}, { write: (line) => log.push(line) }),
  });
  afterTest(() => stopping.abort());
  afterTest(() => running.then(() => relay.close()));
  const waiting = () => outbox.due(Number.MAX_SAFE_INTEGER, 10).map(({ letter }) => letter.to);

  await until(() => log.filter((line) => line.includes("EAUTH")).length >= 3);
  expect(waiting()).to.have.length(3);
  password = "s3cret@";
  clock.skipTo(clock.now() + MINUTE_MS);
  await until(() => waiting().length === 1);
  expect([delivered, waiting()]).to.deep.equal([["ash@example.com"], ["full@example.com"]]);

  clock.skipTo(clock.now() + 48 * HOUR_MS);
  await until(() => waiting().length === 0);
  expect(log.join()).to.not.match(/s3cret|example\.com|127\.0\.0\.1/);
});

it("refuses the database of another escrow", () => {
  const file = join(tempFolder(), "referee.sqlite");
  openDatabase(file, DEPLOYMENT).close();
  expect(() => openDatabase(file, { ...DEPLOYMENT, chainId: 8453 })).to.throw(/belongs to .* on chain 31337, and not/);
});
