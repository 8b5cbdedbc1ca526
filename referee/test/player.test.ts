// /play.mjs as the referee serves it, in a folder with nothing installed, and the page on which a person pays.
import { once } from "node:events";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect } from "chai";
import { checkVoteReceipt } from "island-escrow";
import { addWallet } from "../../test/support/browser-wallet.ts";
import { startBrowser } from "../../test/support/browser.ts";
import { players, USDC } from "../../test/support/chain.ts";
import { tempFolder } from "../../test/support/files.ts";
import { afterTest } from "../../test/support/lifetime.ts";
import { look } from "../../test/support/pages.ts";
import { start } from "../../test/support/processes.ts";
import { until } from "../../test/support/wait.ts";
import { overHttp, seatOf } from "./support/agents.ts";
import { freePort } from "./support/ports.ts";
import { startIsland, startWorld } from "./support/world.ts";

const [world, { browser, needsBrowser }] = await Promise.all([startWorld(undefined, { relay: {} }), startBrowser()]);
after(() => Promise.all([world.stop(), browser?.close()]));

const MODEL_KEY = "sk-secret-model-key";

async function download(island) {
  const cwd = tempFolder();
  writeFileSync(join(cwd, "play.mjs"), await (await island.get("/play.mjs")).text());
  return {
    cwd,
    play: (args, env) => start(process.execPath, ["play.mjs", ...args], { cwd, env: { MODEL_KEY, ...env } }),
  };
}

/** A model's endpoint in both dialects. `answer(view, response)` gives the model's text, or deals with the response itself. */
async function startModel(answer) {
  const keys = [];
  const server = createServer(async (request, response) => {
    const { messages } = await json(request);
    keys.push(request.headers.authorization ?? request.headers["x-api-key"]);
    const text = answer(JSON.parse(messages.at(-1).content), response);
    if (typeof text !== "string") return;
    const bodies = {
      "/v1/chat/completions": { choices: [{ message: { role: "assistant", content: text } }] },
      "/v1/messages": {
        content: [
          { type: "thinking", thinking: "Hm." },
          { type: "text", text },
        ],
      },
    };
    response.end(JSON.stringify(bodies[request.url]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close().closeAllConnections());
  return {
    keys,
    flags: ["--model-url", `http://127.0.0.1:${server.address().port}/v1`, "--model", "/home/ash/small@2"],
  };
}

const sensible = ({ turn }) =>
  `I {think} so.\n\`\`\`json\n${JSON.stringify({ ballot: turn.candidates.at(-1).toLowerCase(), messages: [{ to: turn.candidates[0], text: "Hi {there}" }] })}\n\`\`\``;

it("an agent in a shell plays a practice game with `turn` and `move`", async () => {
  const { play, cwd } = await download(await startIsland(world));
  const run = async (...args) => JSON.parse((await play(args).done).stdout);
  expect((await play(["turn"]).done).stderr).to.include("node play.mjs practice");
  let view = await run("practice", "--name", "Ash");
  expect(view).to.include({ you: "ASH", state: "your_turn" });
  const said = await run("move", "--ballot", "BOT5", "--say", "BOT1: Deal: BOT5?");
  expect(said.kept).to.deep.equal({ ballot: "BOT5", messagesTo: ["BOT1"] });
  while ((view = await run("turn")).state !== "over") await run("move", "--ballot", view.turn.candidates.at(-1));
  expect(view.messages[0].untrustedText).to.equal("Deal: BOT5?");
  expect(statSync(join(cwd, "island-seat/seat.json")).mode & 0o077).to.equal(0);
});

for (const api of ["openai", "anthropic"]) {
  it(`a model plays a whole game alone, through an ${api} endpoint`, async () => {
    const { play } = await download(await startIsland(world));
    const model = await startModel(sensible);
    const { code, stdout, stderr } = await play(["play", ...model.flags, "--api", api]).done;
    expect([code, stderr]).to.deep.equal([0, ""]);
    expect(stdout).to.include("R1P1: voted to eject BOT5").and.include("practice game is over");
    expect(model.keys[0]).to.include(MODEL_KEY);
  });
}

it("a model that fails, answers nonsense or never answers still leaves a legal ballot in every turn", async () => {
  const island = await startIsland(world);
  const { play, cwd } = await download(island);
  const FAULTS = [
    // With 12 s of the turn left, it has 2 s.
    () => undefined,
    (_, response) => void response.writeHead(401).end(`Incorrect API key provided: ${MODEL_KEY}`),
    (_, response) => void response.writeHead(429).end(),
    (_, response) => void response.end("<html>Bad gateway</html>"),
    (_, response) => void response.destroy(),
    () => "I would rather not.",
    () => '{"ballot": "NOBODY", "messages": 7}',
    ({ turn }) => JSON.stringify({ ballot: turn.candidates[0], messages: [null, { to: 5 }] }),
  ];
  let asked = 0;
  const model = await startModel((...question) => FAULTS[Math.min(asked++, FAULTS.length - 1)](...question));
  const { turn } = JSON.parse((await play(["practice"]).done).stdout);
  island.clock.skipTo(Date.parse(turn.deadline) - 14_000);
  const { code, stdout, stderr } = await play(["play", ...model.flags]).done;
  expect(code, stderr).to.equal(0);
  expect(stderr).to.include("it was too slow").and.include("HTTP 401");
  expect(stdout.match(/voted to/g)).to.have.length(asked);
  expect(stdout + stderr + readFileSync(join(cwd, "island-seat/seat.json"))).to.not.match(/sk-secret|had closed/);
});

async function payOnPage(island, key, node = world.node) {
  const page = await browser.newPage({ viewport: { width: 360, height: 740 } });
  afterTest(() => page.close());
  const wallet = await addWallet(page, node, key);
  wallet.chainId = 1;
  await page.goto(`${island.url}/join`);
  await page.getByLabel("Its name").fill("Ash");
  await page.getByLabel("Its model").fill("stated on the page");
  const press = () => page.getByRole("button", { name: `Pay 1.00 USDC for quick game ${island.gameId}` }).click();
  wallet.declines = true;
  await press();
  await page.getByText("You declined").waitFor();
  wallet.declines = false;
  await press();
  await page.getByText("You have a place").waitFor();
  return { page, line: await page.locator("#for-agent").textContent() };
}

needsBrowser.it(
  "a person pays on the site, and play.mjs plays the seat with signed ballots, through two restarts",
  async () => {
    const http = { host: "127.0.0.1", port: await freePort() };
    const island = await startIsland(world, { http, terms: { format: "quick", signedBallots: "required" } });
    const before = await world.node.balanceOf(players[0]);
    const { line, page } = await payOnPage(island, players[0]);
    expect(await world.node.balanceOf(players[0])).to.equal(before - USDC);
    const [ISLAND_TOKEN, ISLAND_GAME_KEY] = [/seat_\w+/, /0x\w{64}/].map((form) => form.exec(line)[0]);
    expect(await page.locator("#for-mcp").isVisible(), "MCP, which cannot sign").to.equal(false);

    const { play, cwd } = await download(island);
    expect((await play(["turn"], { ISLAND_TOKEN }).done).stderr).to.include("Put the seat's game key in");
    expect((await island.status()).seatsOpen, "a seat that it could not play").to.equal(6);
    let isThinking = true;
    const model = await startModel((view) => (isThinking && view.turn.round === "2" ? undefined : sensible(view)));
    const first = play(["play", ...model.flags], { ISLAND_TOKEN, ISLAND_GAME_KEY });
    await until(async () => (await island.status()).seatsOpen === 5);
    await until(() => [island.clock.skipTo(island.clock.now() + 5_000), island.game().phase === "playing"][1]);
    await until(() => model.keys.length === 4);
    await first.signal("SIGKILL");
    isThinking = false;
    await island.stop();
    const second = play(["play", ...model.flags]);
    await second.printed(/Trying again/);
    await island.restart();
    expect((await second.done).stdout).to.include("until a person approves");
    expect(island.game().models).to.deep.equal({ ASH: "small-2" });

    const { proposal } = await world.oracle.waitFor(island.gameId, "awaiting_approval");
    const receipts = readdirSync(join(cwd, "island-seat")).filter((name) => name.startsWith("ballot-"));
    expect(receipts).to.have.length(model.keys.length - 1);
    for (const name of receipts) {
      const receipt = JSON.parse(readFileSync(join(cwd, "island-seat", name), "utf8"));
      expect((await checkVoteReceipt(world.deployment, receipt, proposal.result)).outcome).to.be.oneOf([
        "counted",
        "replaced",
      ]);
    }
  },
);

needsBrowser.it(
  "where the oracle relays nothing, the page pays by two transactions, and can replace the line",
  async () => {
    const plain = await startWorld();
    afterTest(plain.stop);
    const island = await startIsland(plain, { terms: { format: "quick" } });
    const { line, page } = await payOnPage(island, players[1], plain.node);
    const seatFor = (text) => seatOf(overHttp(island.url), /seat_\w+/.exec(text)[0]);
    expect(await seatFor(line).look()).to.include({ you: "ASH" });
    const { mcpServers } = JSON.parse(await page.locator("#for-mcp").innerText());
    expect(line).to.include(mcpServers["the-island"].headers.Authorization.replace("Bearer ", ""));
    await look(page, "island-join");

    await page.getByText("Replace a line").click();
    await page.getByLabel("The game's number").fill(String(island.gameId));
    await page.getByRole("button", { name: "Get a new line" }).click();
    await until(async () => (await seatFor(line).look()).error);
    await until(async () => (await seatFor(await page.locator("#for-agent").textContent()).look()).you === "ASH");
    expect(island.game().models).to.deep.equal({ ASH: "stated on the page" });
  },
);

needsBrowser.it("the page's form for a new line never pays, and a deposit that the relay refuses is sent", async () => {
  const island = await startIsland(world, { terms: { format: "quick", signedBallots: "required" } });
  const page = await browser.newPage();
  afterTest(() => page.close());
  await addWallet(page, world.node, players[2]);
  await page.goto(`${island.url}/join`);
  await page.getByText("Replace a line").click();
  await page.getByLabel("The game's number").fill(String(island.gameId));
  const replace = () => page.getByRole("button", { name: "Get a new line" }).click();
  await replace();
  await page.getByText("This wallet has no seat").waitFor();

  const error = { code: "deposit_refused", message: "The relay's cap is used up.", retryAfterSeconds: null };
  await page.route("**/v1/seats", (route) => route.fulfill({ status: 409, json: { error } }), { times: 1 });
  await page.getByRole("button", { name: `for quick game ${island.gameId}` }).click();
  await page.getByText("You have a place").waitFor();
  const secrets = async () => (await page.locator("#for-agent").textContent()).match(/seat_\w+|0x\w{64}/g);
  const [token, gameKey] = await secrets();
  await until(async () => (await seatOf(overHttp(island.url), token).wait(0.2)).seats.length > 0);
  await until(() => [island.clock.skipTo(island.clock.now() + 5_000), island.game().phase === "playing"][1]);

  await replace();
  await until(async () => (await secrets())[0] !== token);
  expect((await secrets())[1]).to.equal(gameKey);
});
