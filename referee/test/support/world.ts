// A real chain, oracle and post office, with a referee in the test's own process and players whom the test drives.
import { join } from "node:path";
import { connect, createOracleClient, createPlayer } from "island-escrow";
import { createTransport } from "nodemailer";
import { pino } from "pino";
import PostalMime from "postal-mime";
import { privateKeyToAccount } from "viem/accounts";
import { approver, referee, startChain } from "../../../test/support/chain.ts";
import { embedWithKey } from "../../../test/support/embedded.ts";
import { tempFolder } from "../../../test/support/files.ts";
import { afterTest } from "../../../test/support/lifetime.ts";
import { until } from "../../../test/support/wait.ts";
import { approverOf, BUY_IN, localOptions, STARTING_BALANCE } from "../../practice/cast.ts";
import { skippingClock } from "../../practice/clock.ts";
import { openPostOffice, PLAYERS_DOMAIN, REFEREE_ADDRESS, resolverOf } from "../../practice/post-office.ts";
import { fundWallet } from "../../practice/stack.ts";
import { currentStage, votersIn } from "../../src/game/stages.ts";
import { startReferee } from "../../src/referee.ts";
import { freePort } from "./ports.ts";

/** A time on the day on which every test plays. */
export const at = (time) => Date.parse(`2030-01-01T${time}:00Z`);

/** On a new chain, unless it is given one. */
export async function startWorld(node, oracleOptions) {
  node ??= await startChain();
  const oracle = await embedWithKey(node, oracleOptions);
  const chain = await connect({ rpcUrls: [node.url] });
  const deployment = { chainId: node.chainId, escrow: node.address };
  const stack = {
    chain,
    rpcUrl: node.url,
    oracleUrl: oracle.url,
    escrow: node.address,
    refereeKey: referee.privateKey,
    approverKey: approver.privateKey,
  };
  const person = approverOf(stack);
  return {
    node,
    stack,
    deployment,
    person,
    oracle: createOracleClient({ url: oracle.url }),
    newWallet: async () => privateKeyToAccount(await fundWallet(stack, STARTING_BALANCE)),
    stop: () => oracle.stop().then(node.stop),

    /** Returns the review that was approved. */
    async approve(gameId) {
      await person.waitFor(gameId, "awaiting_approval");
      const review = await person.review(gameId);
      await person.approve(
        review,
        review.warnings.map(({ code }) => code),
      );
      return review;
    },
  };
}

/**
 * A referee for one test, with one new table, or with the game `resumed` of its database. It is 10:20. The house votes
 * for the last bot that it may, or else for the last name. `mail` changes its mail's options, or is false for none.
 */
export async function startIsland(world, { terms, resumed, post, mail, now = at("10:20"), ...given } = {}) {
  post ??= await openPostOffice();
  const skipping = skippingClock(now);
  /** `wrongByMs` sets it ahead or back, as a faulty time server would. */
  const clock = { ...skipping, wrongByMs: 0, now: () => skipping.now() + clock.wrongByMs };
  const log = [];
  /** A lookup of a name that `failsFor` matches ends as it does where no server answers. */
  const dns = { failsFor: undefined };
  const inZone = resolverOf(post.zone);
  const timedOut = Object.assign(new Error("timed out"), { code: "ETIMEOUT" });
  const resolver = (name, type) => (dns.failsFor?.test(name) ? Promise.reject(timedOut) : inZone(name, type));
  const local = localOptions(world.stack, post, join(tempFolder(), "referee.sqlite"));
  const smtp = { host: "127.0.0.1", port: await freePort(), resolver };
  const options = {
    ...local,
    mail: mail === false ? undefined : { ...local.mail, smtp, ...mail },
    clock,
    log: pino({}, { write: (line) => log.push(line) }),
    houseVote: ({ candidates }) => candidates.findLast((name) => name.startsWith("BOT")) ?? candidates.at(-1),
    ...given,
  };
  let running = await startReferee(options);
  post.routeTo(running.smtpPort);
  afterTest(() => running.stop().then(post.close));
  const open = (changes) =>
    running.open({ buyIn: BUY_IN, signedBallots: "optional", joinProof: "optional", ...changes });
  const gameId = resumed ?? (await open(terms));
  const newServer = () => createTransport({ host: "127.0.0.1", port: running.smtpPort, pool: true });
  let server = newServer();
  afterTest(() => server.close());
  const get = (path) => fetch(running.url + path);

  const island = {
    ...running,
    ...{ post, clock, log, dns, options, gameId, open, get },
    sendMail: (mail) => server.sendMail(mail),

    /** Stops the referee, and starts it again after `downMs`. */
    async restart({ downMs = 0, ...changes } = {}) {
      server.close();
      await running.stop();
      clock.skipTo(clock.now() + downMs);
      running = await startReferee(Object.assign(options, changes));
      server = newServer();
      Object.assign(island, running, { open });
    },

    game: () => running.store.game(gameId),
    status: async () => (await (await get("/status.json")).json()).games.find((game) => game.gameId === String(gameId)),
    lettersSent: () => until(() => running.store.outbox.nextDueAt() === Infinity, "the outbox to empty"),
    reaches: (phase) =>
      until(
        () => island.game().phase === phase,
        () => `${phase}, with ${log}`,
      ),

    /** Lets the time pass until the game's next step, and waits for that. */
    async step() {
      await island.lettersSent();
      const { dueAt } = island.game();
      clock.skipTo(dueAt);
      await until(() => island.game().dueAt > dueAt || island.game().phase !== "playing", "the next step");
    },

    /** `move(name, stage, choices)` gives a player's reply to a stage's first turn. They are silent after that. */
    async playOut(players, move) {
      while (island.game().phase === "playing") {
        const game = island.game();
        const held = currentStage(game);
        for (const name of game.turn?.pass === 1 ? votersIn(game, held) : []) {
          const player = players.find(({ address }) => address === game.addresses[name]);
          const choices = held.candidates.filter((other) => other !== name);
          const text = player && (await move(name, held.stage, choices));
          if (text) await player.send(text);
        }
        await island.step();
      }
    },

    async closeWindow() {
      await island.lettersSent();
      const { countdown } = await island.status();
      clock.skipTo(Date.parse(countdown.at) + 1_000);
      await island.reaches("playing");
    },

    async player(localPart, account) {
      const address = `${localPart}@${PLAYERS_DOMAIN}`;
      const wallet = account ?? (await world.newWallet());
      const client = createPlayer({ ...world.stack, account: wallet });
      const [inbox, unread] = [[], []];
      post.mailboxes.set(address, async (raw) => {
        const mail = { ...(await PostalMime.parse(raw)), raw };
        inbox.push(mail);
        unread.push(mail);
      });

      const player = {
        ...{ address, wallet, inbox },
        send: (text, more) => server.sendMail({ from: address, to: REFEREE_ADDRESS, text, ...more }),
        reply: (mail, text) => player.send(text, { subject: `Re: ${mail.subject}`, inReplyTo: mail.messageId }),
        deposit: (id = gameId) => client.deposit({ gameId: id, maxBuyIn: BUY_IN }),
        proof: (handle = address) => client.signJoin({ gameId, handle }),
        sendJoin: (...lines) => player.send(["JOIN", `WALLET: ${wallet.address}`, ...lines].join("\n")),

        /** Waits for a mail with such a subject that it has not returned before. */
        async gets(subject) {
          const find = () => unread.find((mail) => subject.test(mail.subject));
          const mail = await until(
            find,
            () => `${subject} for ${address}, who has ${unread.map((one) => one.subject)}`,
          );
          return unread.splice(unread.indexOf(mail), 1)[0];
        },

        async sit(...lines) {
          await player.deposit();
          await player.sendJoin(...lines);
          await player.reply(await player.gets(/^PING/), "PONG");
          await player.gets(/You are seated/);
          return player;
        },
      };
      return player;
    },

    /** Seats these players, fills the table with bots, and opens the first turn. */
    async begin(...localParts) {
      const players = [];
      for (const localPart of localParts) players.push(await (await island.player(localPart)).sit());
      await island.closeWindow();
      await island.step();
      return players;
    },
  };
  return island;
}
