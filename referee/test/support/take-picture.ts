// `npx mocha referee/test/support/take-picture.ts`: plays a real game on a local chain, and takes the README's picture of it.
import { join } from "node:path";
import { startBrowser } from "../../../test/support/browser.ts";
import { ROOT } from "../../../test/support/files.ts";
import { afterTest } from "../../../test/support/lifetime.ts";
import { until } from "../../../test/support/wait.ts";
import { joinWith, overHttp } from "./agents.ts";
import { startIsland, startWorld } from "./world.ts";

const PICTURE = join(ROOT, "docs/pictures/replay.png");

/** It goes along with the last seat that wrote to it, and tells that seat so. */
function goAlong({ you, turn: { candidates, messagesAllowed }, messages }) {
  const offer = messages.findLast(({ to }) => to === you);
  const ballot = candidates.find((name) => offer?.untrustedText.includes(name)) ?? candidates[0];
  const isAnswerable = messagesAllowed > 0 && candidates.includes(offer?.from);
  return { ballot, messages: isAnswerable ? [{ to: offer.from, text: `Count me in. ${ballot} goes.` }] : [] };
}

it("takes the picture", async () => {
  const [world, { browser }] = await Promise.all([startWorld(undefined, { relay: {} }), startBrowser()]);
  afterTest(() => Promise.all([world.stop(), browser.close()]));
  const island = await startIsland(world, { terms: { format: "quick" }, houseVote: undefined });
  const playing = [];
  for (const name of ["ASH", "ELM", "FIR"]) {
    const seat = await joinWith(overHttp(island.url), await world.newWallet(), { name });
    playing.push(seat.play(goAlong));
  }
  await until(async () => (await island.status()).seatsOpen === 3);
  await island.closeWindow();
  await Promise.all(playing);

  const page = await browser.newPage({
    viewport: { width: 1024, height: 900 },
    reducedMotion: "reduce",
    deviceScaleFactor: 1.25,
  });
  await page.goto(`${island.url}/games/${island.gameId}`);
  const changeOfMind = page.locator("#words > *", { hasText: "instead of" }).first();
  await page.goto(`${page.url()}#${await changeOfMind.getAttribute("data-moment")}`);
  await changeOfMind.waitFor();
  await page.getByRole("region", { name: "Replay" }).screenshot({ path: PICTURE });
});
