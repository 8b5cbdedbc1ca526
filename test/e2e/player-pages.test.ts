// Set SCREENSHOTS to a folder to keep pictures of the pages.
import { expect } from "chai";
import { id } from "ethers";
import { privateKeyToAccount } from "viem/accounts";
import { requestIn } from "../../referee/src/game/request.ts";
import { startBrowser } from "../support/browser.ts";
import { approver, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { embed } from "../support/embedded.ts";
import { announcementOf, digestOf, resultOf, sign } from "../support/messages.ts";
import { newGameId } from "../support/oracle.ts";
import { look, openPage } from "../support/pages.ts";
import { newAgent } from "../support/relay.ts";
import { newContractWallet } from "../support/wallets.ts";

const { browser, needsBrowser } = await startBrowser();
const chain = await startChain({ network: "base-sepolia" });
const oracle = await embed(chain, { operator: privateKeyToAccount(operator.privateKey), relay: {} });
after(() => Promise.all([browser?.close(), oracle.stop().then(chain.stop)]));

const open = (path, key) => openPage(browser, oracle.url + path, chain, key);
const nonceOf = ({ address }) => chain.provider.getTransactionCount(address);

needsBrowser.describe("the players' pages", () => {
  it("show what a game is and how to join it, as text", async () => {
    const { gameId } = await oracle.openGame([]);
    const title = "<b>Night</b> \u202eowls";
    await oracle.accept(referee, "Announcement", announcementOf(gameId, { title, description: "One.\n\nTwo." }));
    const { page, sees } = await open(`/games/${gameId}`);
    await sees("<b>Night</b> \\u{202e}owls");
    expect(await page.locator("main").innerText()).to.match(/One\.\s+Two\.[^]*1 taken, 5 free/);
    const link = page.getByRole("link", { name: "mailto:" });
    expect(await link.getAttribute("href")).to.equal("mailto:island@example.com?subject=JOIN");
    await look(page, "announcement");
    await oracle.accept(referee, "Cancel", { gameId, reason: "" });
    await sees("The game was cancelled.");
    expect(await link.count()).to.equal(0);
  });

  it("list the games, and show a settled one with its names as text", async () => {
    const hostile = '<img src=x onerror="alert(1)">\u202e';
    const { gameId, seats } = await oracle.openGame(players.slice(0, 4));
    const table = seats.slice(0, 3).with(0, { ...seats[0], name: hostile });
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats: table });
    await oracle.reach(gameId, "locked");
    const result = resultOf(gameId, table);
    await oracle.accept(referee, "Result", result);
    const resultHash = digestOf(chain.domain, "Result", result);
    const winners = [players[0].address];
    await oracle.accept(approver, "Settlement", { gameId, winners, prize: 2_700_000n, fee: 300_000n, resultHash });
    const { transactions } = await oracle.reach(
      gameId,
      (game) => game.status === "settled" && game.payouts.length === 3,
    );
    const match = await oracle.openGame([], { gameId: BigInt(id("match-2041")), buyIn: 2_500_000n });

    const { page, response, sees } = await open("/games");
    expect(response.headers()["content-security-policy"]).to.match(
      /default-src 'none'.*trusted-types.*frame-ancestors/,
    );
    const entries = page.locator("a.entry");
    await sees("Won by");
    expect(await entries.first().innerText()).to.match(
      /open\s+0 deposits\s+Expires in \d+ d \d+ h\s+2\.50 USDC\s+buy-in/,
    );
    expect(await entries.first().getAttribute("href")).to.equal(`./games/${match.gameId}`);
    await look(page, "games");

    await entries.filter({ hasText: "Won by" }).click();
    await sees("The pot has been paid out.");
    const text = await page.locator("main").innerText();
    expect(text).to.match(/Pot\s+3\.00 USDC[^]*refund\s+0x\w+\s+1\.00 USDC/);
    expect(text).to.match(
      /<img src=x onerror="alert\(1\)">\\u\{202e\}\s*prize\s+0x\w+\s+2\.70 USDC[^]*0\.30 USDC[^]*Round 2/,
    );
    expect(text.includes(resultHash) && text.includes(transactions.find(({ kind }) => kind === "settle").hash)).to.be
      .ok;
    expect(await page.locator("main img").count()).to.equal(0);
    const receipt = await page.getByRole("link", { name: "Download the receipt" }).evaluate(({ href }) => href);
    expect(await (await fetch(receipt)).text()).to.include(result.transcriptHash);
    await look(page, "settled");

    await page.goto(`${oracle.url}/games/404`);
    await sees("There is no game 404.");
  });

  it("show names with joiners whole, and keep right-to-left names in their places", async () => {
    const names = ["علی\u200cرضا", "דנה", "🧑\u200d🚀", "AS\u200dH"];
    const { gameId, seats: given } = await oracle.openGame(players.slice(0, 4));
    const seats = given.map((seat, i) => ({ ...seat, name: names[i] }));
    await oracle.accept(
      referee,
      "Announcement",
      announcementOf(gameId, { title: "שלום", description: "רק USDC ולא ETH" }),
    );
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
    await oracle.reach(gameId, "locked");
    const result = resultOf(gameId, seats, { winners: names.slice(0, 3) });
    await oracle.accept(
      approver,
      "Settlement",
      (await oracle.accept(referee, "Result", result)).proposal.typedData.message,
    );
    const { page, sees } = await open(`/games/${gameId}`);
    await sees("The pot has been paid out.");
    await sees("Votes, recounted");
    expect(await page.locator(".summary .rows .name").allInnerTexts()).to.include.members(names.slice(0, 3));
    await sees("AS\\u{200d}H");
    await look(page, "scripts");

    /** Where each of `words` is first drawn inside the element. */
    const leftsOf = (locator, words) =>
      locator.evaluate((element, wanted) => {
        const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
        const nodes = [];
        while (walker.nextNode()) nodes.push(walker.currentNode);
        return wanted.map((word) => {
          const node = nodes.find(({ data }) => data.includes(word));
          const range = new Range();
          range.setStart(node, node.data.indexOf(word));
          range.setEnd(node, node.data.indexOf(word) + word.length);
          return range.getBoundingClientRect().left;
        });
      }, words);
    expect(await leftsOf(page.locator("main"), ["שלום"])).to.deep.equal(await leftsOf(page.locator("h1"), ["Game"]));
    // A referee's own sentence still reads from the right.
    const [usdc, eth] = await leftsOf(page.locator(".lines"), ["USDC", "ETH"]);
    expect(usdc).to.be.above(eth);
    await page.setViewportSize({ width: 1120, height: 720 });
    const [first, second] = await leftsOf(page.locator(".notice", { hasText: "other winners" }).locator("div"), [
      names[0],
      names[1],
    ]);
    expect(first).to.be.below(second);
    await page.goto(`${oracle.url}/games?status=settled`);
    const lefts = await leftsOf(page.locator("a.entry", { hasText: "שלום" }), ["Won by", ...names.slice(0, 3)]);
    expect(lefts).to.deep.equal(lefts.toSorted((a, b) => a - b));
  });

  it("show older games on request", async () => {
    const [older, newer] = [await oracle.openGame([]), await oracle.openGame([])];
    const { page, button } = await open("/");
    await page.route(/limit=20/, (route) =>
      route.continue({ url: route.request().url().replace("limit=20", "limit=1") }),
    );
    await page.reload();
    await button("Show older games").first().click();
    const titles = page.locator(".entries").first().locator("b");
    await titles.nth(1).waitFor();
    expect(await titles.allInnerTexts()).to.deep.equal([`Game ${newer.gameId}`, `Game ${older.gameId}`]);
  });

  it("follow a game live, and say so where the ballots name another winner", async () => {
    const { gameId, seats } = await oracle.lockedGame();
    const { page, sees } = await open(`/games/${gameId}`);
    await sees("the game is being played");
    await oracle.accept(referee, "Result", resultOf(gameId, seats, { winners: ["BIRCH"] }));
    await sees("The ballots name other winners");
    expect(await page.locator(".summary").innerText()).to.match(/Proposed payout\s+BIRCH\s+0x\w+\s+2\.70 USDC/i);
  });

  it("take a deposit of exactly the buy-in from a browser wallet, and give it back", async () => {
    const { gameId } = await oracle.openGame(players.slice(0, 2));
    const before = await chain.balanceOf(players[5]);
    const { page, wallet, button, sees, seesAtRest } = await open(`/games/${gameId}`, players[5]);
    wallet.chainId = 1;
    await button("Connect Test Wallet").click();
    await button("Switch to Base Sepolia").click();
    await sees("Your wallet's own node confirms the contract's bytecode");
    await look(page, "open");

    await button("Deposit 1.00 USDC").click();
    await seesAtRest("You have deposited 1.00 USDC");
    expect(await chain.escrow.stakeOf(gameId, players[5].address)).to.equal(1n);
    expect(await chain.usdc.allowance(players[5].address, chain.address)).to.equal(0n);
    await sees("Deposits (3)");

    await button("Take back 1.00 USDC").click();
    await sees("You were refunded 1.00 USDC, paid in this transaction.");
    expect(await chain.balanceOf(players[5])).to.equal(before);
  });

  it("take a deposit from a wallet with no ETH, and sign its Join proof", async () => {
    const { gameId } = await oracle.openGame([]);
    const agent = await newAgent(chain);
    const { page, wallet, button, sees, seesAtRest } = await open(`/games/${gameId}`, agent);
    await button("Connect Test Wallet").click();
    wallet.declines = true;
    await button("Deposit 1.00 USDC with no ETH").click();
    await sees("You declined in your wallet");
    wallet.declines = false;
    await button("Deposit 1.00 USDC with no ETH").click();
    await seesAtRest("You have deposited 1.00 USDC");
    expect([await chain.escrow.stakeOf(gameId, agent.address), await nonceOf(agent)]).to.deep.equal([1n, 0]);

    // This game is not joined by mail, so the handle keeps its case.
    await page.getByLabel("Your handle").fill("Ash ");
    await button("Sign the join proof").click();
    await sees(await sign(agent, chain.domain, "Join", { gameId, handle: "Ash" }));
    await sees("Deposits (1)");
    await look(page, "deposited");
  });

  it("write the whole mail that the referee takes, for a wallet that has paid already", async () => {
    const { gameId } = await oracle.openGame([players[0]]);
    await oracle.accept(referee, "Announcement", announcementOf(gameId));
    const { page, button, sees, connect } = await open(`/games/${gameId}`, players[0]);
    await connect();
    await page.getByLabel("the email address that you will write from").fill(" You@players.test ");
    await button("Sign the join proof").click();
    await button("Copy the message").click();
    await sees("Copied.");

    const wallet = players[0].address;
    const proof = await sign(players[0], chain.domain, "Join", { gameId, handle: "you@players.test" });
    const lines = ["JOIN", `WALLET: ${wallet}`, `GAME: ${gameId}`, `PROOF: ${proof}`];
    expect(await page.evaluate(() => navigator.clipboard.readText())).to.equal(lines.join("\n"));
    expect(await page.locator(".message").innerText()).to.equal(lines.join("\n"));
    const href = await page.getByRole("link", { name: "Open it in your mail app" }).getAttribute("href");
    const mail = decodeURIComponent(href);
    expect(mail).to.equal(`mailto:island@example.com?subject=JOIN&body=${lines.join("\r\n")}`);
    expect(requestIn(mail.split("body=")[1]).lines).to.include({ wallet, game: String(gameId), proof });
    await look(page, "proof");
  });

  it("say how to pay beside the escrow's address, and send a reader with no browser to the guide", async () => {
    const { page, response } = await open("/games/404");
    expect(await page.locator("footer").innerText()).to.match(
      new RegExp(`${chain.address}\\s+Never send USDC to this address: a plain transfer buys no seat, and may be lost`),
    );
    const link = page.getByRole("link", { name: "choose a game" });
    expect(await link.evaluate(({ href }) => href)).to.equal(`${oracle.url}/`);
    expect(await response.text()).to.include('<a href="../llms.txt">');
  });

  it("tell a smart wallet of a freeze, a pause and its missing deployment, and then take its wrapped signature", async () => {
    const { gameId } = await oracle.openGame([]);
    const wallet = await newContractWallet(chain, { deployed: false });
    const issuer = (...call) => chain.send(chain.admin, chain.usdc, ...call);
    const { button, sees } = await open(`/games/${gameId}`, wallet);
    await issuer("blacklist", wallet.address);
    await button("Connect Test Wallet").click();
    await sees(`because the wallet ${wallet.address} is frozen.`);
    await issuer("unBlacklist", wallet.address);
    await issuer("pause");
    await button("Check again").click();
    await sees("because the token is paused.").finally(() => issuer("unpause"));
    await button("Check again").click();

    await button("Deposit 1.00 USDC with no ETH").click();
    await sees(/is not deployed yet.*transaction of your own/);
    await wallet.deploy();
    await button("Deposit 1.00 USDC with no ETH").click();
    await sees("You have deposited 1.00 USDC");
    expect(await chain.escrow.stakeOf(gameId, wallet.address)).to.equal(1n);
  });

  it("offer no deposit where the chain shows another referee or a higher buy-in", async () => {
    const judgedByStranger = newGameId();
    const { gameId } = await oracle.openGame([], { buyIn: 50n * USDC });
    await chain.send(operator, chain.escrow, "open", judgedByStranger, USDC, stranger.address);
    const honest = await oracle.game(gameId);
    const nonce = await nonceOf(players[4]);

    const { page, button, sees, connect } = await open("/", players[4]);
    await connect();
    await sees("Your account");
    await page.route("**/v1/games/*", (route) => route.fulfill({ json: { ...honest, buyIn: String(USDC) } }));
    for (const [shown, refusal] of [
      [gameId, "The buy-in is 50.00 USDC, more than your maximum of 1.00 USDC."],
      [judgedByStranger, `is ${stranger.address}, which is not among those that you trust`],
    ]) {
      await page.goto(`${oracle.url}/games/${shown}`);
      await sees(refusal);
      expect(await button(/^Deposit/).count()).to.equal(0);
    }
    expect(await nonceOf(players[4])).to.equal(nonce);
  });
});
