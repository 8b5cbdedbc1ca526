// Every command that takes a game, in every status. Each answer must say how the game stands, and name a way on.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { GAME_STATUSES } from "../../oracle/protocol/documents.ts";
import { approver, operator, players, referee, startChain, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { embedWithKey } from "../support/embedded.ts";
import { tempFolder } from "../support/files.ts";
import { resultOf, seatsOf, toJson } from "../support/messages.ts";
import { assertProblem, rolesSettings, newGameId } from "../support/oracle.ts";
import { idle } from "../support/relay.ts";

const chain = await startChain();
const oracle = await embedWithKey(chain);
after(() => oracle.stop().then(chain.stop));

const cwd = tempFolder();
const env = rolesSettings(chain, oracle, players[5]);
const seats = seatsOf(players.slice(0, 3));
writeFileSync(join(cwd, "roster.json"), toJson({ seats }));
writeFileSync(join(cwd, "result.json"), toJson({ seats, rules: "chess", winners: ["BIRCH"] }));

/** With no ETH the oracle sends nothing, so a game stays in a status that is otherwise over in a moment. */
async function stuck(table, signer, type, message) {
  await idle(oracle);
  await chain.giveEth(operator, 0n);
  await oracle.accept(signer, type, { gameId: table.gameId, ...message });
  return table;
}

const REASON = "Too few came.\x1b[2J";
const ARRANGE = {
  opening: () => stuck({ gameId: newGameId() }, referee, "Open", { buyIn: USDC }),
  open: () => oracle.openGame(),
  locking: async () => stuck(await oracle.openGame(), referee, "Roster", { revision: 1, seats }),
  locked: () => oracle.lockedGame(),
  awaiting_approval: () => oracle.proposedGame(),
  async rejected() {
    const { gameId, resultHash } = await oracle.proposedGame();
    await oracle.accept(approver, "Rejection", { gameId, resultHash, reason: "No." });
    return { gameId };
  },
  async settling() {
    const table = await oracle.proposedGame();
    return stuck(table, approver, "Settlement", table.settlement);
  },
  settled: () => oracle.settledGame(),
  cancelling: async () => stuck(await oracle.openGame(), referee, "Cancel", { reason: REASON }),
  async cancelled() {
    const { gameId } = await oracle.openGame();
    await oracle.accept(referee, "Cancel", { gameId, reason: REASON });
    await oracle.reach(gameId, ({ payouts }) => payouts.length === 3);
    return { gameId };
  },
  async expired() {
    const table = await oracle.proposedGame();
    await idle(oracle);
    await chain.giveEth(operator, 0n);
    await chain.skip(8 * 86_400);
    return table;
  },
};

/** The words before the id, those after it, and the statuses in which the command would move the game on. */
const COMMANDS = [
  ["game show", "", []],
  ["game open", "--buy-in 1 --no-wait", []],
  ["game open", "--buy-in 2 --no-wait", []],
  ["game announce", "--title Chess", []],
  ["game release", players[0].address, ["open"]],
  ["game lock", "roster.json --revision 5 --no-wait", ["open"]],
  ["game result", "result.json", ["locked"]],
  ["game result", "result.json --revision 5", ["locked", "awaiting_approval", "rejected"]],
  ["game cancel", "--reason other --no-wait", ["opening", "open", "locking"]],
  ["approve", "--no-wait", ["awaiting_approval", "rejected", "settling"]],
  ["reject", "--reason other", ["awaiting_approval"]],
  ["void", "--yes --no-wait", ["open", "locking", "locked", "awaiting_approval", "rejected"]],
  ["deposit", "--max 1", ["open", "locking", "cancelling"]],
  ["refund", "", []],
];

const SHOWN = {
  opening: /takes deposits then/,
  open: /plain transfer to the escrow is no deposit, and may be lost.*\/games\/\d+[^]*deposit \d+ --max 1\.00[^]*game lock[^]*game cancel/,
  locking: /Play begins then/,
  locked: /game result \d+ result\.json --transcript[^]*"winners": \[\][^]*void \d+/,
  awaiting_approval: /approve \d+[^]*reject \d+[^]*--revision 2[^]*void \d+/,
  rejected: /Rejected +No\.[^]*--revision 2[^]*approve \d+/,
  settling: /approved, which is final/,
  settled: /seated, and paid out in the pot +ASH[^]*prize .* sent +ASH[^]*receipt verify \d+/,
  cancelling:
    /by the referee\s+Reason +Too few came\.\\u\{1b\}[^]*held, and its refund follows[^]*refunds every deposit/,
  cancelled: /Reason +Too few came[^]*Every deposit has been refunded/,
  expired: /seated, and its refund follows[^]*Still to come: 3[^]*refund \d+/,
};

async function run(before, gameId, after = "") {
  const words = `${before} ${gameId} ${after}`.trim().split(" ");
  const { stdout, stderr } = await cli(words, { env, cwd });
  return stdout + stderr;
}

afterEach(() => chain.giveEth(operator));

for (const status of GAME_STATUSES) {
  it(`a game that is ${status} leaves no command at a dead end`, async () => {
    const { gameId } = await ARRANGE[status]();
    await oracle.reach(gameId, status);
    expect(await run("game show", gameId)).to.match(SHOWN[status]);
    for (const [before, after] of COMMANDS.filter(([, , moves]) => !moves.includes(status))) {
      const answer = await run(before, gameId, after);
      expect(answer, `${before} ${after}`).to.match(/island-escrow [a-z]+/);
      expect(answer, `${before} ${after}`).to.include(String(gameId));
      if (answer.includes("Send a higher revision")) expect(["awaiting_approval", "rejected"]).to.include(status);
    }
    expect((await oracle.game(gameId)).status).to.equal(status);
  });
}

it("a game that does not exist leads to the list of games", async () => {
  for (const [before, after] of COMMANDS.filter(([words]) => !["game open", "refund"].includes(words)))
    expect(await run(before, 404, after), before).to.match(/There is no game 404[^]*island-escrow game list/);
});

it("the ways out of a locked game, which the API names too, each end in refunds", async () => {
  const [first, second] = [await oracle.lockedGame(), await oracle.lockedGame()];
  const refused = await oracle.send(referee, "Cancel", { gameId: first.gameId, reason: "" });
  expect(assertProblem(refused, 409, "wrong_status").hint).to.match(/Result with no winners.*Void/);

  const noWinners = resultOf(first.gameId, seats, { rules: "chess", winners: [], ballots: [] });
  writeFileSync(join(cwd, "void.json"), toJson(noWinners));
  expect(await run("game result", first.gameId, "void.json")).to.match(/everyone is refunded[^]*approve \d+/);
  const { resultHash } = (await oracle.game(first.gameId)).proposal;
  const approved = await run("approve", first.gameId, `--confirm ${resultHash} --acknowledge not_recounted`);
  expect(approved).to.match(/is cancelled[^]*by the approver\s+Reason +The result names no winner/);
  expect(await run("void", second.gameId, "--yes")).to.match(/is cancelled[^]*(Refunds follow|has been refunded)/);
  for (const { gameId } of [first, second]) await oracle.reach(gameId, ({ payouts }) => payouts.length === 3);
});
