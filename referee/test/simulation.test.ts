// Whole games through seeded faults, against `island-referee serve`. SEED gives other games, and GAMES more of them.
import { execFileSync } from "node:child_process";
import { expect } from "chai";
import { createTransport } from "nodemailer";
import { pick, seeded } from "../../test/support/faults.ts";
import { afterTest } from "../../test/support/lifetime.ts";
import { RUNS } from "../../test/support/model/properties.ts";
import { sleep } from "../../test/support/wait.ts";
import { openPostOffice, PLAYERS_DOMAIN, REFEREE_ADDRESS } from "../practice/post-office.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../src/game/time.ts";
import { Refusal } from "../src/mail/refusal.ts";
import { newMatch } from "./support/match.ts";
import { freePort } from "./support/ports.ts";
import { serveReferee } from "./support/served.ts";
import { needsResolver, startResolver } from "./support/servers.ts";
import { startWorld } from "./support/world.ts";

const world = await startWorld();
after(world.stop);

async function startScene(seed) {
  const [post, smtpPort, random] = [await openPostOffice(), await freePort(), seeded(seed)];
  afterTest(post.close);
  post.routeTo(smtpPort);
  // A player breaks their own DNS by sending from another address, for which SPF asks a server that refuses.
  const resolver = await startResolver({
    ...post.zone,
    [PLAYERS_DOMAIN]: ["v=spf1 ip4:127.0.0.1 include:x.invalid -all"],
  });
  const referee = await serveReferee(world, { ...post, resolver, smtpPort });
  const [sound, broken] = ["127.0.0.1", "127.0.0.2"].map((localAddress) =>
    createTransport({ host: "127.0.0.1", port: smtpPort, localAddress }),
  );

  /** The players' server tries again as Postfix does: after as long as the mail is old, from 5 to 67 minutes. */
  async function submit(mail, player, firstAt = referee.now()) {
    const fault = await (player?.isBroken ? broken : sound).sendMail(mail).then(
      () => undefined,
      (error) => error,
    );
    if (!fault || fault.responseCode >= 500) return;
    const pauseMs = Math.min(Math.max(referee.now() - firstAt, 300_000), 4_000_000) + random() * 300_000;
    match.at(referee.now() + pauseMs, () => submit(mail, player, firstAt));
  }
  const match = await newMatch({ world, post, referee, random, submit, isQuiet: () => true });
  return { post, smtpPort, random, resolver, referee, match, submit };
}

const refusing = (code, text) => ({
  begin: ({ post }) => (post.refusal = new Refusal(code, text)),
  end: ({ post }) => (post.refusal = undefined),
});
const limitFiles = (referee, bytes) => execFileSync("prlimit", [`--pid=${referee.pid()}`, `--fsize=${bytes}:`]);
const wrongClock = (ms) => ({
  begin: ({ referee }) => referee.setClockWrong(ms),
  end: ({ referee }) => referee.setClockWrong(0),
  isBrief: true,
});
const swallowed = new Map();

/** The referee's own faults. */
const FAULTS = {
  kill: { begin: ({ referee }) => referee.kill(), end: ({ referee }) => referee.start() },
  dns: { begin: ({ resolver }) => resolver.down(), end: ({ resolver }) => resolver.up() },
  454: refusing(454, "4.7.0 Temporary failure"),
  quota: refusing(550, "5.4.5 Daily user sending limit exceeded"),
  "lost mail": {
    begin({ post: { mailboxes } }) {
      for (const [address, mailbox] of mailboxes)
        [swallowed.set(address, mailbox), mailboxes.set(address, async () => {})];
    },
    end: ({ post }) => swallowed.forEach((mailbox, address) => post.mailboxes.set(address, mailbox)),
  },
  "full disk": {
    begin: ({ referee }) => limitFiles(referee, 0),
    end: ({ referee }) => limitFiles(referee, "unlimited"),
  },
  "clock ahead": wrongClock(30 * DAY_MS),
  "clock back": wrongClock(-2 * MINUTE_MS),
  stall: {
    async begin({ referee, submit }) {
      const to = Array.from({ length: 38_000 }, (_, i) => `${i}@x.test`).join();
      const flood = {
        envelope: { from: "x@x.test", to: REFEREE_ADDRESS },
        raw: `From: x@x.test\r\nTo: ${to}\r\n\r\nx`,
      };
      await Promise.all([1, 2, 3, 4].map(() => submit(flood)));
      process.kill(referee.pid(), "SIGSTOP");
      await sleep(1_500);
      process.kill(referee.pid(), "SIGCONT");
    },
    end() {},
    isBrief: true,
  },
};

/** Each fault comes once, in the seed's order. Resolves when the last has ended. */
async function suffer(scene, names, lengthMs) {
  const { match, referee, random } = scene;
  const pass = (ms) => {
    let hasPassed = false;
    match.at(referee.now() + ms, () => (hasPassed = true));
    return match.playUntil(() => hasPassed);
  };
  for (const name of names) {
    const { begin, end, isBrief } = FAULTS[name];
    await pass(random() * 25 * MINUTE_MS);
    await begin(scene);
    match.isBlocked = !isBrief;
    await pass(lengthMs ?? (isBrief ? 3 : 15 + random() * 30) * MINUTE_MS);
    await end(scene);
    match.isBlocked = false;
    // The referee notices within its next second.
    await sleep(1_100);
  }
}

const isPlaying = (status) => status?.round === "1";

for (let game = 0; game < Number(process.env.GAMES ?? 1); game++) {
  const seed = RUNS.seed + game;
  needsResolver.describe(`seed ${seed}`, () => {
    it("every ballot that was sent in time counts, through each fault of the referee's", async () => {
      const scene = await startScene(seed);
      const { match, random, referee } = scene;
      await match.join();
      await referee.kill();
      referee.pass(20 * MINUTE_MS);
      await referee.start();
      await match.playUntil(isPlaying);

      const order = [...Object.keys(FAULTS), "kill", "kill"].map((name) => [random(), name]).sort();
      await suffer(
        scene,
        order.map(([, name]) => name),
      );
      expect(await match.finish(), referee.log()).to.equal(true);
      expect(match.letters().some(({ text }) => text.includes("The referee was interrupted"))).to.equal(true);
    });

    it("players who break their own mail neither hold nor void the game", async () => {
      const { match, post, random, referee, submit } = await startScene(seed);
      await match.join();
      await match.playUntil(isPlaying);
      const BREAKS = [
        ({ address }) => post.mailboxes.delete(address),
        ({ address }) => post.mailboxes.set(address, () => Promise.reject(new Error("away"))),
        () => submit({ from: "MAILER-DAEMON@island.test", to: REFEREE_ADDRESS, text: "550 5.4.5 quota" }),
      ];
      for (const [i, breakMail] of BREAKS.entries()) {
        const player = match.players[i];
        match.at(referee.now() + random() * 2 * HOUR_MS, () => breakMail(Object.assign(player, { isBroken: true })));
      }
      expect(await match.finish()).to.equal(true);
      expect(referee.log()).to.include("one recipient did not take a letter").and.not.include("games are held");
      expect(match.letters().filter(({ text }) => text.includes("interrupted"))).to.deep.equal([]);
    });

    it("a restore, or a fault that outlasts the limit, gives every deposit back", async () => {
      const scene = await startScene(seed);
      const { match, random, referee } = scene;
      await match.join();
      await match.playUntil(isPlaying);
      if (random() < 0.5) {
        await suffer(scene, [pick(random, ["kill", "dns", "454", "quota", "lost mail", "full disk"])], 14 * HOUR_MS);
      } else {
        const copy = `${referee.env.REFEREE_DATABASE}.copy`;
        expect(await referee.command("backup", copy)).to.include({ code: 0 });
        await match.playUntil((status) => status?.round === "2");
        referee.env.REFEREE_DATABASE = copy;
        await suffer(scene, ["kill"]);
      }
      expect(await match.finish()).to.equal(false);
    });
  });
}
