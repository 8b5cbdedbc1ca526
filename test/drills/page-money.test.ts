// What a player's page says about money, through every turn that a game can take.
import { expect } from "chai";
import { ZeroHash } from "ethers";
import { startBrowser } from "../support/browser.ts";
import { approver, keyOf, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { embedWithKey } from "../support/embedded.ts";
import { afterTest } from "../support/lifetime.ts";
import { announcementOf, BOT, digestOf, resultOf, seatsOf, sign } from "../support/messages.ts";
import { look, openPage } from "../support/pages.ts";
import { newAgent } from "../support/relay.ts";

const { browser, needsBrowser } = await startBrowser();
const chain = await startChain({ network: "base-sepolia" });
const oracle = await embedWithKey(chain, { relay: {} });
after(() => Promise.all([browser?.close(), oracle.stop().then(chain.stop)]));

const issuer = (...call) => chain.send(chain.admin, chain.usdc, ...call);

async function visit(path, key, prepare) {
  const visitor = await openPage(browser, oracle.url + path, chain, key, prepare);
  if (key) await visitor.connect();
  return visitor;
}

/** Until the function that it returns is called, the oracle can send nothing. */
async function starveOperator() {
  const feed = () => chain.giveEth(operator);
  await chain.giveEth(operator, 0n);
  afterTest(feed);
  return feed;
}

needsBrowser.describe("a game's page", () => {
  it("opens with the wallet's standing, from a deposit to a prize, and follows a change of account", async () => {
    const { gameId, seats } = await oracle.openGame(players.slice(0, 3), { buyIn: 5n * USDC });
    await oracle.accept(referee, "Announcement", announcementOf(gameId, { seatsTaken: 3, seatsFree: 3 }));
    const { page, wallet, sees, text, mainButtons } = await visit(`/games/${gameId}`, players[0]);
    await sees("You have deposited 5.00 USDC, and have no seat yet.");
    await wallet.switchTo(players[4]);
    await sees("You have no deposit in this game.");
    await sees("Deposit 5.00 USDC");
    expect(await text()).to.not.include("You have deposited");
    expect(await mainButtons()).to.deep.equal(["Deposit 5.00 USDC"]);
    await wallet.switchTo(players[0]);

    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
    await sees("You have a seat.");
    expect(await mainButtons()).to.deep.equal([]);
    await oracle.reach(gameId, "locked");
    const result = resultOf(gameId, seats);
    await oracle.accept(referee, "Result", result);
    await sees("named by the referee");
    const resultHash = digestOf(chain.domain, "Result", result);
    const winners = [players[0].address];
    await oracle.accept(approver, "Settlement", { gameId, winners, prize: 13_500_000n, fee: 1_500_000n, resultHash });

    await sees("You won 13.50 USDC, paid in this transaction.");
    const [{ transactionHash }] = await chain.escrow.queryFilter(chain.escrow.filters.Settled(gameId));
    expect(await text()).to.match(
      new RegExp(`^Game ${gameId}\\s+settled\\s+The Island\\s+Your money\\s+You won.*\\s+${transactionHash}`, "i"),
    );
    await look(page, "won");
    await wallet.switchTo(players[1]);
    await sees("You did not win, and your 5.00 USDC went into the pot.");
  });

  it("believes the wallet's node about a prize, and says so where that node cannot confirm one", async () => {
    const { gameId, game } = await oracle.settledGame();
    const forged = { ...game, payouts: game.payouts.map((payout) => ({ ...payout, wallet: players[1].address })) };
    const { wallet, sees } = await visit(`/games/${gameId}`, players[1], (page) =>
      page.route(`**/v1/games/${gameId}`, (route) => route.fulfill({ json: forged })),
    );
    await sees("You did not win");
    wallet.node = async (method) => (method === "eth_getTransactionReceipt" ? null : undefined);
    await sees("This is the oracle's word. Your wallet's node does not have that transaction.");
  });

  it("does not call a credited prize paid, and drops the claim once the oracle has sent it", async () => {
    const { gameId, settlement } = await oracle.proposedGame();
    await issuer("blacklist", players[0].address);
    await oracle.accept(approver, "Settlement", settlement);
    await oracle.reach(gameId, "settled");
    const { page, sees, losesSightOf, text, mainButtons } = await visit(`/games/${gameId}`, players[0]);
    await sees("You won 2.70 USDC, and it is waiting for you to claim.");
    await sees(`because the wallet ${players[0].address} is frozen`);
    expect(await mainButtons()).to.deep.equal([]);
    expect(await text())
      .to.include("USDC refused a payment")
      .and.not.include("has been paid");

    await starveOperator();
    await issuer("unBlacklist", players[0].address);
    await sees("Claim 2.70 USDC");
    expect(await mainButtons()).to.deep.equal(["Claim 2.70 USDC"]);
    await look(page, "credit");
    await chain.send(players[5], chain.escrow, "claim", players[0].address);
    await sees("You won 2.70 USDC. USDC refused it at first, and it has since been paid.");
    await losesSightOf("Claim 2.70 USDC");
    await sees("The pot has been paid out.");
  });

  it("lets a wallet claim a refund that USDC had refused", async () => {
    const { gameId } = await oracle.openGame([players[3]]);
    const before = await chain.balanceOf(players[3]);
    await issuer("blacklist", players[3].address);
    await oracle.accept(referee, "Cancel", { gameId, reason: "" });
    await oracle.reach(gameId, ({ payouts }) => payouts.length > 0);
    await starveOperator();
    await issuer("unBlacklist", players[3].address);

    const { button, sees, text } = await visit(`/games/${gameId}`, players[3]);
    await sees("Your refund is 1.00 USDC, and it is waiting for you to claim.");
    expect(await text()).to.match(/Refunded\s+0\.00 USDC\s+Still to refund\s+1\.00 USDC/);
    await button("Claim 1.00 USDC").click();
    await sees("You were refunded 1.00 USDC.");
    expect(await chain.balanceOf(players[3])).to.equal(before + USDC);
  });

  it("takes back its word of a deposit after a release, and adds up a cancelled game's refunds", async () => {
    const { gameId, depositTransactions } = await oracle.openGame(players.slice(0, 3), { buyIn: 2_500_000n });
    const { page, sees, text } = await visit(`/games/${gameId}`, players[0]);
    await sees("You have deposited 2.50 USDC");
    await oracle.accept(referee, "Release", {
      gameId,
      wallet: players[0].address,
      depositTransaction: depositTransactions[0],
    });
    await sees("You were refunded 2.50 USDC, paid in this transaction.");
    await sees("The referee released your deposit, so you have no seat.");
    await look(page, "released");
    await chain.deposit(players[0], gameId);
    await sees("You have deposited 2.50 USDC");

    await oracle.accept(referee, "Cancel", { gameId, reason: "Too few came.\nSorry." });
    await sees("10.00 USDC");
    await sees("You were refunded 2.50 USDC");
    expect(await text()).to.match(
      /Called off by the referee\s+Too few came\.\n+Sorry\.\s+Refunded\s+10\.00 USDC\s+Buy-in/,
    );
    expect((await text()).match(/refund\s+0x\w+\s+2\.50 USDC/g)).to.have.length(4);
    expect(await text()).to.not.match(/deposited|released/i);
    await look(page, "cancelled");
  });

  it("shows no payout, fee or winner of a game that was rejected and then called off", async () => {
    const { gameId, resultHash } = await oracle.proposedGame();
    await oracle.accept(approver, "Rejection", { gameId, resultHash, reason: "Wrong winner." });
    await oracle.accept(approver, "Void", { gameId, resultHash: ZeroHash });
    await oracle.reach(gameId, ({ payouts }) => payouts.length === 3);
    for (const path of ["games", "approve"]) {
      const { sees, text } = await visit(`/${path}/${gameId}`);
      await sees("Called off by the approver");
      expect(await text()).to.match(/Wrong winner\.\s+Refunded\s+3\.00 USDC/);
      expect((await text()).replace("Wrong winner", "")).to.not.match(/2\.70|0\.30|\bwinner|wins|payout|\bpot\b/i);
    }
  });

  it("calls the players' money a share where a house bot has won", async () => {
    const { gameId, seats: staked } = await oracle.openGame(players.slice(0, 2));
    const seats = [BOT, ...staked];
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
    await oracle.reach(gameId, "locked");
    const { proposal } = await oracle.accept(referee, "Result", resultOf(gameId, seats));
    await oracle.accept(approver, "Settlement", proposal.typedData.message);
    const { page, sees, text } = await visit(`/games/${gameId}`, players[0]);
    await sees("Only house bots won, so your share of the pot is 0.90 USDC, paid in this transaction.");
    await sees("So the players share 90% of the pot equally.");
    expect(await text()).to.not.match(/prize|You won/i);
    await page.goto(`${oracle.url}/games`);
    await sees("Only house bots won, so the players shared the pot");
  });

  it("tells a 33rd depositor of the limit, and later that they were left out and refunded", async () => {
    const { gameId } = await oracle.openGame([]);
    const crowd = Array.from({ length: 32 }, (_, i) => keyOf(`crowd ${i}`));
    await chain.fund(...crowd);
    await Promise.all(crowd.map((wallet) => chain.deposit(wallet, gameId)));
    const { button, sees } = await visit(`/games/${gameId}`, players[2]);
    await sees("A game seats at most 32 paying players, and 32 have deposited.");
    await button("Deposit 1.00 USDC").click();
    await sees("You have deposited");
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats: seatsOf(crowd) });
    await sees("You were left out, since a game seats at most 32. Your refund is 1.00 USDC, paid in this transaction.");
  });

  it("offers no deposit while the table is being locked, and names a lock that comes between two prompts", async () => {
    const { gameId, seats } = await oracle.openGame(players.slice(0, 2));
    const late = await newAgent(chain);
    await chain.giveEth(late);
    const { wallet, button, sees, mainButtons } = await visit(`/games/${gameId}`, late);
    await button("Deposit 1.00 USDC").waitFor();

    const feed = await starveOperator();
    const approved = Promise.withResolvers();
    wallet.onPrompt = () => approved.promise;
    await button("Deposit 1.00 USDC").click();
    await sees("Waiting for your wallet…");
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
    await sees("The game is locking, so it takes no deposit.");
    expect(await mainButtons()).to.deep.equal([]);

    await feed();
    await chain.send(operator, chain.escrow, "lock", gameId, [players[0].address, players[1].address]).catch(() => {});
    await oracle.reach(gameId, "locked");
    approved.resolve();
    await sees(/is locked now, .* No USDC has moved\./);
    expect(await chain.balanceOf(late)).to.equal(USDC);
  });

  it("keeps the join proof and the handle through a stranger's refund and a reload, and gets a wallet with no ETH out", async () => {
    const { gameId } = await oracle.openGame([players[1]]);
    await oracle.accept(referee, "Announcement", announcementOf(gameId));
    const agent = await newAgent(chain);
    const { page, wallet, button, sees, mainButtons } = await visit(`/games/${gameId}`, agent);
    await sees("Deposit 1.00 USDC with no ETH");
    expect(await mainButtons()).to.deep.equal(["Deposit 1.00 USDC with no ETH"]);
    await button("Deposit 1.00 USDC with no ETH").click();

    const handle = page.getByLabel("Your handle");
    await handle.pressSequentially("ash@exa");
    await sees("Deposits (2)");
    await chain.send(players[1], chain.escrow, "refund", gameId);
    await sees("Deposits (1)");
    wallet.node = () => Promise.reject({ code: -32005, message: "Too many requests" });
    await sees("Could not check");
    wallet.node = async () => undefined;
    await page.keyboard.type("mple.com");
    await page.keyboard.press("Enter");
    const proof = await sign(agent, chain.domain, "Join", { gameId, handle: "ash@example.com" });
    await sees(proof);

    await page.reload();
    await button("Copy the message").click();
    await sees("Copied.");
    expect(await page.evaluate(() => navigator.clipboard.readText())).to.include(proof);
    expect(await handle.inputValue()).to.equal("ash@example.com");

    await sees("Once you take a deposit back, the relay pays for no other");
    await button("Take back 1.00 USDC with no ETH").click();
    await sees("The relay takes a deposit back 10 minutes after it brought it.");
    await chain.skip(600);
    await button("Take back 1.00 USDC with no ETH").click();
    await sees("You were refunded 1.00 USDC");
    // The token takes one signed deposit of a wallet in each game.
    await sees("This wallet needs a little ETH");
    expect(await mainButtons()).to.deep.equal([]);
    await chain.giveEth(agent);
    // A wallet keeps its answers until the next block.
    await chain.rpc("evm_mine");
    await button("Deposit 1.00 USDC").waitFor();
    expect(await page.getByText(/with no ETH/).count()).to.equal(0);
  });

  it("outlives a 502 at load, and an oracle that stops, with the way out still open", async () => {
    const { gameId } = await oracle.openGame([players[4], players[5]]);
    const own = await embedWithKey(chain, { operator: undefined });
    afterTest(own.stop);
    const badGateway = (route) =>
      route.fulfill({ status: 502, contentType: "text/html", body: "<h1>Bad Gateway</h1>" });
    const { page, wallet, button, sees, losesSightOf, connect } = await openPage(
      browser,
      `${own.url}/games/${gameId}`,
      chain,
      players[4],
      (fresh) => fresh.route("**/v1/**", badGateway),
    );
    await sees("The oracle is not answering");
    await connect();
    await button("Take back 1.00 USDC").click();
    await sees("A deposit has to wait for the oracle.");
    await losesSightOf("Working…");
    await look(page, "down");
    await page.unroute("**/v1/**");
    await losesSightOf("The oracle is not answering");
    await sees("You were refunded 1.00 USDC");

    await own.stop();
    await sees("What it shows may be out of date.");
    await wallet.switchTo(players[5]);
    await button("Take back 1.00 USDC").click();
    await sees("You were refunded 1.00 USDC, paid in this transaction.");
    expect(await chain.escrow.stakeOf(gameId, players[5].address)).to.equal(0n);
  });
});

needsBrowser.describe("the front page", () => {
  it("lists the games that can be joined as they come, and my own, and finds a game or a wallet", async () => {
    const me = keyOf("front page");
    await chain.fund(me);
    const won = await oracle.settledGame([me, players[1]]);
    const { page, button, sees, losesSightOf } = await visit("/", me);
    await sees("Received 1.80 USDC.");

    const { gameId } = await oracle.openGame([me], { buyIn: 2_500_000n });
    const deadline = Math.floor(Date.now() / 1000) + 1_800;
    await oracle.accept(referee, "Announcement", announcementOf(gameId, { title: "Night owls", deadline }));
    const entry = page.locator("section", { hasText: "Open to join" }).locator(".entry", { hasText: "Night owls" });
    expect(await entry.innerText()).to.match(
      /5 of 6 seats free\s+In \d+ min \d+ s: Joining closes\.\s+2\.50 USDC\s+buy-in/,
    );
    await sees("Deposited, with no seat yet.");
    await look(page, "front");
    const full = { revision: 2, title: "Night owls", seatsTaken: 6, seatsFree: 0 };
    await oracle.accept(referee, "Announcement", announcementOf(gameId, full));
    await entry.waitFor({ state: "detached" });

    const find = async (typed) => {
      await page.getByLabel("Find a game").fill(typed);
      await button("Find").click();
    };
    await find(" ");
    await sees("Type a game's id, name or title");
    await find(` ${stranger.address.toLowerCase()} `);
    await sees("This wallet has deposited in no game here.");
    await find(me.address);
    await sees("Received 1.80 USDC.");
    await look(page, "wallet");
    await find(`#${won.gameId}`);
    await sees("You won 1.80 USDC");
    await button("Disconnect").click();
    await losesSightOf("You won");
    await page.reload();
    await button("Connect Test Wallet").waitFor();
  });

  it("and every other page can be reached with a slash at its end, and no answer of the API is kept", async () => {
    const { gameId } = await oracle.openGame([]);
    for (const path of ["/games", `/games/${gameId}`, "/approve", `/approve/${gameId}`]) {
      const answer = await fetch(`${oracle.url}${path}/?from=mail`);
      expect([answer.status, answer.url]).to.deep.equal([200, `${oracle.url}${path}?from=mail`]);
      expect(answer.headers.get("cache-control")).to.equal("no-cache");
    }
    for (const path of [
      "/v1/games",
      `/v1/games/${gameId}`,
      `/v1/games/${gameId}/receipt`,
      "/v1/games/404",
      "/status.json",
    ])
      expect((await fetch(oracle.url + path)).headers.get("cache-control"), path).to.equal("no-store");
  });
});
