// Writes test/fixtures/bc483ea by running that release. Give it the path of a checkout that has its packages:
//   node test/support/write-release-fixtures.ts ../bc483ea
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import Database from "better-sqlite3";
import { getBytes, ZeroHash } from "ethers";
import { approver, house, operator, players, referee, startChain } from "./chain.ts";
import { start } from "./cli.ts";
import { tempFolder } from "./files.ts";
import { BOT, digestOf, resultOf, seatsOf } from "./messages.ts";
import { startReceiver } from "./receiver.ts";
import { authorize, holds, idle, newAgent, postDeposit } from "./relay.ts";
import * as story from "./release.ts";
import { until } from "./wait.ts";

const { FIXTURES, GAMES, runWith } = story;
const release = resolve(process.argv[2]);
const { startOracle } = await import(join(release, "oracle/app/index.ts"));
const save = (name, value) => writeFileSync(join(FIXTURES, name), `${JSON.stringify(value, null, 2)}\n`);

async function playSettled(chain, oracle) {
  const gameId = GAMES.settled;
  const { depositTransactions } = await oracle.openGame(players.slice(0, 3), { gameId });
  const agent = await newAgent(chain);
  await postDeposit(oracle, gameId, await authorize(chain, agent, gameId));
  await oracle.reach(gameId, holds(agent));
  const wallet = players[2].address;
  await oracle.accept(referee, "Release", { gameId, wallet, depositTransaction: depositTransactions[2] });
  await oracle.reach(gameId, ({ deposits }) => deposits.some(({ status }) => status === "refunded"));

  const host = { name: "Zoë 🎲", kind: "host", wallet: agent.address };
  const seats = [...seatsOf(players.slice(0, 2)), host, BOT];
  await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
  await oracle.reach(gameId, "locked");
  const results = [1, 2].map((revision) => resultOf(gameId, seats, { revision, transcriptUri: "https://a.example/1" }));
  const [first, second] = results.map((result) => digestOf(chain.domain, "Result", result));
  await oracle.accept(referee, "Result", results[0]);
  await oracle.accept(approver, "Rejection", { gameId, resultHash: first, reason: 'Count "again"\n\0' });
  await oracle.accept(referee, "Result", results[1]);
  const payout = { winners: [seats[0].wallet], prize: 2_700_000n, fee: 300_000n };
  await oracle.accept(approver, "Settlement", { gameId, ...payout, resultHash: second });
  await oracle.reach(gameId, "settled");
}

async function playCalledOff(oracle) {
  const isRefunded = ({ deposits }) => deposits.every(({ status }) => status === "refunded");
  await oracle.openGame(players.slice(0, 1), { gameId: GAMES.cancelled });
  await oracle.accept(referee, "Cancel", { gameId: GAMES.cancelled, reason: "Too few players" });
  await oracle.reach(GAMES.cancelled, isRefunded);
  await oracle.lockedGame(players.slice(0, 2), { gameId: GAMES.voided });
  await oracle.accept(approver, "Void", { gameId: GAMES.voided, resultHash: ZeroHash });
  await oracle.reach(GAMES.voided, isRefunded);
}

async function writeDatabase(chain) {
  const [database, hook] = [join(tempFolder(), "oracle.sqlite"), await startReceiver()];
  let oracle = await runWith(startOracle, chain, database, hook);
  const db = new Database(database);
  const has = (rows) => until(() => db.prepare(`select 1 from ${rows}`).get(), rows);
  await has("bookmark");
  await playSettled(chain, oracle);
  await playCalledOff(oracle);

  const reopened = await oracle.openGame(undefined, { gameId: GAMES.reopened });
  await chain.rpc("evm_setAutomine", false);
  await oracle.accept(referee, "Roster", { gameId: GAMES.reopened, revision: 1, seats: reopened.seats });
  await story.overtake(chain, players[0], "refund", GAMES.reopened);
  await hook.got(GAMES.reopened, "alert.problem");
  await oracle.proposedGame(undefined, {}, { gameId: GAMES.proposed });
  await has(`deliveries where "gameId" = '${GAMES.proposed}' and code = 'awaiting_approval' and "deliveredAt"`);

  hook.answer = 503;
  const { seats } = await oracle.lockedGame(undefined, { gameId: GAMES.pending });
  await has(`deliveries where "gameId" = '${GAMES.pending}' and code = 'locked'`);
  await oracle.stop();
  hook.stop();

  oracle = await runWith(startOracle, chain, database);
  await oracle.accept(referee, "Result", resultOf(GAMES.pending, seats));
  await oracle.settledGame(undefined, { gameId: GAMES.untold });
  await idle(oracle);
  save("games.json", await story.readEach(oracle));
  save("receipts.json", await story.readEach(oracle, "/receipt"));
  await oracle.stop();
  db.close();
  writeFileSync(join(FIXTURES, "oracle.db.gz"), gzipSync(readFileSync(database)));
  const state = gunzipSync(getBytes(await chain.rpc("anvil_dumpState")));
  writeFileSync(join(FIXTURES, "anvil.json.gz"), gzipSync(state, { level: 9 }));
}

async function writeRecords(chain) {
  const record = join(tempFolder(), "local.json");
  const addresses = ["--fee-recipient", house.address, "--approver", approver.address, "--token", chain.token];
  const env = {
    ISLAND_RPC_URL: chain.url,
    ISLAND_OPERATOR_KEY: operator.privateKey,
    ISLAND_APPROVER_KEY: approver.privateKey,
  };
  await chain.rpc("evm_setAutomine", false);
  const main = join(release, "oracle/cli/main.ts");
  const deploying = start(process.execPath, [main, "deploy", ...addresses, "--record", record], { env });
  await deploying.printed(/Sending/);
  await until(async () => (await chain.pending()).length);
  copyFileSync(record, join(FIXTURES, "record-signed.json"));
  await chain.rpc("evm_mine");
  await deploying.done;
  copyFileSync(record, join(FIXTURES, "record-deployed.json"));
}

async function writeWebhooks() {
  const [chain, hook] = [await story.restoreChain(), await startReceiver()];
  const oracle = await runWith(startOracle, chain, story.restoreDatabase(), hook);
  await story.carryOn(chain, oracle, hook);
  save("webhooks.json", story.webhooksByGame(hook));
  await oracle.stop();
  await chain.stop();
  hook.stop();
}

async function writeSchema() {
  const { receiptSchema } = await import(join(release, "oracle/audit/index.ts"));
  save("receipt-schema.json", receiptSchema.toJSONSchema({ io: "input" }));
}

mkdirSync(FIXTURES, { recursive: true });
const chain = await startChain();
await writeDatabase(chain);
await writeRecords(chain);
await chain.stop();
await writeWebhooks();
await writeSchema();
