// Finding one's way round the pages: lists, searches, tabs and wrong addresses.
import { expect } from "chai";
import { id } from "ethers";
import { startBrowser } from "../support/browser.ts";
import { players, referee, startChain, USDC } from "../support/chain.ts";
import { embedWithKey } from "../support/embedded.ts";
import { afterTest } from "../support/lifetime.ts";
import { announcementOf } from "../support/messages.ts";
import { look, openPage } from "../support/pages.ts";
import { until } from "../support/wait.ts";

const { browser, needsBrowser } = await startBrowser();
const chain = await startChain();
const oracle = await embedWithKey(chain);
after(() => Promise.all([browser?.close(), oracle.stop().then(chain.stop)]));

const open = (path, key) => openPage(browser, oracle.url + path, chain, key);

async function announced(announcement, terms) {
  const { gameId } = await oracle.openGame([], terms);
  await oracle.accept(referee, "Announcement", announcementOf(gameId, announcement));
  return gameId;
}

needsBrowser.describe("the lists", () => {
  let oldest;
  before(async () => {
    oldest = await announced({ title: "Has seats" }, { buyIn: 1_000n * USDC });
    await Promise.all(Array.from({ length: 21 }, () => announced({ seatsTaken: 6, seatsFree: 0 })));
  });

  it("offer a game with seats, though the newest 20 open games are full", async () => {
    const { page, sees } = await open("/");
    await sees("Has seats");
    expect(await page.locator("a.entry").allInnerTexts()).to.have.length(1);
    await sees("1,000.00 USDC");
  });

  it("are narrowed by status", async () => {
    const { gameId } = await oracle.lockedGame();
    const { page, sees } = await open("/games");
    await page.getByRole("link", { name: "locked", exact: true }).click();
    await page.waitForURL(/status=locked/);
    await sees("3 seats");
    expect(await page.locator("a.entry b").allInnerTexts()).to.deep.equal([`Game ${gameId}`]);
    expect(await page.locator("[aria-current=page]").innerText()).to.equal("locked");
    await look(page, "filtered");
    await page.getByRole("link", { name: "expired" }).click();
    await sees("No game is expired now.");
    await page.goto(`${oracle.url}/games?status=won`);
    await sees("The status must be one of");
  });

  it("keep the visitor's place for Back", async () => {
    const { page, button, sees } = await open("/games?status=open");
    await button("Show older games").click();
    const entry = page.locator(`a.entry[href$="/${oldest}"]`);
    await entry.click();
    await sees("About this game");
    await page.goBack();
    await entry.and(page.locator(":focus")).waitFor();
    const { y } = await entry.boundingBox();
    expect(y).to.be.within(0, page.viewportSize().height - 50);
  });

  it("find a game by its name, and by a part of its title", async () => {
    const gameId = await announced({ title: "Été à Москва, 100%" }, { gameId: BigInt(id("match-2041")) });
    const { page, button, sees } = await open("/");
    for (const typed of [" match-2041 ", "ÉTÉ À москва"]) {
      await page.getByLabel("Find a game").fill(typed);
      await button("Find").click();
      await sees(`Named “${typed.trim()}”`);
      await sees("100%");
      expect(await page.locator("a.entry").getAttribute("href")).to.equal(`./games/${gameId}`);
    }
    await look(page, "found");
    await page.locator("a.entry").click();
    await sees("About this game");
    expect(await page.locator("main").innerText()).to.match(/^Game \d{4}…\d{4}\s+open\s+Été à Москва/);
    await look(page, "named");
  });
});

needsBrowser.describe("a browser", () => {
  it("keeps twelve tabs current with one stream, also once the first has closed", async () => {
    const { gameId } = await oracle.openGame([]);
    const context = await browser.newContext();
    afterTest(() => context.close());
    // A tab also reads every 10 s unasked. Without that timer, it can learn of a change only from the stream.
    await context.addInitScript(() => {
      const { setTimeout } = window;
      window.setTimeout = (run, ms) => (ms === 10_000 ? 0 : setTimeout(run, ms));
    });
    const streams = [];
    context.on("request", (request) => request.url().includes("/v1/events") && streams.push(request.frame().page()));
    const tabs = [];
    while (tabs.length < 12) {
      tabs.push(await context.newPage());
      await tabs.at(-1).goto(`${oracle.url}/games/${gameId}`);
      await tabs.at(-1).getByText("Deposits (0)").waitFor();
    }
    expect(new Set(streams).size).to.equal(1);

    await tabs.shift().close();
    await until(() => new Set(streams).size === 2, "another tab to follow the stream");
    await chain.deposit(players[0], gameId);
    await Promise.all(tabs.map((tab) => tab.getByText("Deposits (1)").waitFor()));
  });

  it("stays current where it has no locks, as on plain http", async () => {
    const { gameId } = await oracle.openGame([]);
    const withoutLocks = (page) => page.addInitScript(() => delete Navigator.prototype.locks);
    const { sees } = await openPage(browser, `${oracle.url}/games/${gameId}`, chain, undefined, withoutLocks);
    await sees("Deposits (0)");
    await chain.deposit(players[0], gameId);
    await sees("Deposits (1)");
  });

  it("gets a page at an unknown path, and a program still gets a problem", async () => {
    for (const path of ["/nowhere", "/games/7/8/<b>?a=/b/c"]) {
      const { page, response, sees } = await open(path);
      expect(response.status()).to.equal(404);
      await sees("There is no page at this address");
      await look(page, "unknown");
      await page.getByRole("link", { name: "Go to the front page" }).click();
      await sees("Open to join");
    }
    expect((await oracle.get("/nowhere")).body.code).to.equal("not_found");
    const asJava = await fetch(`${oracle.url}/v1/nowhere`, { headers: { accept: "text/html, */*; q=.2" } });
    expect((await asJava.json()).code).to.equal("not_found");
  });
});
