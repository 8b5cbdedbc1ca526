import { expect } from "chai";
import { ZeroHash } from "ethers";
import { approver, otherReferee, players, referee, startChain, stranger } from "../support/chain.ts";
import { cli, inTerminal } from "../support/cli.ts";
import { embedWithKey } from "../support/embedded.ts";
import { startLiar } from "../support/liar.ts";
import { afterTest } from "../support/lifetime.ts";
import { chainSettings } from "../support/oracle.ts";

const chain = await startChain();
const oracle = await embedWithKey(chain);
after(() => oracle.stop().then(chain.stop));

const env = { ...chainSettings(chain), ISLAND_ORACLE_URL: oracle.url, ISLAND_APPROVER_KEY: approver.privateKey };
const approveAll = (flags, settings) => cli(["approve-all", ...flags], { env: { ...env, ...settings } });
const propose = (changes) => oracle.proposedGame(players.slice(0, 2), changes);
const statusesOf = (...games) => Promise.all(games.map(async ({ gameId }) => (await oracle.game(gameId)).status));
const WAITS = "awaiting_approval";

describe("approve-all", () => {
  let first, second, third, warned;
  before(async () => {
    expect((await approveAll([])).stdout).to.equal("No game awaits approval.\nNothing was signed.\n");
    [first, second, third] = [await propose(), await propose(), await propose()];
    warned = await propose({ transcriptHash: ZeroHash });
  });

  it("shows a line for each game, and signs nothing that was not confirmed", async () => {
    const { code, stdout, stderr } = await approveAll([]);
    for (const { gameId, resultHash } of [first, second, third])
      expect(stdout).to.match(new RegExp(`^ +${gameId} +${resultHash} +2\\.00 USDC +1\\.80 USDC to ASH$`, "m"));
    expect(stdout).to.match(new RegExp(`Left out\n +${warned.gameId} +no_transcript\\. Read it`));
    expect([code, stderr]).to.deep.equal([2, stderr.match(/.*needs --confirm.*\n/)[0]]);

    for (const [flags, words, settings] of [
      [["--confirm", `${first.resultHash},${warned.resultHash}`], /No game above has the result/],
      [["--confirm", first.resultHash, "--include", 404], /--include names game 404/],
      [["--confirm", "yes"], /--confirm is not valid.*64 hex digits/],
      [["--confirm", first.resultHash], /No game above/, { ISLAND_REFEREES: otherReferee.address }],
      [["--confirm", first.resultHash], /the escrow's approver is/, { ISLAND_APPROVER_KEY: stranger.privateKey }],
    ])
      expect((await approveAll(flags, settings)).stderr).to.match(words);
    expect(await statusesOf(first, second, third, warned)).to.deep.equal(Array(4).fill(WAITS));
  });

  it("leaves out a game about which the oracle lies, or whose warning it hides", async () => {
    const liar = await startLiar(oracle.url);
    afterTest(liar.stop);
    liar.lie = ({ games = [] }) => {
      const shown = (game) => games.find(({ gameId }) => gameId === String(game.gameId)).proposal;
      shown(first).payouts[0].wallet = stranger.address;
      shown(warned).warnings = [];
    };
    const { stdout } = await approveAll([], { ISLAND_ORACLE_URL: liar.url });
    const [offered, leftOut] = stdout.split("Left out");
    expect(offered.match(/^ +\d+(?= +0x)/gm).map(BigInt)).to.deep.equal([second.gameId, third.gameId]);
    expect(leftOut.match(/does not hold up/g)).to.have.length(2);
  });

  it("at a terminal, signs the games that are typed, but not one that was revised meanwhile", async () => {
    const declined = inTerminal(["approve-all"], { env });
    await declined.answer(/Which games/, "all\r");
    await declined.answer(/Approve 3 of them, with 6\.00 USDC/, "\r");
    expect((await declined.done).code).to.equal(1);

    const asking = inTerminal(["approve-all"], { env });
    await asking.answer(/Which games/, `${first.gameId}, ${second.gameId}\r`);
    await oracle.accept(referee, "Result", { ...first.result, revision: 2 });
    await asking.answer(/Approve 2 of them/, "y");
    const { code, stdout } = await asking.done;
    expect(stdout).to.match(
      new RegExp(`Game ${first.gameId}: The referee has replaced.*\\s+Game ${second.gameId}: settled`),
    );
    expect([code, ...(await statusesOf(first, second, third, warned))]).to.deep.equal([
      1,
      WAITS,
      "settled",
      WAITS,
      WAITS,
    ]);
  });

  it("signs no result that was rejected while the question was open", async () => {
    const { gameId, resultHash } = await propose();
    const asking = inTerminal(["approve-all"], { env });
    await asking.answer(/Which games/, `${gameId}\r`);
    await oracle.accept(approver, "Rejection", { gameId, resultHash, reason: "No." });
    await asking.answer(/Approve 1 of them/, "y");
    expect((await asking.done).stdout).to.match(/has been rejected since/);
    expect(await statusesOf({ gameId })).to.deep.equal(["rejected"]);
  });

  it("takes a game with a warning only where it is named, and then shows the warning", async () => {
    const flags = ["--include", warned.gameId, "--confirm", third.resultHash, "--confirm", warned.resultHash, "--json"];
    const { code, stdout, stderr } = await approveAll(flags);
    expect(stderr).to.match(/accept by --include\n +\d+ +The result commits to no transcript/);
    const settled = ({ gameId, resultHash }) => ({ gameId: String(gameId), resultHash, status: "settled" });
    expect([code, JSON.parse(stdout)]).to.deep.equal([0, [third, warned].map(settled)]);
    expect(await statusesOf(first)).to.deep.equal([WAITS]);
  });
});
