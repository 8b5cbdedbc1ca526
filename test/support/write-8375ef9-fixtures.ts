// Writes test/fixtures/8375ef9 by running that release, with its own test support. Give it a checkout that is built:
//   node test/support/write-8375ef9-fixtures.ts ../8375ef9
// Every key is one of chain.ts, so a test can carry on from where this stops.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import Database from "better-sqlite3";
import { getBytes } from "ethers";
import { privateKeyToAccount } from "viem/accounts";
import { approver, keyOf, players, referee } from "./chain.ts";
import { tempFolder } from "./files.ts";
import { fixturesOf } from "./release.ts";
import { until } from "./wait.ts";

const released = (path) => import(join(resolve(process.argv[2]), path));
const { connect, signGameKey, signVote } = await released("dist/client/index.js");
const { startChain } = await released("test/support/chain.ts");
const { embedWithKey } = await released("test/support/embedded.ts");
const { endTest } = await released("test/support/lifetime.ts");
const { startReceiver } = await released("test/support/receiver.ts");
const { authorize, holds, idle, newAgent, postDeposit } = await released("test/support/relay.ts");
const { approverOf } = await released("referee/practice/cast.ts");
const { currentStage, votersIn } = await released("referee/src/game/stages.ts");
const { ballot, message, signedBallot } = await released("referee/test/support/paper.ts");
const { startIsland } = await released("referee/test/support/world.ts");

const FIXTURES = fixturesOf("8375ef9");
const write = (name, content) => writeFileSync(join(FIXTURES, name), content);
const save = (name, value) => write(name, `${JSON.stringify(value, null, 2)}\n`);
const accountOf = ({ privateKey }) => privateKeyToAccount(privateKey);
mkdirSync(FIXTURES, { recursive: true });

const files = { oracle: join(tempFolder(), "oracle.db"), referee: join(tempFolder(), "referee.db") };
const [node, hook] = [await startChain(), await startReceiver()];
const settings = { referees: [referee.address], relay: {}, publicUrl: "https://oracle.example", webhook: hook };
const oracle = await embedWithKey(node, { ...settings, database: files.oracle });
const deployment = { chainId: node.chainId, escrow: node.address };
const stack = {
  chain: await connect({ rpcUrls: [node.url] }),
  oracleUrl: oracle.url,
  escrow: node.address,
  refereeKey: referee.privateKey,
  approverKey: approver.privateKey,
};
const island = await startIsland(
  { stack },
  {
    terms: { signedBallots: "required" },
    database: files.referee,
    hostAccount: accountOf(players[5]),
    publicUrl: "https://island.example",
  },
);
const [ash, elm, fir, oak, birch] = await Promise.all(
  ["ash", "elm", "fir", "oak", "birch"].map((name, i) => island.player(name, accountOf(players[i]))),
);
const gameKey = accountOf(keyOf("game key"));

async function claim(player, gameId, ...lines) {
  await player.deposit(gameId);
  await player.sendJoin(`GAME: ${gameId}`, ...lines);
  return player.gets(new RegExp(`^PING for game ${gameId}`));
}

async function sit(player, gameId, ...lines) {
  await player.reply(await claim(player, gameId, ...lines), "PONG");
  await player.gets(/You are seated/);
}

async function keyLines(gameId) {
  const proof = await signGameKey(deployment, ash.wallet, { gameId, key: gameKey.address });
  return [`KEY: ${gameKey.address}`, `KEY-PROOF: ${proof}`];
}

const signed = async (signer, gameId, round, choice, number) =>
  signedBallot(choice, number, await signVote(deployment, signer, { gameId, round, choice, number }));

async function start(gameId) {
  await island.lettersSent();
  const { games } = await (await island.get("/status.json")).json();
  const closesAt = Date.parse(games.find((game) => game.gameId === String(gameId)).countdown.at);
  island.clock.skipTo(closesAt - 5 * 60_000);
  await oracle.reach(gameId, holds(players[5]));
  island.clock.skipTo(closesAt + 1_000);
  await until(() => island.store.game(gameId).phase === "playing");
  await step(gameId);
}

async function step(gameId) {
  await island.lettersSent();
  const game = () => island.store.game(gameId);
  const { dueAt } = game();
  island.clock.skipTo(dueAt);
  await until(() => game().dueAt > dueAt || game().phase !== "playing");
}

/** Game 1 takes only signed ballots, and is paid. */
async function playPaid(gameId) {
  await sit(ash, gameId, `PROOF: ${await ash.proof()}`, ...(await keyLines(gameId)));
  await sit(elm, gameId, `PROOF: ${await elm.proof()}`);
  await start(gameId);
  await ash.send(message("ELM", "Zoë 🎲 says: the bots go first."));
  while (island.game().phase === "playing") {
    const held = currentStage(island.game());
    const voters = island.game().turn?.pass === 1 ? votersIn(island.game(), held) : [];
    for (const [name, player, signer] of [
      ["ASH", ash, gameKey],
      ["ELM", elm, elm.wallet],
    ]) {
      const choice = held.candidates.findLast((other) => other !== name);
      if (voters.includes(name)) await player.send(await signed(signer, gameId, held.stage, choice, 1));
    }
    await step(gameId);
  }

  const person = approverOf(stack);
  await person.waitFor(gameId, "awaiting_approval");
  await person.approve(await person.review(gameId), []);
  await until(() => island.game().isDone);
  write("transcript.json", await (await island.get(`/games/${gameId}/transcript.json`)).text());
  write("ballot-receipt.json", Buffer.from((await ash.gets(/The receipt/)).attachments[0].content));
}

/** Game 2 stops in round 2, pass 2. Its three players have voted for HOST, and the house for BOT1. */
async function playHalf(gameId) {
  await sit(ash, gameId, ...(await keyLines(gameId)));
  await sit(elm, gameId);
  await sit(fir, gameId);
  await start(gameId);
  for (const player of [ash, elm, fir]) await player.send(ballot("BOT2"));
  for (let i = 0; i < 4; i++) await step(gameId);

  await fir.send(`${message("ASH", "HOST is next.")}\n${ballot("HOST")}`);
  await step(gameId);
  const headers = [`From: ${elm.address}`, "To: island@island.test", "Message-ID: <first-thought@players.test>"];
  const raw = [...headers, `Subject: Re: [Island ${gameId}.R2P2] Round 2`, "", ballot("ASH"), ""].join("\r\n");
  write("replaced-reply.eml", raw);
  await elm.send(undefined, { raw });
  await elm.send(`${message("FIR", "Agreed, HOST it is.")}\n${ballot("HOST")}`);
}

/** Game 3 is filling: OAK is seated, BIRCH has a PING, and a wallet that sent no JOIN has paid through the relay. */
async function fill(gameId) {
  await sit(oak, gameId);
  await claim(birch, gameId);
  const agent = await newAgent(node);
  await postDeposit(oracle, gameId, await authorize(node, agent, gameId));
  await oracle.reach(gameId, holds(agent));
}

/** ASH's mailbox is away, so the receipt for this ballot stays in the outbox. */
async function leaveALetter(gameId) {
  await island.lettersSent();
  island.post.mailboxes.set(ash.address, () => Promise.reject(new Error("away")));
  await ash.send(await signed(gameKey, gameId, "2", "HOST", 1));
  await until(() => island.log.some((line) => line.includes("did not take a letter")));
}

await playPaid(1n);
await playHalf(await island.open());
await fill(await island.open());
await leaveALetter(2n);

const { now, games } = await (await island.get("/status.json")).json();
save("status.json", { now, games });
await island.stop();
await idle(oracle);
const readEach = (path) => Promise.all([1, 2, 3].map(async (id) => (await oracle.get(`/v1/games/${id}${path}`)).body));
save("games.json", await readEach(""));
save("receipts.json", await readEach("/receipt"));
await oracle.stop();

const tables = new Database(files.referee);
save("table.json", tables.prepare("select * from game_tables where key like '%:3'").get());
tables.close();
new Database(files.oracle).exec("pragma wal_checkpoint(truncate)").close();
for (const [name, file] of Object.entries(files)) write(`${name}.db.gz`, gzipSync(readFileSync(file)));
write("anvil.json.gz", gzipSync(gunzipSync(getBytes(await node.rpc("anvil_dumpState"))), { level: 9 }));
await endTest();
await node.stop();
