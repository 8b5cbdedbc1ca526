// A game with a name and rules of its own, from the command line. Its transcript is the only evidence.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect } from "chai";
import { id } from "ethers";
import { players, startChain } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { embedWithKey } from "../support/embedded.ts";
import { tempFolder } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
import { seatsOf, toJson } from "../support/messages.ts";
import { rolesSettings } from "../support/oracle.ts";

const chain = await startChain();
const oracle = await embedWithKey(chain);
after(() => oracle.stop().then(chain.stop));

const cwd = tempFolder();
const env = rolesSettings(chain, oracle);
const save = (name, content) => writeFileSync(join(cwd, name), content);

/** Resolves with all that it printed. */
async function run(code, ...args) {
  const ended = await cli(args, { env, cwd });
  expect(ended.code, ended.stderr).to.equal(code);
  return ended.stdout + ended.stderr;
}

const NAME = ["--name", "Ann's final"];
const gameId = BigInt(id(NAME[1]));
const MOVES = "1. e4 e5\n2. Nf3\n";
const DIGITS = createHash("sha256").update(MOVES).digest("hex");
const result = { seats: seatsOf(players.slice(0, 2)), rules: "chess", winners: ["ASH"] };

it("is opened, paid and locked by its name, which a mistyped number never becomes", async () => {
  expect(await run(2, "game", "open", "1O", "--buy-in", 1)).to.match(/game id is not valid[^]*--name <text>/);
  expect(await run(2, "game", "show", 7, ...NAME)).to.match(/id or --name, not both/);
  expect(await run(2, "game", "show")).to.match(/Which game\?/);
  expect(await run(2, "game", "lock", ...NAME)).to.match(/The file is missing/);
  expect(await run(1, "game", "show", ...NAME)).to.match(/case and spaces count[^]*game open/);

  const opened = await run(0, "game", "open", ...NAME, "--buy-in", "2.50");
  expect(opened).to.include(`Game ${gameId} is open`).and.include("deposit --name 'Ann'\\''s final' --max 2.50");
  expect(await run(0, "game", "announce", ...NAME, "--title", "Chess")).to.match(/Title +Chess/);
  await run(0, "deposit", ...NAME, "--max", "2.50");
  await chain.deposit(players[1], gameId);
  save("roster.json", toJson({ seats: result.seats }));
  expect(await run(0, "game", "lock", "roster.json", ...NAME)).to.match(/is locked/);
  expect(await run(1, "game", "cancel", ...NAME)).to.match(/"winners": \[\].*game result[^]*island-escrow void/);
});

it("has its transcript hashed by the referee, in any of three ways", async () => {
  save("moves.txt", MOVES);
  save("empty.txt", "");
  save("result.json", toJson(result));
  save("hashed.json", toJson({ ...result, transcriptHash: `${DIGITS}  moves.txt` }));
  const send = (code, ...args) => run(code, "game", "result", ...NAME, ...args);
  expect(await send(2, "result.json", "--transcript", "empty.txt")).to.match(/transcript is empty/);
  expect(await send(2, "hashed.json", "--transcript", "roster.json")).to.match(/another transcriptHash/);
  expect((await oracle.game(gameId)).proposal).to.equal(null);

  // Any other message of revision 1 would be a conflict.
  const shown = await send(0, "result.json", "--transcript", "moves.txt");
  await send(0, "result.json", "--transcript-hash", DIGITS);
  await send(0, "hashed.json");
  expect((await oracle.game(gameId)).proposal.result.message.transcriptHash).to.equal(`0x${DIGITS}`);
  expect(shown).to.match(/Proposed payouts\s+ASH +0x\w+ +4\.50 USDC +prize\s+The house +0\.50 USDC +fee/);
});

it("is approved only with the transcript that the referee signed, if one is given", async () => {
  const { resultHash } = (await oracle.game(gameId)).proposal;
  const approve = ["approve", ...NAME, "--confirm", resultHash.slice(2), "--acknowledge", "not_recounted"];
  expect(await run(2, "approve", ...NAME)).to.match(new RegExp(`Transcript hash +0x${DIGITS}\\s+Not checked`));
  expect(await run(2, "approve-all", "--include", gameId)).to.include(DIGITS);
  save("windows.txt", MOVES.replaceAll("\n", "\r\n"));
  expect(await run(1, ...approve, "--transcript", "windows.txt")).to.match(
    /Nothing was signed.*only in its line endings/,
  );
  expect(await run(1, ...approve, "--transcript-hash", id("other"))).to.match(/but the referee signed[^]*reject/);
  expect((await oracle.game(gameId)).status).to.equal("awaiting_approval");

  const settled = await run(0, ...approve, "--transcript", "moves.txt");
  expect(settled).to.match(/Your copy of the transcript has this hash[^]*prize .* 4\.50 USDC +sent +ASH\n.*The house/);
});

it("has a receipt that is checked by its id, its name or its URL", async () => {
  const url = `${oracle.url}/v1/games/${gameId}/receipt`;
  for (const source of [[gameId], NAME, [url]]) {
    const checked = await run(0, "receipt", "verify", ...source, "--transcript", "moves.txt");
    expect(checked)
      .to.include(`Receipt of game ${gameId}`)
      .and.match(/ok +transcript/);
  }
  expect(await run(2, "receipt", "verify", "reciept.json")).to.match(/no such file\. Give a receipt's file or URL/);
  expect(await run(1, "receipt", "verify", 404)).to.match(/no game 404[^]*game list/);
  expect(await run(1, "receipt", "verify", `${oracle.url}/?key=secret`))
    .to.match(/a web page/)
    .and.not.include("secret");

  const receipt = await (await fetch(url)).text();
  save("404", receipt);
  expect(await run(0, "receipt", "verify", 404), "a file comes first").to.include(`game ${gameId}`);
  const liar = createServer((_, response) => response.end(receipt));
  await once(liar.listen(0, "127.0.0.1"), "listening");
  afterTest(() => liar.close().closeAllConnections());
  const lied = await run(1, "receipt", "verify", 5, "--oracle-url", `http://127.0.0.1:${liar.address().port}`);
  expect(lied).to.include(`asked for the receipt of game 5, and gave that of game ${gameId}`);
});
