// A referee is killed with SIGKILL all through one game. KILLS and SEED make a longer or another run.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "chai";
import * as fc from "fast-check";
import { checkVoteReceipt } from "island-escrow";
import { createTransport } from "nodemailer";
import PostalMime from "postal-mime";
import { tempFolder } from "../../test/support/files.ts";
import { afterTest } from "../../test/support/lifetime.ts";
import { RUNS } from "../../test/support/model/properties.ts";
import { start } from "../../test/support/processes.ts";
import { sleep, until } from "../../test/support/wait.ts";
import { BUY_IN, castAgent, NAMES } from "../practice/cast.ts";
import { openPostOffice } from "../practice/post-office.ts";
import { MINUTE_MS } from "../src/game/time.ts";
import { freePort } from "./support/ports.ts";
import { at, startWorld } from "./support/world.ts";

const SCRIPT = fileURLToPath(new URL("support/referee-process.ts", import.meta.url));
const KILLS = Number(process.env.KILLS ?? 6);
/** A game has more mails than this. */
const MAILS = 120;

const world = await startWorld();
after(world.stop);

it(`a game goes on through ${KILLS + 3} kills, and no player misses a turn (seed ${RUNS.seed})`, async () => {
  const post = await openPostOffice();
  afterTest(post.close);
  const [folder, smtpPort] = [tempFolder(), await freePort()];
  const settings = {
    stack: { ...world.stack, chain: undefined },
    post: { relayUrl: post.relayUrl, zone: post.zone, dkim: post.dkim },
    database: join(folder, "referee.sqlite"),
    clockFile: join(folder, "clock"),
    smtpPort,
  };
  writeFileSync(settings.clockFile, String(at("10:20")));
  const launch = (downMs) =>
    start(process.execPath, [SCRIPT], { env: { REFEREE_UNDER_TEST: JSON.stringify({ ...settings, downMs }) } });
  let running = launch(0);
  let isOver = false;
  afterTest(() => (isOver = true));

  let killing = Promise.resolve();
  let kills = 0;
  function kill(afterMs, downMinutes) {
    killing = killing.then(async () => {
      await running.printed(/the referee is listening/);
      await sleep(afterMs);
      await running.signal("SIGKILL");
      kills += 1;
      if (!isOver) running = launch(downMinutes * MINUTE_MS);
    });
  }

  /** A player's mail server: it tries again until the referee has the mail. */
  const transport = createTransport({ host: "127.0.0.1", port: smtpPort });
  let sent = 0;
  async function sendMail(mail) {
    const whole = { ...mail, messageId: `<${++sent}@players.test>` };
    while (!isOver && !(await transport.sendMail(whole).catch(() => false))) await sleep(100);
  }

  // At the first PING, at the end of play, at the approval, and at mails in between that the seed picks.
  const plan = fc.tuple(fc.integer({ min: 15, max: MAILS }), fc.nat(150), fc.nat(50));
  const planned = await fc.sample(fc.noBias(plan), { seed: RUNS.seed, numRuns: KILLS });
  const landmarks = [/^PING/, /is over/];
  const [mails, errors] = [[], []];
  function note(mail) {
    mails.push(mail);
    if (landmarks[0]?.test(mail.subject)) [landmarks.shift(), kill(0, 20)];
    for (const [number, afterMs, downMinutes] of planned) if (number === mails.length) kill(afterMs, downMinutes);
  }

  const agents = [];
  for (const name of NAMES) {
    const agent = await castAgent(
      { stack: world.stack, post, server: { sendMail }, onError: (error) => errors.push(error) },
      name,
    );
    const mailbox = post.mailboxes.get(agent.address);
    post.mailboxes.set(agent.address, async (raw) => [note(await PostalMime.parse(raw)), await mailbox(raw)]);
    agents.push(agent);
  }
  await running.printed(/"event":"opened"/);
  await Promise.all(agents.map((agent) => agent.join(1n, BUY_IN)));

  await until(
    () => landmarks.length === 0,
    () => `the end, after ${mails.at(-1)?.subject}`,
    280_000,
  );
  await killing;
  await world.oracle.waitFor(1n, "awaiting_approval");
  kill(0, 20);
  expect((await world.approve(1n)).warnings).to.deep.equal([]);
  await until(() => mails.some(({ subject }) => subject.startsWith("You have won")));
  await killing;

  const { url } = JSON.parse((await running.printed(/.*the referee is listening.*/))[0]);
  const { stages } = await (await fetch(`${url}/games/1/transcript.json`)).json();
  const { proposal } = await world.oracle.game(1n);
  expect([kills, errors, proposal.revision]).to.deep.equal([KILLS + 3, [], 1]);
  expect(mails.some(({ text }) => text.includes("The referee was interrupted"))).to.equal(true);

  // Every turn that was mailed has that player's ballot, and every receipt holds.
  const turns = mails.filter(({ text }) => /^ROUND:/m.test(text));
  expect(turns.length).to.be.above(50);
  for (const { text } of turns) {
    const [, voter, round, pass = "1"] = /^YOU: (\w+)\nROUND: (\w+)\n(?:PASS: (\d))?/m.exec(text);
    const filed = stages.find(({ stage }) => stage === round).ballots.map((one) => `${one.voter} ${one.pass}`);
    expect(filed, `round ${round}`).to.include(`${voter} ${pass}`);
  }
  for (const { content } of mails.flatMap(({ attachments }) => attachments)) {
    const { outcome, detail } = await checkVoteReceipt(
      world.deployment,
      JSON.parse(Buffer.from(content)),
      proposal.result,
    );
    expect(outcome, detail).to.not.equal("contradicted");
  }
});
