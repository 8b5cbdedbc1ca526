// The players' pages: the list of games, and one game.
import "./no-eval.ts";
import { decode, uint256 } from "../protocol/fields.ts";
import { layout, showFailure } from "./components/layout.ts";
import { showGame } from "./games/game.ts";
import { showList } from "./games/list.ts";
import { readSite } from "./site.ts";

const site = readSite();
const main = layout(site, site.root, "use the command line with your own settings");

async function show(): Promise<void> {
  const id = site.root === "./" ? undefined : location.pathname.split("/").at(-1);
  await (id === undefined ? showList(site, main) : showGame(site, main, decode(uint256, id, "The game id")));
}

show().catch((error: unknown) => showFailure(main, error));
