// Set SCREENSHOTS to a folder to keep pictures of the page.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { expect } from "chai";
import { build } from "esbuild";
import { sha256, toUtf8Bytes, Wallet, ZeroHash } from "ethers";
import { page as pageCommand } from "../../oracle/cli/page.ts";
import { startBrowser } from "../support/browser.ts";
import { approver, otherReferee, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { inTerminal } from "../support/cli.ts";
import { embedWithKey } from "../support/embedded.ts";
import { ROOT, tempFolder } from "../support/files.ts";
import { liesOf, startLiar } from "../support/liar.ts";
import { afterTest } from "../support/lifetime.ts";
import { BOT, resultOf } from "../support/messages.ts";
import { look, openPage } from "../support/pages.ts";
import { spyOn } from "../support/spies.ts";

const { browser, needsBrowser } = await startBrowser();
const chain = await startChain({ network: "base-sepolia" });
const oracle = await embedWithKey(chain);
after(() => Promise.all([browser?.close(), oracle.stop().then(chain.stop)]));

const open = (url, { key = approver, on = chain } = {}) => openPage(browser, url, on, key);

const writeSite = (folder, oracleUrl, ...flags) =>
  pageCommand.parseAsync(
    [
      folder,
      "--network",
      chain.network,
      "--escrow",
      chain.address,
      "--referees",
      `${referee.address},${otherReferee.address}`,
      "--oracle-url",
      oracleUrl,
      ...flags,
    ],
    { from: "user" },
  );

/** Writes the static files, and serves them from an origin of their own. */
async function host(oracleUrl, ...flags) {
  const folder = tempFolder();
  spyOn(console, "log", () => {});
  await writeSite(folder, oracleUrl, ...flags);
  const server = createServer(async (request, response) => {
    const file = request.url.split("?")[0].replace(/\/$/, "/index.html");
    const type = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" }[
      extname(file)
    ];
    response.writeHead(200, { "content-type": type }).end(await readFile(join(folder, file)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/`;
}

async function propose(change, result = {}) {
  const { gameId, seats: staked } = await oracle.openGame(players.slice(0, 5), { buyIn: 5n * USDC });
  const seats = [...staked.map((seat, i) => ({ ...seat, ...change[i] })), { ...BOT, name: "GORSE" }];
  await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
  await oracle.reach(gameId, "locked");
  await oracle.accept(referee, "Result", resultOf(gameId, seats, result));
  return { gameId, seats, url: `${oracle.url}/approve/${gameId}` };
}

needsBrowser.describe("the approval page", () => {
  it("takes an approver, by keyboard, from the wrong wallet to a settlement on chain", async () => {
    const { gameId, url } = await propose([{ kind: "host" }], { transcriptUri: "https://island.example/games/1" });
    const before = await chain.balanceOf(players[0]);
    const { page, wallet, response, button, sees } = await open(url, { key: stranger });
    expect(response.headers()["content-security-policy"]).to.match(
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'$/,
    );
    for (const text of [
      "22.50 USDC",
      "2.50 USDC",
      "25.00 USDC",
      "HOST",
      "house bot",
      "Round 1: GORSE left with 6 votes",
      /^[67] d \d+ h$/,
      "not yet checked",
    ])
      await sees(text);
    expect(await page.getByRole("link", { name: "island.example" }).getAttribute("href")).to.equal(
      "https://island.example/games/1",
    );
    expect(await button(/Approve/).count()).to.equal(0);
    await look(page, "unconnected");

    wallet.chainId = 1;
    await button("Connect Test Wallet").press("Enter");
    await sees("Switch it to Base Sepolia (chain 84532)");
    await button("Switch to Base Sepolia").press("Enter");
    await sees(`Switch your wallet to the approver's account, ${approver.address}`);
    await wallet.switchTo(approver);
    await sees("match the chain");
    expect(await button(/Approve/).isDisabled()).to.be.ok;
    const tick = page.getByRole("checkbox", { name: "The host's own seat wins" });
    await tick.press("Space");
    await page.evaluate(() => document.activeElement.blur());
    await look(page, "review");

    wallet.declines = true;
    await tick.press("Tab");
    await page.keyboard.press("Enter");
    await sees("You declined in your wallet");
    wallet.declines = false;
    await page.keyboard.press("Enter");
    await sees("Your wallet's own node confirms how it ended");
    const [{ transactionHash }] = await chain.escrow.queryFilter(chain.escrow.filters.Settled(gameId));
    expect(await page.getByRole("link", { name: transactionHash }).getAttribute("href")).to.equal(
      `https://base-sepolia.blockscout.com/tx/${transactionHash}`,
    );
    expect(await chain.balanceOf(players[0])).to.equal(before + 22_500_000n);
    await look(page, "settled");
  });

  it("rejects with a reason, and keeps names and reasons as text", async () => {
    const markup = "<img src=x onerror=alert(1)>";
    const { gameId, url } = await propose([{ name: `${markup}\u202e\u001b[2J` }, { name: "W".repeat(64) }]);
    const { page, button, sees } = await open(url);
    await button(/Connect/).click();
    await page.getByText("Reject this result").click();
    await page.getByLabel(/Reason/).fill("<b>No</b>\u202e");
    await button("Sign the rejection").click();
    await sees("<b>No</b>\\u{202e}");
    await sees(`${markup}\\u{202e}\\u{1b}[2J`);
    expect(await page.locator("main img").count()).to.equal(0);
    expect(await page.locator("body").innerText()).to.not.include("\u202e");
    expect((await oracle.game(gameId)).proposal.rejection.reason).to.equal("<b>No</b>\u202e");
    await look(page, "rejected");
  });

  it("says what is missing: a wallet, a game, or a sound id", async () => {
    const { page, sees } = await open(`${oracle.url}/approve/2`, { key: null });
    await sees("No wallet found");
    await page.goto(`${oracle.url}/approve/999`);
    await sees("There is no game 999.");
    await page.goto(`${oracle.url}/approve/seven`);
    await sees("The game id must be a whole number");
  });

  it("works as static files on another origin, and lists the most urgent game first", async () => {
    const urgent = await oracle.proposedGame(undefined, { winners: [] });
    await chain.skip(2);
    const later = await oracle.proposedGame();
    const site = await host(oracle.url);
    const { page, button, sees } = await open(site);
    await sees("Waiting for you (2)");
    expect(await page.locator(".entries").first().locator("b").allInnerTexts()).to.deep.equal([
      `Game ${urgent.gameId}`,
      `Game ${later.gameId}`,
    ]);
    await look(page, "waiting");

    const origins = new Set();
    page.on("request", (request) => origins.add(new URL(request.url()).origin));
    await page.locator(".entry").first().click();
    await button(/Connect/).click();
    await page.getByRole("checkbox", { name: "The ballots name other winners" }).check();
    await button("Approve the refunds").click();
    await sees("Your wallet's own node confirms how it ended");
    expect((await chain.escrow.getGame(urgent.gameId)).status).to.equal(4n);
    expect(origins).to.deep.equal(new Set([new URL(site).origin, oracle.url]));
    await expect(writeSite(tempFolder(), "http://oracle.example")).to.be.rejectedWith(/must begin with https/);
  });

  it("refuses an oracle that lies", async () => {
    const { gameId } = await oracle.proposedGame(undefined, { transcriptHash: ZeroHash });
    const other = await oracle.game((await oracle.proposedGame()).gameId);
    const liar = await startLiar(oracle.url);
    afterTest(liar.stop);
    const { page, wallet, button, sees } = await open(`${await host(liar.url)}?game=${gameId}`);

    // The page shares its review with the command line, to which approver.test.ts tells every lie.
    // These cover what the page gives that review: the game, its pinned escrow, and its wallet's node.
    const lies = liesOf(chain, other);
    await button(/Connect/).click();
    await sees("Reject this result");
    for (const name of [
      "other winners",
      "another contract's Result",
      "a Result by another game's referee",
      "another buy-in, with amounts to match",
    ]) {
      const [refusal, lie] = lies[name];
      liar.lie = lie;
      await page.reload();
      await sees("Reject this result");
      await sees("Do not approve");
      expect(await page.getByRole("alert").innerText(), name).to.match(refusal);
      expect(await button(/Approve/).count()).to.equal(0);
      expect([wallet.asked, liar.posts], name).to.deep.equal([[], []]);
    }
    await look(page, "refused");

    // A settlement that the chain lacks.
    liar.lie = (game) => liar.posts.length && (game.status = "settled");
    await page.reload();
    await page.getByRole("checkbox", { name: "There is no transcript" }).check();
    await button(/Approve/).click();
    await sees("your own connection to the chain shows it locked");
  });

  it("refuses an earlier Result that is slipped in once the approver has seen the later one", async () => {
    const { gameId, result } = await oracle.proposedGame();
    const earlier = await oracle.game(gameId);
    const { proposal } = await oracle.accept(referee, "Result", { ...result, revision: 2, winners: ["BIRCH"] });
    const liar = await startLiar(oracle.url);
    afterTest(liar.stop);
    const { page, button, sees } = await open(`${await host(liar.url)}?game=${gameId}`);
    await sees(proposal.resultHash);

    liar.lie = (game) => Object.assign(game, earlier);
    await page.getByText(proposal.resultHash).waitFor({ state: "detached" });
    await button(/Connect/).click();
    await sees("Reject this result");
    expect(await button(/Approve/).count()).to.equal(0);
    await sees("The oracle showed revision 2 of the result, and now shows another with revision 1");
  });

  it("draws the votes of a second game, once its rules are added", async () => {
    const seats = [{ name: "ASH" }, { name: "BIRCH" }];
    const ballots = seats.map(({ name }) => ({ stage: "hands", voter: name, target: "BIRCH" }));
    const contents = `
      import { tallyOf } from "./oracle/rules/registry.ts";
      import { VotesCard } from "./oracle/web/components/votes.tsx";
      import { h, render } from "preact";
      import { SHOW_OF_HANDS } from "./test/support/show-of-hands.ts";
      render(h(VotesCard, { seats: ${JSON.stringify(seats)}, tally: tallyOf(${JSON.stringify({ rules: "hands-v1", seats, ballots })}, [SHOW_OF_HANDS]) }), document.body);`;
    const { outputFiles } = await build({ stdin: { contents, resolveDir: ROOT }, bundle: true, write: false });
    const { page, sees } = await open("about:blank", { key: null });
    await page.addScriptTag({ content: outputFiles[0].text });
    await sees("The most hands were 2.");
    await sees("BIRCH had them.");
    expect(await page.locator(".bar li.good").allInnerTexts()).to.deep.equal(["ASH", "BIRCH"]);
  });

  it("replays by the rule sets that were built into it, from a chosen file or from the result's link", async () => {
    const transcript = JSON.stringify({ scores: { ASH: 9, BIRCH: 5, CEDAR: 1 } });
    const match = { rules: "example-match-v1", ballots: [], transcriptHash: sha256(toUtf8Bytes(transcript)) };
    const linked = { ...match, transcriptUri: "https://match.test/transcript.json" };
    const winners = ["ASH", "BIRCH", "CEDAR"];
    const unlinked = await oracle.proposedGame(undefined, { ...match, winners });
    const honest = await oracle.proposedGame(undefined, { ...linked, winners });
    const crooked = await oracle.proposedGame(undefined, { ...linked, winners: ["CEDAR"] });
    const site = await host(oracle.url, "--rule-sets", join(ROOT, "scripts/examples/match-rules.js"));
    const answer = { body: transcript, headers: { "access-control-allow-origin": "*" } };
    const publish = (page) => page.route(linked.transcriptUri, (route) => route.fulfill(answer));
    const { page, button, sees, connect } = await openPage(
      browser,
      `${site}?game=${unlinked.gameId}`,
      chain,
      approver,
      publish,
    );

    await connect();
    await sees("The result has no link to it");
    expect(await button(/^Approve/).isDisabled()).to.be.ok;
    await page
      .locator("input[type=file]")
      .setInputFiles({ name: "t", mimeType: "text/plain", buffer: Buffer.from(transcript) });
    await sees("The best scores are ASH 9, BIRCH 5, CEDAR 1.");
    expect(await button(/^Approve/).isEnabled()).to.be.ok;

    await page.goto(site);
    await button(/^Review \d+ games/).click();
    await page.getByRole("checkbox", { name: `Game ${honest.gameId},` }).waitFor();
    expect(await page.getByRole("checkbox", { name: `Game ${crooked.gameId},` }).count()).to.equal(0);
  });

  it("can give the demo its approval", async () => {
    const demo = inTerminal(["demo", "--keep"]);
    afterTest(() => demo.answer(/./, "\u0003").then(() => demo.done));
    const [url] = await demo.printed(/http:\S+\/approve\/1/);
    const [, rpcUrl, key] = await demo.printed(/add the network (\S+)[^]*throwaway key: (0x\w{64})/);
    const on = { chainId: 31337, url: rpcUrl };
    const { page, button, sees } = await open(url, { key: new Wallet(key), on });
    await button(/Connect/).click();
    await sees("An approval is final");
    await look(page, "demo");
    for (const box of await page.getByRole("checkbox").all()) await box.check();
    await button(/Approve/).click();
    await demo.printed(
      /Your approval came through the page[^]*Settled\. The referee announces transaction 0x[^]*ISLAND_PLAYER_KEY/,
    );
  });
});
