// Real games against the house, from the commitment to the approver's replay.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { verifyCommitment } from "island-escrow";
import { startBrowser } from "../../test/support/browser.ts";
import { approver } from "../../test/support/chain.ts";
import { cli } from "../../test/support/cli.ts";
import { ROOT, tempFolder } from "../../test/support/files.ts";
import { chainSettings } from "../../test/support/oracle.ts";
import { openPage } from "../../test/support/pages.ts";
import { start } from "../../test/support/processes.ts";
import { until } from "../../test/support/wait.ts";
import { approverOf } from "../practice/cast.ts";
import { commitmentOf } from "../src/game/house/seed.ts";
import { MINUTE_MS } from "../src/game/time.ts";
import { bundled } from "../src/web/bundle.ts";
import { overHttp, seatOf, signedJoin } from "./support/agents.ts";
import { ballot, message } from "./support/paper.ts";
import { startIsland, startWorld } from "./support/world.ts";

const MODULE = join(tempFolder(), "rules.mjs");
const source = await bundled("src/replay/rule-sets.ts", "browser")();
writeFileSync(MODULE, source);
const ruleModules = [{ source, ruleSets: (await import(MODULE)).default }];

const [world, { browser, needsBrowser }] = await Promise.all([
  startWorld(undefined, { relay: {}, ruleModules }),
  startBrowser(),
]);
after(() => Promise.all([world.stop(), browser?.close()]));

const replayCommand = (...args) =>
  start(process.execPath, [join(ROOT, "referee/bin/island-referee.js"), "replay", ...args]).done;
const pageOf = ({ url, gameId }) => `${url}/games/${gameId}`;
const waitsForApproval = ({ gameId }) => world.oracle.waitFor(gameId, "awaiting_approval");

/** Lets the host deposit, locks the table, and opens the first turn. */
async function beginWithHost(island, players) {
  island.clock.skipTo(Date.parse((await island.status()).countdown.at) - 9 * MINUTE_MS);
  await until(async () => (await world.oracle.game(island.gameId)).deposits.length > players);
  await island.closeWindow();
  await island.step();
}

it("each player is given the commitment, the secret stays hidden until the end, and the game replays", async () => {
  const island = await startIsland(world, { houseVote: undefined, hostAccount: await world.newWallet() });
  const { gameId } = island;
  const ash = await (await island.player("ash")).sit();
  const [call, wallet] = [overHttp(island.url), await world.newWallet()];
  const prepared = await call("prepare_join", { wallet: wallet.address });
  const joined = await call("join", { ...(await signedJoin(wallet, prepared)), name: "ELM" });
  const elm = seatOf(call, joined.token);
  await until(async () => (await elm.wait(0.2)).seats.length === 2);

  const { house } = island.game();
  const { commitment, referee } = await world.oracle.game(gameId);
  const { hash, signature } = commitment;
  expect([hash, await verifyCommitment(world.deployment, commitment, referee)]).to.deep.equal([
    commitmentOf(house),
    true,
  ]);
  expect(joined.commitment).to.deep.equal({ hash, signature });
  expect(ash.inbox[0].text).to.include(`COMMITMENT: ${hash}\nCOMMITMENT-SIGNATURE: ${signature}`);

  await beginWithHost(island, 2);
  await ash.send(`${message("BOT1", "Let us vote BOT2.")}\n${ballot("BOT2")}`);
  const paths = [
    "/",
    "/status.json",
    "/llms.txt",
    "/v1/tables",
    `/games/${gameId}`,
    `/games/${gameId}/transcript.json`,
  ];
  const seen = [JSON.stringify([prepared, joined])];
  async function vote(name, _, choices) {
    seen.push(...(await Promise.all(paths.map(async (path) => (await island.get(path)).text()))));
    seen.push(JSON.stringify(await elm.look()));
    return name === "ASH" && ballot(choices.at(-1));
  }
  await island.step();
  await island.playOut([ash], vote);
  expect(ash.inbox.map(({ text }) => text).join()).to.match(/\n\| (HOST|BOT\d): /);
  expect([seen.length > 1, ...seen, ...ash.inbox.map(({ text }) => text), ...island.log].join())
    .to.match(/^true/)
    .and.not.include(house.secret.slice(2));

  await waitsForApproval(island);
  const replayed = await replayCommand(`${pageOf(island)}#r2`, "--commitment", hash);
  expect(replayed.stdout + replayed.stderr).to.match(
    /^Game \d+ replays\.\nEvery house move follows.*\n.*could have forged/,
  );
  const swapped = await replayCommand(pageOf(island), "--commitment", commitmentOf({ ...house, secret: hash }));
  expect([replayed.code, swapped.code, swapped.stdout.includes("not the one that was committed to")]).to.deep.equal([
    0,
    1,
    true,
  ]);

  const review = await approverOf(world.stack, island.url).review(gameId);
  expect(review.replay.outcome).to.equal("clean");
  expect(review.warnings.map(({ code }) => code)).to.not.include("house_bot_wins");
});

const FINDING = /Round 1, pass 1: BOT1 votes for \w+, but its rule gives/;
let caught;

it("a referee that changes a house ballot is caught, by the command and by the approver's module", async () => {
  const island = await startIsland(world, { houseVote: undefined });
  const [ash] = await island.begin("ash");
  await island.store.update(island.gameId, ({ ballots }) => {
    ballots[0].target = ballots[0].target === "ASH" ? "BOT2" : "ASH";
    return [];
  });
  await island.playOut([ash], (_, __, choices) => ballot(choices[0]));
  const { proposal } = await waitsForApproval(island);
  const { code, stdout } = await replayCommand(pageOf(island));
  expect(stdout).to.include("DOES NOT REPLAY").and.match(FINDING);
  expect(code).to.equal(1);

  const cwd = tempFolder();
  writeFileSync(join(cwd, "transcript.json"), island.game().transcript);
  const { oracleUrl, approverKey } = world.stack;
  const env = { ...chainSettings(world.node), ISLAND_ORACLE_URL: oracleUrl, ISLAND_APPROVER_KEY: approverKey };
  const flags = ["--rule-sets", MODULE, "--transcript", "transcript.json", "--confirm", proposal.resultHash];
  const approving = await cli(["approve", island.gameId, ...flags], { cwd, env });
  expect(approving.stdout).to.match(FINDING);
  expect(approving.stderr).to.include("--acknowledge replay_failed");
  caught = { gameId: island.gameId, file: join(cwd, "transcript.json") };
});

needsBrowser.describe("the approval page", () => {
  it("catches it too", async () => {
    const { page, connect, sees } = await openPage(
      browser,
      `${world.stack.oracleUrl}/approve/${caught.gameId}`,
      world.node,
      approver,
    );
    await connect();
    await page.locator("input[type=file]").setInputFiles(caught.file);
    await sees(FINDING);
  });
});

it("a table that demands signatures is called off where the host's key has gone, since no house seat may be silent", async () => {
  const terms = { signedBallots: "required" };
  const island = await startIsland(world, { terms, houseVote: undefined, hostAccount: await world.newWallet() });
  const ash = await island.player("ash");
  await ash.sit(`PROOF: ${await ash.proof()}`);
  await beginWithHost(island, 1);
  await island.restart({ hostAccount: undefined });
  while (island.game().phase === "playing") await island.step();
  expect((await ash.gets(/is called off/)).text).to.include("no longer has the key");
  expect((await replayCommand(pageOf({ ...island, url: "island.example" }))).stderr).to.include("Give the address");
});
