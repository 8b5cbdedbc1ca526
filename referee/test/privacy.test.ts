// Nothing private reaches another seat or the public before the rules allow it, by any route.
import { expect } from "chai";
import * as fc from "fast-check";
import { RUNS } from "../../test/support/model/properties.ts";
import { until } from "../../test/support/wait.ts";
import { OPERATIONS } from "../src/api/perform.ts";
import { siteRoutes } from "../src/web/site.ts";
import { joinWith, overHttp, overMcp } from "./support/agents.ts";
import { startIsland, startWorld } from "./support/world.ts";

const world = await startWorld(undefined, { relay: {} });
after(world.stop);

const NAMES = ["ASH", "ELM", "FIR", "BOT1", "BOT2", "NOBODY", ""];
const AGENTS_PAGES = ["/llms.txt", "/SKILL.md", "/rules.txt", "/openapi.json"];
/** Every route of the site, so that a new one is held to this too. */
const PAGES = [...new Set(siteRoutes({ store: {} }).routes.map(({ path }) => path)), ...AGENTS_PAGES];
const withoutTimes = (text) => text.replace(/"(now|secondsLeft)":[^,}]*|data-now="\d+"/g, "");

const secretMove = fc.record(
  {
    ballot: fc.constantFrom(...NAMES),
    messages: fc.array(
      fc.record({ to: fc.constantFrom(...NAMES), text: fc.string({ unit: "binary" }).map((text) => `SECRET${text}`) }),
      { maxLength: 3 },
    ),
    number: fc.integer(),
    model: fc.nat().map((version) => `SECRET-${version}`),
  },
  { requiredKeys: [] },
);

it("no move changes what anyone else sees until its turn closes, and a message reaches its reader alone", async () => {
  const island = await startIsland(world);
  const seats = {};
  for (const name of ["ASH", "ELM", "FIR"]) {
    seats[name] = await joinWith(overHttp(island.url), await world.newWallet(), { name, model: "SECRET" });
    await until(async () => (await seats[name].wait(0.2)).seats.some((one) => one.name === name));
  }
  await island.closeWindow();
  await island.step();
  const ways = [overHttp(island.url), await overMcp(island.url)];
  const reading = OPERATIONS.filter(({ method }) => method === "GET");

  const readPage = async (path) =>
    (await island.get(path.replace(":id", island.gameId).replace(":wallet", seats.ASH.wallet.address))).text();

  /** All that the public and FIR can read. */
  async function seenByOthers() {
    const pages = PAGES.map(readPage);
    const inputOf = ({ input }) => ("wait" in input.shape ? { wait: 0 } : {});
    const answers = ways.flatMap((call) =>
      reading.map(async (one) => JSON.stringify(await call(one.name, inputOf(one), seats.FIR.token))),
    );
    return withoutTimes((await Promise.all([...pages, ...answers])).join("\n"));
  }

  const toFir = [];
  const turns = await fc.sample(
    fc.array(fc.tuple(fc.constantFrom("ASH", "ELM"), secretMove), { minLength: 5, maxLength: 8 }),
    { ...RUNS, numRuns: 3 },
  );
  for (const moves of turns) {
    const { id } = (await seats.ASH.look()).turn;
    const before = await seenByOthers();
    const kept = {};
    for (const [name, move] of [...moves, ["ASH", { ballot: "ELM", messages: [{ to: "FIR", text: "SECRET" }] }]]) {
      const answer = await seats[name].move({ turn: id, ...move });
      if (answer.kept.ballot || answer.kept.messagesTo.length > 0) kept[name] = answer.kept.messagesTo;
      expect(await seenByOthers()).to.equal(before);
    }
    await island.step();
    // The third turn's messages, like the round's result, come with the next round.
    if (island.game().turn)
      toFir.push(
        ...Object.values(kept)
          .flat()
          .filter((to) => to === "FIR"),
      );
    const { messages, news } = await seats.FIR.look();
    expect([messages.map(({ to }) => to), news]).to.deep.equal([toFir, []]);
  }

  const pages = await Promise.all(PAGES.map(readPage));
  expect(pages.join()).to.not.match(/SECRET|seat_|token:0x|"isEjected":true|is ejected with|data-moment/);
  expect(island.log.join()).to.not.match(/SECRET|seat_|games are held/);
});
