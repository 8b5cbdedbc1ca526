import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { encryptKeystoreJson, id } from "ethers";
import { keyOf, players, referee, startChain, USDC } from "../support/chain.ts";
import { cli, inTerminal, startCli } from "../support/cli.ts";
import { embedWithKey } from "../support/embedded.ts";
import { tempFolder } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
import { digestOf, resultOf, seatsOf, toJson } from "../support/messages.ts";
import { rolesSettings, newGameId } from "../support/oracle.ts";
import { sleep } from "../support/wait.ts";

const chain = await startChain();
const oracle = await embedWithKey(chain);
after(() => oracle.stop().then(chain.stop));

const env = rolesSettings(chain, oracle);

async function succeeds(args, options) {
  const { code, stdout, stderr } = await cli(args, { env, ...options });
  expect(code, stderr).to.equal(0);
  return args.includes("--json") ? JSON.parse(stdout) : stdout;
}

async function fails(code, message, args, options) {
  const ended = await cli(args, { env, ...options });
  expect(ended.stderr).to.match(message);
  expect(ended.code).to.equal(code);
  return ended;
}

function saved(content, name = "file.json") {
  const path = join(tempFolder(), name);
  writeFileSync(path, content);
  return path;
}

it("a whole game is played from the command line", async () => {
  const gameId = newGameId();
  const before = await chain.balanceOf(players[0]);
  expect(await succeeds(["game", "open", gameId, "--buy-in", "2.50 USDC"])).to.match(/is open\.[^]*Buy-in +2\.50 USDC/);

  await fails(1, /buy-in is 2\.50 USDC, more than your maximum of 2\.00 USDC/, ["deposit", gameId, "--max", "2"]);
  expect(await succeeds(["deposit", gameId, "--max", "5"])).to.match(
    new RegExp(`Deposited 2\\.50 USDC[^]*ask the referee .* ${players[0].address}`),
  );
  expect(await chain.usdc.allowance(players[0].address, chain.address)).to.equal(0n);
  await chain.send(players[0], chain.usdc, "approve", chain.address, 1000n * USDC);
  for (const wallet of players.slice(1, 3)) await chain.deposit(wallet, gameId);
  await succeeds(["game", "release", gameId, players[2].address]);

  const seats = seatsOf(players.slice(0, 2));
  expect((await succeeds(["game", "lock", gameId, "-", "--json"], { input: toJson({ seats }) })).status).to.equal(
    "locked",
  );
  await fails(1, /is seated in game/, ["refund", gameId]);
  const { proposal } = await succeeds(["game", "result", gameId, saved(toJson(resultOf(gameId, seats))), "--json"]);
  expect(await succeeds(["game", "list", "--status", "awaiting_approval"])).to.match(
    new RegExp(`${gameId} +awaiting_approval +2\\.50 USDC +2`),
  );

  const { stdout } = await fails(2, /needs --confirm <resultHash>/, ["approve", gameId]);
  expect(stdout).to.match(/Winners +ASH[^]*BIRCH +player +0x[^]*ASH +0x\w+ +4\.50 USDC +prize\s+The house +0\.50 USDC/);
  await fails(1, /not this result's hash/, ["approve", gameId, "--confirm", id("another")]);
  expect((await oracle.game(gameId)).status).to.equal("awaiting_approval");

  const settled = await succeeds(["approve", gameId, "--confirm", proposal.resultHash]);
  expect(settled).to.include((await oracle.game(gameId)).transactions.at(-1).hash);
  expect(await chain.balanceOf(players[0])).to.equal(before + 2n * USDC);
});

it("approve asks a person at a terminal, and Enter alone is a no", async () => {
  const { gameId } = await oracle.proposedGame();
  for (const [keys, code, status] of [
    ["\r", 1, "awaiting_approval"],
    ["y", 0, "settled"],
  ]) {
    const terminal = inTerminal(["approve", gameId], { env });
    await terminal.answer(/Pay out 3\.00 USDC/, keys);
    expect((await terminal.done).code).to.equal(code);
    expect((await oracle.game(gameId)).status).to.equal(status);
  }
});

it("reject, void and cancel end a game's progress, and a reason stays text", async () => {
  const { gameId } = await oracle.proposedGame();
  expect(await succeeds(["reject", gameId, "--reason", "wrong\x1b[2J\u202e"])).to.match(
    /is rejected[^]*wrong\\u\{1b\}\[2J\\u\{202e\}/,
  );
  const { stdout } = await cli(["game", "show", gameId, "--json"], { env });
  expect(stdout).to.not.include("\u202e");
  expect(JSON.parse(stdout).proposal.rejection.reason).to.equal("wrong\x1b[2J\u202e");

  await fails(2, /give --yes/, ["void", gameId]);
  expect(await succeeds(["void", gameId, "--yes"])).to.match(/is cancelled/);
  await fails(1, /is cancelled.*\(wrong_status\)/, ["game", "cancel", gameId]);
  expect(await succeeds(["game", "cancel", (await oracle.openGame()).gameId, "--reason", "no players"])).to.match(
    /is cancelled/,
  );
});

it("a player takes back a deposit and a credit with no oracle at all", async () => {
  const own = await startChain();
  afterTest(own.stop);
  const options = {
    env: { ISLAND_RPC_URL: own.url, ISLAND_ESCROW: own.address, ISLAND_PLAYER_KEY: players[0].privateKey },
  };
  for (const gameId of [1, 2]) {
    await own.send(keyOf("operator"), own.escrow, "open", gameId, USDC, referee.address);
    await own.deposit(players[0], gameId);
  }
  expect((await succeeds(["refund", 1, "--json"], options)).amount).to.equal("1000000");
  await fails(1, /no credit to claim[^]*island-escrow refund/, ["claim"], options);

  await own.send(own.admin, own.usdc, "pause");
  await own.send(keyOf("operator"), own.escrow, "refundFor", 2, [players[0].address]);
  await own.send(own.admin, own.usdc, "unpause");
  expect(await succeeds(["claim"], options)).to.match(/Claimed 1\.00 USDC/);
  expect(await own.balanceOf(players[0])).to.equal(1000n * USDC);
});

describe("files as people save them", () => {
  const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;

  it("a result file and a .env from Windows give the same result as clean ones", async () => {
    const { gameId, seats } = await oracle.lockedGame();
    const result = resultOf(gameId, seats);
    const json = JSON.stringify(JSON.parse(toJson(result)), null, 2)
      .replace(`"${gameId}"`, gameId)
      .replace(/0x\w+/g, (hex) => `0x${hex.slice(2).toUpperCase()}`);
    const lines = Object.entries({ ...env, ISLAND_REFEREE_KEY: referee.privateKey.slice(2).toUpperCase() }).map(
      ([name, value], i) => (i % 2 ? `${name}=${value} ` : `${name} = "${value}"`),
    );

    for (const encoding of ["utf8", "utf16le"]) {
      const cwd = join(saved(Buffer.from(windows(lines.toReversed().join("\n")), encoding), ".env"), "..");
      const { proposal } = await succeeds(
        ["game", "result", gameId, saved(Buffer.from(windows(json), encoding)), "--json"],
        { cwd, env: {} },
      );
      expect(proposal.resultHash).to.equal(digestOf(chain.domain, "Result", result));
    }
  });

  it("a Mac's accents and line ends change nothing, and a misspelt field is named", async () => {
    const { gameId, seats } = await oracle.openGame();
    const table = seats.with(0, { ...seats[0], name: "ZO\u00cb" });
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats: table });
    await oracle.reach(gameId, "locked");
    const result = resultOf(gameId, table);
    const file = saved(toJson({ ...result, transcriptURL: "https://example.com" }).normalize("NFD"));
    const lines = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const cwd = join(saved(["# settings", ...lines].join("\r"), ".env"), "..");

    const { stdout, stderr } = await cli(["game", "result", gameId, file], { cwd });
    expect(stdout, stderr).to.include(digestOf(chain.domain, "Result", result));
    expect(stderr).to.match(/A Result has no field "transcriptURL"/);
  });

  it("a pipe is read to its end, however slow its writer is", async () => {
    const { gameId, seats } = await oracle.openGame();
    const { child, done } = startCli(["game", "lock", gameId, "-", "--json"], { env });
    child.stdin.on("error", () => {});
    // No pipe holds this much, so the command has begun to read once it is written.
    await new Promise((resolve) => child.stdin.write(" ".repeat(2 ** 20), resolve));
    await sleep(250);
    child.stdin.end(toJson({ seats }));

    const { code, stdout, stderr } = await done;
    expect(code, stderr).to.equal(0);
    expect(JSON.parse(stdout).status).to.equal("locked");
  });

  it("a file that cannot be read for certain is refused, with the reason", async () => {
    await fails(1, /gameId is a JSON number past 2\^53/, ["game", "result", 1, saved('{"gameId": 9007199254740993}')]);
    await fails(2, /for game 2, not game 1/, ["game", "result", 1, saved('{"gameId": 2}')]);
    await fails(1, /not valid JSON \(line 2 column 1\)/, ["game", "result", 1, saved('{"gameId": 1,\n}')]);
    await fails(1, /must begin with \{ or \[[^]*code fences/, ["game", "result", 1, saved("```json\n{}\n```")]);
    await fails(2, /not UTF-8/, ["game", "result", 1, saved(Buffer.from('{"winners": ["ZOË"]}', "latin1"))]);
  });

  it("a key can be an encrypted keystore", async () => {
    const keystore = saved(await encryptKeystoreJson(referee, "open sesame", { scrypt: { N: 1024 } }));
    const withPassword = (password) => ({
      env: { ...env, ISLAND_REFEREE_KEY: "", ISLAND_REFEREE_KEYSTORE: keystore, ISLAND_KEYSTORE_PASSWORD: password },
    });
    const args = ["game", "open", newGameId(), "--buy-in", "1", "--json"];
    await fails(2, /password is wrong/, args, withPassword("sesame"));
    expect((await succeeds(args, withPassword("open sesame"))).referee).to.equal(referee.address);
  });
});

describe("the command line", () => {
  it("wrong usage exits with 2, says why, and repeats no key", async () => {
    await fails(2, /--buy-in is not valid.*"1,000" is ambiguous/, ["game", "open", 1, "--buy-in", "1,000"]);
    await fails(2, /unknown command 'open'\nAdd --help/, ["open", 1]);
    await fails(2, /game id is not valid/, ["game", "show", "seven"]);
    await fails(2, /no folder missing\. Make it/, ["backup", "missing/copy", "--database", saved("")]);
    const { stderr } = await fails(2, /unknown option/, ["serve", `--operator-key=${referee.privateKey}`]);
    expect(stderr).to.not.include(referee.privateKey.slice(2));
    expect(await succeeds(["approve", "--help"])).to.match(/--confirm <resultHash>[^]*ISLAND_APPROVER_KEY/);
  });

  it("ends quietly when its reader has gone", async () => {
    const running = startCli(["--help"]);
    running.child.stdout.destroy();
    expect(await running.done).to.deep.include({ code: 0, stderr: "" });
  });
});
