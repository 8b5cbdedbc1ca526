// The approver's page: one game, or the list of those that wait.
import "./no-eval.ts";
import { decode, uint256 } from "../protocol/fields.ts";
import { showGame } from "./approve/game.ts";
import { showWaiting } from "./approve/waiting.ts";
import { layout, showFailure } from "./components/layout.ts";
import { readSite } from "./site.ts";

const site = readSite();
// Static hosts have no routes, so there a game is named in the query.
const home = site.oracleUrl ? location.pathname : `${site.root}approve`;
const linkTo = (gameId: bigint): string => (site.oracleUrl ? `?game=${gameId}` : `${home}/${gameId}`);
const id = site.oracleUrl
  ? new URLSearchParams(location.search).get("game")
  : /\/approve\/([^/]+)$/.exec(location.pathname)?.[1];
const main = layout(site, home, "use a copy that is hosted elsewhere");

async function show(): Promise<void> {
  // A static host may send no frame-ancestors header, and the policy in the HTML cannot say it.
  if (window.top !== window) throw new Error("It does not work inside another site. Open it in a tab of its own.");
  await (id ? showGame(site, main, decode(uint256, id, "The game id")) : showWaiting(site, main, linkTo));
}

show().catch((error: unknown) => showFailure(main, error));
