// Commitments, and the approver's commands with a rule set from a module: that of the twelve-seat example.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect } from "chai";
import { id, sha256, toUtf8Bytes } from "ethers";
import { fetchTranscript } from "../../oracle/client/index.ts";
import { loadRuleModules } from "../../oracle/settings/rule-sets.ts";
import { loadSettings } from "../../oracle/settings/settings.ts";
import { approver, otherReferee, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { approverOf } from "../support/clients.ts";
import { embedWithKey } from "../support/embedded.ts";
import { ROOT, tempFolder } from "../support/files.ts";
import { startLiar } from "../support/liar.ts";
import { afterTest } from "../support/lifetime.ts";
import { assertProblem, chainSettings } from "../support/oracle.ts";
import { startReceiver } from "../support/receiver.ts";

const MODULE = join(ROOT, "scripts/examples/match-rules.js");
const load = (ruleSets) => loadRuleModules(loadSettings({ ruleSets }));

const chain = await startChain();
const oracle = await embedWithKey(chain, { ruleModules: await load(MODULE) });
after(() => oracle.stop().then(chain.stop));

const review = async (server, gameId, options) => (await approverOf(chain, server, options)).review(gameId);
const codesOf = ({ warnings }) => warnings.map(({ code }) => code);

describe("a commitment", () => {
  const [gameId, hash] = [9_000n, id("a secret")];

  it("is taken from the game's referee, and only before the game is opened", async () => {
    assertProblem(await oracle.send(stranger, "Commitment", { gameId, hash }), 401, "bad_signature");
    await oracle.accept(referee, "Commitment", { gameId, hash: id("an earlier secret") });
    await oracle.accept(referee, "Commitment", { gameId, hash });
    await oracle.accept(otherReferee, "Commitment", { gameId, hash: id("another's secret") });
    await oracle.accept(referee, "Open", { gameId, buyIn: USDC });

    assertProblem(
      await oracle.send(referee, "Commitment", { gameId, hash: id("a later secret") }),
      409,
      "wrong_status",
    );
    expect((await oracle.send(referee, "Commitment", { gameId, hash })).status).to.equal(200);
    expect((await oracle.game(gameId)).commitment.hash).to.equal(hash);
  });

  it("warns an approver who has no rule set to check it, and cannot be made up by the oracle", async () => {
    const gameId = 9_001n;
    await oracle.accept(referee, "Commitment", { gameId, hash });
    await oracle.proposedGame(undefined, {}, { gameId });
    expect(codesOf(await review(oracle, gameId))).to.deep.equal(["not_replayed"]);

    const liar = await startLiar(oracle.url);
    afterTest(liar.stop);
    liar.lie = ({ commitment }) => (commitment.hash = id("another secret"));
    await expect(review(liar, gameId)).to.be.rejectedWith(/a commitment that the referee did not sign/);
  });
});

describe("a rule set from a module", () => {
  const folder = tempFolder();
  const env = { ...chainSettings(chain), ISLAND_ORACLE_URL: oracle.url, ISLAND_APPROVER_KEY: approver.privateKey };
  const run = (...args) => cli(args, { env: { ...env, ISLAND_RULE_SETS: MODULE } });
  const TOP_THREE = ["ASH", "BIRCH", "ELM"];
  let honest, crooked, hidden, garbled;

  async function play(transcript, winners, file) {
    if (file) writeFileSync(join(folder, file), transcript);
    const transcriptHash = sha256(toUtf8Bytes(transcript));
    return oracle.proposedGame(players.slice(0, 4), {
      rules: "example-match-v1",
      ballots: [],
      winners,
      transcriptHash,
    });
  }
  before(async () => {
    const scores = (ELM) => JSON.stringify({ scores: { ASH: 9, BIRCH: 7, CEDAR: 1, ELM } });
    honest = await play(scores(5), TOP_THREE, "honest.json");
    crooked = await play(scores(4), ["ASH", "BIRCH", "CEDAR"], "crooked.json");
    hidden = await play(scores(3), TOP_THREE);
    garbled = await play("ASH won.", TOP_THREE, "garbled.json");
  });

  it("is known to the oracle and its approval page, but never taken from there", async () => {
    expect(codesOf((await oracle.game(honest.gameId)).proposal)).to.deep.equal([]);
    const [page, file] = await Promise.all(["/approve", "/assets/rules-1.js"].map((path) => fetch(oracle.url + path)));
    expect(await page.text()).to.include('"ruleFiles":["rules-1.js"]');
    expect(await file.text()).to.include("example-match-v1");
    expect(codesOf(await review(oracle, honest.gameId))).to.deep.equal(["not_recounted"]);
  });

  it("is known to a webhook that learns of a game from its facts, and not from the feed", async () => {
    const own = await startChain();
    afterTest(own.stop);
    const options = { ruleModules: await load(MODULE) };
    const first = await embedWithKey(own, options);
    const result = { rules: "example-match-v1", ballots: [], winners: ["ASH"] };
    const { gameId } = await first.proposedGame(undefined, result);
    await first.stop();

    const hook = await startReceiver();
    const webhook = { url: hook.url, secret: hook.secret };
    afterTest((await embedWithKey(own, { ...options, database: first.settings.database, webhook })).stop);
    const { data } = await hook.got(gameId, "game.awaiting_approval");
    expect(data.text).to.include("awaits approval").and.not.include("not_recounted");
  });

  it("lets no game through that does not replay, unless its warning is accepted by name", async () => {
    const included = await run("approve-all", "--transcripts", folder, "--include", crooked.gameId);
    expect(included.stderr).to.include(`--include names game ${crooked.gameId}, which cannot be approved now`);
    for (const { gameId } of [crooked, hidden, garbled])
      expect(included.stdout).to.include(`replay_failed. Read it with \`approve ${gameId}\`.`);

    const transcript = join(folder, "crooked.json");
    const alone = await run("approve", crooked.gameId, "--transcript", transcript, "--confirm", crooked.resultHash);
    expect(alone.stdout).to.include("names ASH, BIRCH, and CEDAR, but the transcript gives ASH, BIRCH, and ELM.");
    expect(alone.stderr).to.include("needs --acknowledge replay_failed");
  });

  it("holds a transcript to the signed hash before the rule set sees it", async () => {
    const [{ ruleSets }] = await load(MODULE);
    const transcripts = () => toUtf8Bytes(JSON.stringify({ scores: { ASH: 9, BIRCH: 7, CEDAR: 8, ELM: 0 } }));
    const { replay } = await review(oracle, crooked.gameId, { ruleSets, transcripts });
    expect([replay.outcome, replay.findings[0].includes("but the referee signed")]).to.deep.equal(["failed", true]);
  });

  it("has a game that replays cleanly approved in a batch", async () => {
    const { stdout } = await run("approve-all", "--transcripts", folder, "--confirm", honest.resultHash);
    expect(stdout).to.include("The best scores are ASH 9, BIRCH 7, ELM 5.").and.include(`${honest.gameId}: settled`);
  });

  it("is refused with its cause where it cannot be used", async () => {
    const file = (text) => {
      const path = join(tempFolder(), "my rules.js");
      writeFileSync(path, text);
      return path;
    };
    const sound = 'export default { label: "é", replay() {} };\r\n';
    for (const [name, cause] of [
      ["./nowhere.js", /neither a file nor a module/],
      [`${oracle.url}/assets/rules-1.js`, /neither a file nor a module/],
      [file(`import "./other.js";${sound}`), /imports nothing.*other\.js/],
      [file("export default { label: 'a' };"), /must be a rule set/],
    ])
      await expect(load(name)).to.be.rejectedWith(cause);
    for (const encoding of ["utf8", "utf16le"])
      expect((await load(file(Buffer.from(`\ufeff${sound}`, encoding))))[0].ruleSets[0].label).to.equal("é");
  });
});

it("a transcript is fetched from its own address alone, and only up to its limit", async () => {
  const server = createServer(({ url }, response) => {
    if (url === "/moved") response.writeHead(302, { location: "/here" });
    if (url === "/gone") response.writeHead(404);
    response.end(url === "/large" ? Buffer.alloc(65 * 2 ** 20) : "text");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close().closeAllConnections());
  const get = (path) => fetchTranscript(`http://127.0.0.1:${server.address().port}${path}`);
  expect(await get("/here")).to.deep.equal(toUtf8Bytes("text"));
  for (const [path, cause] of Object.entries({ "/moved": /redirect/, "/gone": /404/, "/large": /over 64 MB/ }))
    await expect(get(path)).to.be.rejectedWith(cause);
});
