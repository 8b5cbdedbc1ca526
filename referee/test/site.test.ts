// The public site, in a browser on a phone, as real games are played. SCREENSHOTS names a folder for pictures.
import { expect } from "chai";
import { startBrowser } from "../../test/support/browser.ts";
import { afterTest } from "../../test/support/lifetime.ts";
import { look, openPage } from "../../test/support/pages.ts";
import { until } from "../../test/support/wait.ts";
import { paidGame, replayedBy, walletOf } from "../bench/stored-games.ts";
import { callOff } from "../src/game/holds.ts";
import { GAMES_A_PAGE } from "../src/web/site.ts";
import { overHttp } from "./support/agents.ts";
import { ballot, message } from "./support/paper.ts";
import { startIsland, startWorld } from "./support/world.ts";

const [world, { browser, needsBrowser }] = await Promise.all([startWorld(), startBrowser()]);
after(() => Promise.all([world.stop(), browser?.close()]));

const HOSTILE = `<img src=x onerror=alert(1)> "></li><script>alert(2)</script> ${"W".repeat(200)}`;

/** The reader is in Tokyo, nine hours ahead. */
async function visit(url) {
  const reader = await browser.newContext({ timezoneId: "Asia/Tokyo", locale: "en-GB", hasTouch: true });
  afterTest(() => reader.close());
  async function newPage({ viewport }) {
    const page = await reader.newPage();
    await page.setViewportSize(viewport);
    return page;
  }
  return openPage({ newPage }, url);
}

/** The arrows of the picture that is shown, as in "eject ASH ELM". */
const arrowsOn = (page) =>
  page
    .locator("#pictures > :visible .arrow:not(.unfollowed)")
    .evaluateAll((arrows) => arrows.map(({ classList, dataset }) => `${classList[1]} ${dataset.between}`));

needsBrowser.it("a visitor follows a game from its open table to its payment, and replays it", async () => {
  const houseVote = ({ candidates }) => candidates.findLast((name) => name.startsWith("BOT")) ?? "ELM";
  const island = await startIsland(world, { title: "Tom & <Jerry>", houseVote });
  const { page, sees, losesSightOf, text, button } = await visit(island.url);
  const link = (name) => page.getByRole("link", { name, exact: true });
  expect(await page.title()).to.equal("Tom & <Jerry>");
  expect(await page.getByText("Open seat").count()).to.equal(6);
  await sees("Local chain");

  const ash = await (await island.player("ash")).sit("MODEL: small-model 2.5");
  const elm = await (await island.player("elm")).sit();
  await sees("at 20:20");
  await look(page, "island-front");
  await link(`Game ${island.gameId}`).click();
  await island.closeWindow();
  await island.step();
  await sees("Round 1, pass 1");
  const shown = await page.getByRole("timer").textContent();
  expect(shown).to.match(/^1\d:\d\d$/);
  await until(async () => (await page.getByRole("timer").textContent()) < shown);

  // ELM is silent in round 1, and ASH changes its ballot.
  await ash.send(`${message("ELM", HOSTILE)}\n${ballot("ELM")}`);
  await island.step();
  await ash.send(ballot("BOT4"));
  for (let steps = 0; steps < 3; steps++) await island.step();
  await sees("BOT4 is ejected with the most votes.");
  await look(page, "island-in-play");

  await page.context().setOffline(true);
  await sees("The connection is lost.");
  await page.context().setOffline(false);
  await losesSightOf("The connection is lost.");

  await island.playOut([ash, elm], (_, stage, choices) => ballot(stage === "jury" ? choices[0] : choices.at(-1)));
  await sees("Nothing is paid yet.");
  expect(await page.locator("h2").first().textContent()).to.equal("ELM wins the jury's vote.");
  const moment = () => page.locator("#moment").textContent();
  expect(await arrowsOn(page)).to.include.members(["message ASH ELM", "eject ASH ELM", "eject BOT1 BOT4"]);
  expect(await page.locator("#words > :visible bdi").textContent()).to.equal(HOSTILE);
  await look(page, "island-replay");

  await page.keyboard.press("ArrowRight");
  await sees("ASH votes out BOT4 instead of ELM");
  await button("Step forward").tap();
  expect([await moment(), page.url()]).to.deep.equal([
    "Round 1, count",
    `${island.url}/games/${island.gameId}#round-1`,
  ]);
  await page.locator('#pictures > :visible [data-seat="ELM"] .initials').tap();
  expect(await arrowsOn(page)).to.deep.equal(["silence ELM ELM"]);
  await page.getByLabel("Whose messages").selectOption("Everyone");

  // The news of the payment leaves the replay where it is.
  await world.approve(island.gameId);
  await sees("ELM wins 1.80 USDC.");
  await sees("The money has arrived.");
  expect(await link("See the payout").getAttribute("href")).to.equal(`${world.stack.oracleUrl}/games/${island.gameId}`);
  expect(await moment()).to.equal("Round 1, count");

  const { x, y } = await page.locator("#pictures").evaluate((area) => {
    area.scrollIntoView();
    return area.getBoundingClientRect().toJSON();
  });
  await page.mouse.move(x + 100, y + 170);
  await page.mouse.down();
  await page.mouse.move(x + 250, y + 170);
  await page.mouse.up();
  expect(await moment()).to.equal("Round 1, pass 2");

  await link("jury").tap();
  await until(async () => (await moment()) === "The jury");
  await page.reload();
  expect(await arrowsOn(page)).to.include.members(["win ASH ELM", "win ELM ASH", "win BOT4 ELM"]);
  await button("Play").click();
  await until(async () => (await moment()) === "The end");
  await page.locator('#pictures > :visible .winner[data-seat="ELM"]').waitFor();

  const seen = [await page.content()];
  async function open(name, picture) {
    await link(name).first().click();
    await page.waitForLoadState();
    await look(page, picture);
    seen.push(await page.content());
    return (await text()).replace(/\s+/g, " ");
  }
  await until(() => island.game().isDone);
  expect(await open("Read the transcript", "island-transcript")).to.include(HOSTILE);
  expect(await open("Games", "island-games")).to.match(/ELM won 2.00 USDC pot .* 2 players · 1 Jan 2030, 21:00/);
  expect(await open("Leaderboard", "island-leaderboard")).to.match(
    /1 ELM .* 27.6 ± 8.1 1 \+0.80 2 ASH .* small-model 2.5 \(self-reported\) .* 22.4 ± 8.1 1 −1.00/,
  );
  expect(await open("ASH", "island-player"))
    .to.include(ash.wallet.address)
    .and.include("2nd as ASH −1.00 USDC");
  expect(await open("Rules", "island-rules")).to.include("a tie ejects nobody");
  expect(seen.join()).to.not.match(/@|<img src="x"/);
});

needsBrowser.it(
  "the site says that a game is held, that its deposits went back, and that joining is paused",
  async () => {
    const island = await startIsland(world);
    const [ash] = await island.begin("ash");
    await island.lettersSent();
    island.dns.failsFor = /./;
    await expect(ash.send(ballot("BOT1"))).to.be.rejected;
    const { page, sees } = await visit(`${island.url}/games/${island.gameId}`);
    await sees("The game is held, because the referee's DNS");
    expect(await page.getByRole("timer").count()).to.equal(0);

    await island.store.update(island.gameId, (game) => [callOff(game, "It was held for too long.")].slice(1));
    await world.approve(island.gameId);
    await until(() => island.game().isDone);
    await page.reload();
    await sees("All deposits went back in full.");
    await sees("It was held for too long.");
    // Its one round was not counted, so nobody is shown as ejected.
    const moments = await page.locator("#words > *").evaluateAll((all) => all.map(({ dataset }) => dataset.moment));
    expect(moments).to.deep.equal(["round-1-pass-1", "end"]);
    await look(page, "island-cancelled");
    await page.goto(`${island.url}/players/${ash.wallet.address}`);
    await sees("Cancelled as ASH");

    await island.open();
    island.store.controls.setPaused(true);
    await page.goto(island.url);
    await sees("takes no new players");
    expect(await page.getByText("Take a seat").count()).to.equal(0);
  },
);

it("lists of games go page by page, and lose none", async () => {
  const island = await startIsland(world);
  const played = paidGame(1, 2);
  const ids = Array.from({ length: 2 * GAMES_A_PAGE }, (_, i) => 1_000 + i);
  for (const id of ids) island.store.archive.add(replayedBy(played, id, [0, id]));

  for (const path of ["/games", `/players/${walletOf(0)}`]) {
    const pages = [];
    for (let query = ""; query !== undefined; query = /\?before=\d+/.exec(pages.at(-1))?.[0])
      pages.push(await (await island.get(path + query)).text());
    const listed = [...pages.join().matchAll(/games\/(\d{4})"/g)].map(([, id]) => Number(id));
    expect([pages.length, listed]).to.deep.equal([2, ids.toReversed()]);
  }
});

it("a page is compressed, is not sent twice, and a wrong address gets a 404", async () => {
  const island = await startIsland(world);
  const { headers } = await island.get("/style.css");
  expect(headers.get("content-encoding")).to.equal("gzip");
  const again = await fetch(`${island.url}/style.css`, { headers: { "if-none-match": headers.get("etag") } });
  expect(again.status).to.equal(304);

  const wrong = ["/games/x", "/games/99999", `/games/${island.gameId}/transcript`, "/games?before=x", "/players/ash"];
  for (const path of [...wrong, "/leaderboard?format=slow"]) {
    const response = await island.get(path);
    expect([response.status, await response.text()].join(), path).to.match(/^404,.*There is no such/s);
  }
});

it("a model's name cannot be a mail address, and is not handed on with a player's name", async () => {
  const island = await startIsland(world);
  const join = { challenge: "", signature: "0x", model: "ash@players.test" };
  expect((await overHttp(island.url)("join", join)).error.message).to.match(/1 to 48 ASCII .*\n.*model/);
  const [first, second] = [await island.player("ash"), await island.player("ash+2")];
  await first.sendJoin("MODEL: ash@players.test");
  expect((await first.gets(/seat/i)).text).to.include("The MODEL line must have");

  await first.deposit();
  await first.sendJoin("MODEL: small");
  await first.gets(/^PING/);
  expect(island.game().models).to.deep.equal({ ASH: "small" });
  await island.lettersSent();
  island.clock.skipTo(island.clock.now() + 16 * 60_000);
  await first.gets(/seat/i);
  await second.sit();
  expect([(await island.status()).seats[0].name, island.game().models]).to.deep.equal(["ASH", {}]);
});
