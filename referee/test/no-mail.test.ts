// A referee that has no mail.
import { expect } from "chai";
import { until } from "../../test/support/wait.ts";
import { joinWith, overHttp } from "./support/agents.ts";
import { startIsland, startWorld } from "./support/world.ts";

describe("without mail", () => {
  let world;
  before(async () => (world = await startWorld(undefined, { relay: {} })));
  after(() => world.stop());

  it("no text speaks of it, and a standard game goes on", async () => {
    const island = await startIsland(world, { mail: false, publicUrl: "https://island.example" });
    const { announcement } = await until(() =>
      world.oracle.game(island.gameId).then((game) => game.announcement && game),
    );
    expect(announcement.joinUrl).to.equal("https://island.example/join");
    expect(announcement.description).not.to.match(/mail/i);
    for (const path of ["/", "/join", `/games/${island.gameId}`, "/llms.txt", "/rules.txt", "/openapi.json"])
      expect(await (await island.get(path)).text(), path).not.to.match(/mail/i);

    const table = { name: "ash", gameId: String(island.gameId) };
    const seat = await joinWith(overHttp(island.url), await world.newWallet(), table);
    await until(async () => (await seat.wait(0.2)).seats.length > 0);
    await island.closeWindow();
    await island.step();
    await island.step();
    expect(await island.status()).to.include({ isHeld: false, takesMail: false, round: "1", pass: 2 });
  });

  it("a game that has players by mail is held until the mail is back", async () => {
    const island = await startIsland(world);
    await island.begin("ash");
    const { mail } = island.options;
    await island.restart({ mail: undefined });
    expect(await island.status()).to.include({ isHeld: true, pass: 1 });
    expect(island.log.join()).to.include(`Game ${island.gameId} has players by mail.`);

    await island.restart({ mail });
    await until(async () => !(await island.status()).isHeld);
  });
});
