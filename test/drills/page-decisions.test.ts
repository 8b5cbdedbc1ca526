// What an approver's pages say and do, with a wallet and a node that misbehave.
import { expect } from "chai";
import { id, sha256 } from "ethers";
import { wrapped } from "../support/browser-wallet.ts";
import { startBrowser } from "../support/browser.ts";
import { approver, players, referee, startChain, stranger } from "../support/chain.ts";
import { embedWithKey } from "../support/embedded.ts";
import { announcementOf, BOT, resultOf } from "../support/messages.ts";
import { look, openPage, pressTwice } from "../support/pages.ts";
import { until } from "../support/wait.ts";

const { browser, needsBrowser } = await startBrowser();
const chain = await startChain({ network: "base-sepolia" });
const oracle = await embedWithKey(chain);
after(() => Promise.all([browser?.close(), oracle.stop().then(chain.stop)]));

const open = (path) => openPage(browser, oracle.url + path, chain, approver);

async function visit(path) {
  const visitor = await open(path);
  await visitor.connect();
  return visitor;
}

const topOf = async (locator) => (await locator.first().boundingBox()).y;

needsBrowser.describe("the approver's queue", () => {
  it("follows every game whose pot is at stake, and approves the clean ones together", async () => {
    const { page, wallet, button, sees, losesSightOf, text, connect } = await open("/approve");
    await sees("All clear");
    const locked = await oracle.lockedGame();
    await sees("Being played (1)");
    await losesSightOf("All clear");

    const rejected = await oracle.proposedGame();
    await oracle.accept(approver, "Rejection", { ...rejected, reason: "Ballots are missing.\nSend them." });
    const doubtful = await oracle.proposedGame(undefined, { winners: ["BIRCH"] });
    const [first, second, third] = [
      await oracle.proposedGame(),
      await oracle.proposedGame(),
      await oracle.proposedGame(),
    ];
    await sees("Waiting for you (4)");
    expect(await text()).to.match(
      /The ballots name other winners\s+The referee names BIRCH\s+Has waited \d+ s\s+Expires in [67] d/,
    );
    expect(await text()).to.match(/Rejected: Ballots are missing\. Send them\./);

    await connect();
    await look(page, "queue");
    await button("Review 3 games that have no warning").click();
    for (const { gameId } of [first, second, third])
      await page.getByRole("checkbox", { name: `Game ${gameId},` }).check();
    await sees(first.resultHash);
    await look(page, "together");
    // A result that changes under the tick is not the one that was read.
    await oracle.accept(referee, "Result", { ...third.result, revision: 2 });
    await button("Approve 2 games: 6.00 USDC").click();
    await sees("Waiting for you (2)");
    expect(wallet.asked.map(({ message }) => message.resultHash).sort()).to.deep.equal(
      [first.resultHash, second.resultHash].sort(),
    );
    await Promise.all([first, second].map(({ gameId }) => oracle.reach(gameId, "settled")));

    // Back must not show a settled game as waiting.
    await page.locator(".entry", { hasText: `Game ${doubtful.gameId}` }).click();
    await page.getByRole("checkbox", { name: "The ballots name other winners" }).check();
    await button(/^Approve/).click();
    await sees("The pot has been paid out.");
    await page.goBack();
    await sees("Waiting for you (1)");
    expect(await text())
      .to.include(`Game ${locked.gameId}`)
      .and.not.include(`Game ${doubtful.gameId}`);
  });

  it("says what a batch did, also where a prompt is declined, and gives each game its title", async () => {
    const [first, second] = [await oracle.proposedGame(), await oracle.proposedGame()];
    await oracle.accept(referee, "Announcement", announcementOf(first.gameId, { title: "Friday's table" }));
    const { page, wallet, button, sees } = await visit("/approve");
    await button("Review 2 games that have no warning").click();
    const card = ({ gameId }) => page.locator(".review", { hasText: new RegExp(`^Game ${gameId}\\b`) });
    for (const game of [first, second]) await card(game).getByRole("checkbox").check();
    expect(await card(first).innerText())
      .to.include("Friday's table")
      .and.include("Players cast 3 of 5 ballots due.");

    wallet.onPrompt = async () => (wallet.declines = wallet.asked.length === 2);
    await button("Approve 2 games: 6.00 USDC").click();
    await sees("You have approved 1 of these 2 games.");
    await sees("Your wallet's own node confirms how it ended.");
    await sees("This approval did not go through");
    const [paid, declined] = wallet.asked.map(({ message }) => card(message));
    expect(await paid.innerText()).to.match(/You approved it\.\s+The pot has been paid out/);
    expect(await declined.innerText()).to.include("You declined in your wallet");
    await look(page, "batch-report");

    await button("Approve 1 game: 3.00 USDC").click();
    await sees("You have approved 2 of these 2 games.");
    await declined.getByText("The pot has been paid out.").waitFor();
  });

  it("does not offer a game as clean whose rejection or void never reached the oracle", async () => {
    const [rejected, voided] = [await oracle.proposedGame(), await oracle.proposedGame()];
    const { page, button, sees, text } = await visit(`/approve/${rejected.gameId}`);
    const refuse = (route) => route.fulfill({ status: 403, body: "Blocked by a proxy" });
    await page.route(/\/(rejection|approval)$/, refuse);
    await page.getByText("Reject this result").click();
    await page.getByLabel(/Reason/).fill("Count again. ".repeat(70));
    await button("Sign the rejection").click();
    await button("Close").waitFor();
    await sees("You signed a rejection of this result. The oracle does not show that");
    expect(await text()).to.not.match(/has been rejected|all agree/);
    expect(await button(/^Approve/).isDisabled()).to.equal(true);
    await look(page, "not-received");

    await page.goto(`${oracle.url}/approve/${voided.gameId}`);
    await page.getByText("Call this game off").click();
    await page.getByRole("checkbox", { name: "Nobody will win" }).check();
    await button("Void the game").click();
    await sees("You signed a void of this game.");

    await page.goto(`${oracle.url}/approve`);
    const entry = ({ gameId }) => page.locator(`.entry[href$="/${gameId}"]`);
    for (const game of [rejected, voided]) await entry(game).getByText("has not reached the oracle").waitFor();
    expect(await page.getByText("Review together").count()).to.equal(0);

    // The reason was kept. Once it is through, its 900 letters take two lines of the queue.
    await page.unrouteAll();
    await entry(rejected).click();
    await button("Sign the rejection").click();
    await sees("Why the approver rejected the result");
    expect(await text()).to.not.include("has not reached");
    await page.goto(`${oracle.url}/approve`);
    expect((await entry(rejected).getByText("Rejected: Count again.").boundingBox()).height).to.be.below(50);
    await look(page, "long-reason");
  });
});

needsBrowser.describe("an approver's page of one game", () => {
  it("puts warnings first and in words, with no green beside them or beside a rejection", async () => {
    const { gameId, result, resultHash } = await oracle.proposedGame();
    const { page, wallet, button, sees, text } = await visit(`/approve/${gameId}`);
    await sees("all agree");

    await page.getByText("Reject this result").click();
    const reason = page.getByLabel(/Reason/);
    await reason.fill(" \n\u00a0\u200b");
    await button("Sign the rejection").click();
    await sees("Give a reason");
    expect(wallet.asked).to.deep.equal([]);

    await reason.fill("ASH had left.\nCount again.");
    await wallet.switchTo(stranger);
    await sees("Wrong account");
    await wallet.switchTo(approver);
    await button("Sign the rejection").click();
    await sees("Why the approver rejected the result");
    await sees("This result has been rejected");
    expect(await text()).to.match(/ASH had left\.\n+Count again\./);
    expect(await page.locator(".notice.good").count()).to.equal(0);
    expect(await button(/^Approve/).isDisabled()).to.equal(true);

    const changes = { revision: 2, winners: ["BIRCH"], ballots: result.ballots.slice(1), transcriptHash: id("other") };
    await oracle.accept(referee, "Result", { ...result, ...changes });
    await sees("It named ASH as the winner, and now names BIRCH.");
    await sees("That answers none of the above.");
    expect(await text()).to.match(/Ballots removed: ASH for CEDAR in stage 1\.\s+The transcript is another/);
    expect(await text()).to.match(/Why revision 1 was rejected\s+ASH had left\./);
    expect(await text()).to.not.match(new RegExp(`ballots_disagree|all agree|${resultHash}`));
    const warning = await topOf(page.getByText("The ballots name other winners"));
    expect(warning).to.be.below(await topOf(page.getByText("Proposed payout")));
    await look(page, "revised");
  });

  it("sends no approval of a result that is rejected under the prompt, and does not forget a rejection", async () => {
    const { gameId, resultHash } = await oracle.proposedGame();
    const before = await oracle.game(gameId);
    const { page, wallet, button, sees } = await visit(`/approve/${gameId}`);
    wallet.onPrompt = () => oracle.accept(approver, "Rejection", { gameId, resultHash, reason: "From another tab." });
    await button(/^Approve/).click();
    await sees("has been rejected since you reviewed it. No approval was sent.");
    expect((await oracle.game(gameId)).status).to.equal("rejected");

    await sees("From another tab.");
    await page.route(`**/v1/games/${gameId}`, (route) => route.fulfill({ json: before }));
    await oracle.accept(approver, "Rejection", { gameId, resultHash, reason: "Some news." });
    await sees("awaiting approval");
    await sees("This result has been rejected");
    expect(await button(/^Approve/).isDisabled()).to.equal(true);
  });

  it("holds a transcript to the hash that the referee signed, also after a revision", async () => {
    const transcript = Buffer.from("ASH wins.\n");
    const { gameId, result } = await oracle.proposedGame(undefined, {
      rules: "go",
      transcriptHash: sha256(transcript),
    });
    const { page, sees } = await open(`/approve/${gameId}`);
    const choose = (buffer) =>
      page.getByLabel("The file").setInputFiles({ name: "t.txt", mimeType: "text/plain", buffer });
    await choose(Buffer.from("ASH wins.\r\n"));
    await sees("This is not the transcript that the referee signed");
    await choose(transcript);
    await sees("This is the transcript that the referee signed");
    await oracle.accept(referee, "Result", { ...result, revision: 2, transcriptHash: id("other") });
    await sees("The transcript is another");
    expect(await page.getByText("This is the transcript").count()).to.equal(0);
  });

  it("approves nothing beside a transcript that fails its check, even one chosen under the prompt", async () => {
    const transcript = Buffer.from("ASH wins.\n");
    const { gameId } = await oracle.proposedGame(undefined, { transcriptHash: sha256(transcript) });
    const { page, wallet, button, sees, text } = await visit(`/approve/${gameId}`);
    const choose = (buffer) =>
      page.getByLabel("The file").setInputFiles({ name: "t.txt", mimeType: "text/plain", buffer });
    wallet.onPrompt = () => choose(Buffer.from("BIRCH wins.\n")).then(() => sees("This is not the transcript"));
    await button(/^Approve/).click();
    await sees("is not the one that the referee signed. No approval was sent.");
    expect(await text()).to.not.include("all agree");
    expect([await button(/^Approve/).count(), (await oracle.game(gameId)).status]).to.deep.equal([
      0,
      "awaiting_approval",
    ]);
    await look(page, "wrong-transcript");

    wallet.onPrompt = async () => {};
    await choose(transcript);
    await button(/^Approve/).click();
    await oracle.reach(gameId, "settled");
  });

  it("keeps the signature where a button is tapped again while the wallet is asking", async () => {
    const { gameId } = await oracle.proposedGame();
    const visitor = await visit(`/approve/${gameId}`);
    const { wallet, sees, page } = visitor;
    await page.getByText("Reject this result").click();
    await page.getByLabel(/Reason/).fill("Count again.");
    await pressTwice(visitor, "Sign the rejection");
    await page.getByRole("checkbox", { name: "This result has been rejected" }).check();
    await page.getByText("Working…").waitFor({ state: "hidden" });
    await pressTwice(visitor, /^Approve/);
    await sees("The pot has been paid out.");
    expect(wallet.asked).to.have.length(2);
  });

  it("shows a named game's title, its players' silence, and every voter's whole name at twelve seats", async () => {
    const names = ["Christopher", "Christophe", "Christiane", "Christiana", "Alexandria", "Alexandrina"];
    const gameId = BigInt(id("friday"));
    const { seats: staked } = await oracle.openGame(players.slice(0, 6), { gameId });
    const seats = [
      ...staked.map((seat, i) => ({ ...seat, name: names[i] })),
      ...names.map((name) => ({ ...BOT, name: `${name}'s bot` })),
    ];
    await oracle.accept(referee, "Announcement", announcementOf(gameId, { title: "Friday's table" }));
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
    await oracle.reach(gameId, "locked");
    await oracle.accept(referee, "Result", resultOf(gameId, seats));
    const { page, sees } = await visit(`/approve/${gameId}`);
    await sees("Friday's table");
    await sees("In the finale, players cast 0 of 6 ballots due.");
    await sees("Players cast 24 of 36 ballots due.");
    await page.getByRole("checkbox", { name: "Players were silent" }).waitFor();
    expect((await page.locator("h1").innerText()).length).to.be.below(20);
    const areCut = await page
      .locator(".bar li, .bar > .name")
      .evaluateAll((all) => all.map((one) => one.scrollWidth > one.clientWidth));
    expect(areCut).to.have.length.above(42).and.not.include(true);
    await look(page, "twelve-seats");
  });

  it("says that it could not check where the wallet's node fails or lacks a receipt, also once settled", async () => {
    const { gameId } = await oracle.proposedGame();
    const { page, wallet, button, sees, text, connect } = await open(`/approve/${gameId}`);
    wallet.node = async () =>
      Promise.reject(wrapped({ code: -32000, message: "502 from https://rpc.example/KEY123456" }));
    await connect();
    await sees("Could not check");
    expect(await text()).to.not.match(/no IslandEscrow|Do not approve|KEY123456/);
    await look(page, "unchecked");

    const forgetReceipts = async (method) => (method === "eth_getTransactionReceipt" ? null : undefined);
    wallet.node = forgetReceipts;
    await button("Check again").click();
    await sees("Your node does not have the open transaction");
    expect(await text())
      .to.include("Could not check")
      .and.not.include("Do not approve");
    expect(await button(/^Approve/).count()).to.equal(0);

    wallet.node = async () => undefined;
    await button("Check again").click();
    await button(/^Approve/).click();
    await sees("Your wallet's own node confirms how it ended.");
    wallet.node = forgetReceipts;
    await page.reload();
    await sees("Could not check");
    wallet.node = async () => undefined;
    await button("Check again").click();
    await sees("Your wallet's own node confirms how it ended.");

    await button("Disconnect").click();
    await sees("This is the oracle's word.");
    await connect();
    await sees("Your wallet's own node confirms how it ended.");
  });

  it("shows a locked game, adds a chain that the wallet lacks, and calls the game off", async () => {
    const { gameId } = await oracle.lockedGame();
    const before = await chain.balanceOf(players[0]);
    const { page, wallet, button, sees, text, connect } = await open(`/approve/${gameId}`);
    Object.assign(wallet, { chainId: 1, knownChains: [1] });
    await connect();
    await button("Switch to Base Sepolia").click();
    await button("Add Base Sepolia to your wallet").click();
    await page.getByText("Call this game off").click();
    expect(wallet.added).to.have.length(1);
    expect(wallet.added[0]).to.deep.include({ chainId: "0x14a34", rpcUrls: ["https://sepolia.base.org"] });
    expect(await text()).to.match(/Pot\s+3\.00 USDC[^]*Expires in\s+[67] d[^]*ASH[^]*BIRCH[^]*CEDAR/);
    await look(page, "locked");

    expect(await button("Void the game").isDisabled()).to.equal(true);
    await page.getByRole("checkbox").check();
    await page.getByLabel(/^Why/).fill("The referee's mail was down.");
    await look(page, "void");
    await button("Void the game").click();
    await page.locator(".notice", { hasText: /Called off by the approver\s*The referee's mail was down/ }).waitFor();
    await sees("Your wallet's own node confirms how it ended.");
    await oracle.reach(gameId, ({ payouts }) => payouts.length === 3);
    expect(await chain.balanceOf(players[0])).to.equal(before + 1_000_000n);
  });

  it("stays usable under a prompt that is never answered, and sends no signature that has been overtaken", async () => {
    const { gameId, result } = await oracle.proposedGame();
    const { page, wallet, button, sees } = await visit(`/approve/${gameId}`);
    const posts = [];
    page.on("request", (request) => request.method() === "POST" && posts.push(request.postData()));
    const prompts = [];
    wallet.onPrompt = () => new Promise((answer) => prompts.push(answer));

    await button(/^Approve/).dblclick();
    await sees("Waiting for your wallet…");
    const { y, height } = await page.getByText("Waiting for your wallet…").boundingBox();
    expect([y >= 0, y + height <= 720, prompts.length]).to.deep.equal([true, true, 1]);
    await look(page, "waiting-for-wallet");
    await button("Stop waiting").click();
    await button(/^Approve/).click();
    await until(() => prompts.length > 1, "a second prompt");

    await oracle.accept(referee, "Result", { ...result, revision: 2 });
    for (const answer of prompts) answer();
    await sees("with revision 2. No approval was sent.");
    expect(posts).to.deep.equal([]);

    wallet.onPrompt = async () => {};
    await page.getByRole("checkbox", { name: "The referee has changed its result" }).check();
    await button(/^Approve/).click();
    await oracle.reach(gameId, "settled");
    expect(posts).to.have.length(1);
  });
});
