// The routes of the public site.
import { type Context as Exchange, Hono } from "hono";
import { every } from "hono/combine";
import { compress } from "hono/compress";
import { etag } from "hono/etag";
import { titleOfNetwork } from "island-escrow";
import { getAddress, isAddress } from "viem";
import { FORMAT_NAMES } from "../game/formats.ts";
import type { Game } from "../game/state.ts";
import type { Transcript } from "../game/transcript.ts";
import type { Context } from "../service/context.ts";
import type { Slice } from "../store/archive.ts";
import { bundled } from "./bundle.ts";
import { rulesOfSite } from "./guide.ts";
import { archivePage, type Listing } from "./pages/archive.ts";
import { framed, ICON, notFoundPage, type Page, type Site } from "./pages/frame.ts";
import { frontPage } from "./pages/front.ts";
import { gamePage } from "./pages/game.ts";
import { joinPage } from "./pages/join.ts";
import { leaderboardPage, LEADERS } from "./pages/leaderboard.ts";
import { playerPage } from "./pages/player.ts";
import { rulesPage } from "./pages/rules.ts";
import { transcriptPage } from "./pages/transcript.ts";
import { type GameStatus, gameStatusOf, statusOf } from "./status.ts";

export const GAMES_A_PAGE = 25;
const NEWEST = Number.MAX_SAFE_INTEGER;
const ON_FRONT_PAGE: Slice = { before: NEWEST, limit: 5 };

const ASSETS = {
  "style.css": { type: "text/css", read: bundled("src/web/styles/main.css", "browser") },
  "site.js": { type: "text/javascript", read: bundled("src/web/browser/main.ts", "browser") },
  "join.js": { type: "text/javascript", read: bundled("src/web/join/main.ts", "browser") },
  "icon.svg": { type: "image/svg+xml", read: () => Promise.resolve(ICON) },
};

/** A browser asks each time, and is sent the body only if it has changed. */
const light = every(compress(), etag(), (c, next) => {
  c.header("cache-control", "no-cache");
  return next();
});

function siteOf({ title, chain: { network }, publicUrl, store, clock }: Context, path: string): Site {
  const depth = path.split("/").length - 2;
  return {
    title,
    network: titleOfNetwork(network),
    explorer: network.explorer,
    url: publicUrl(),
    isPaused: store.controls.isPaused(),
    root: "../".repeat(depth) || "./",
    now: clock.now(),
  };
}

/** The page of a list that `?before=` asks for. Nothing where that is not a number. */
function listingOf<Row extends { number: number }>(
  c: Exchange,
  read: (slice: Slice) => Row[],
): Listing<Row> | undefined {
  const before = c.req.query("before") ?? String(NEWEST);
  if (!/^\d{1,16}$/.test(before)) return undefined;
  // One more tells whether there is a next page.
  const found = read({ before: Number(before), limit: GAMES_A_PAGE + 1 });
  const rows = found.slice(0, GAMES_A_PAGE);
  return { rows, olderBefore: found.length > rows.length ? rows.at(-1)?.number : undefined };
}

export function siteRoutes(context: Context): Hono {
  const app = new Hono();
  const { store } = context;
  const { archive } = store;

  /** `make` gives nothing where there is no such `thing`. */
  function page(path: string, make: (site: Site, c: Exchange) => Page | undefined, thing = "page"): void {
    app.get(path, light, (c) => {
      const site = siteOf(context, c.req.path);
      const found = make(site, c);
      return c.html(framed(site, found ?? notFoundPage(site, thing)), found ? 200 : 404);
    });
  }
  function gameOf(c: Exchange): Game | undefined {
    const id = c.req.param("id") ?? "";
    return /^\d{1,78}$/.test(id) ? store.game(BigInt(id)) : undefined;
  }
  const liveGames = (): GameStatus[] => store.live().map((game) => gameStatusOf(context, game));

  page("/", (site) => frontPage(site, liveGames(), archive.games(ON_FRONT_PAGE)));
  page("/join", (site) => joinPage(site, liveGames()));
  page("/rules", () => rulesPage(rulesOfSite(context)));
  page("/games", (site, c) => {
    const listing = listingOf(c, (slice) => archive.games(slice));
    const waiting = c.req.query("before") ? [] : liveGames().filter(({ phase }) => phase === "over");
    return listing && archivePage(site, waiting, listing);
  });
  page("/leaderboard", (site, c) => {
    const boards = FORMAT_NAMES.filter((name) => name === (c.req.query("format") ?? name));
    const format = boards.find((name) => archive.standings.leaders(name, 1).length > 0) ?? boards[0];
    return format && leaderboardPage(site, format, archive.standings.leaders(format, LEADERS));
  });

  function showGame(site: Site, c: Exchange): Page | undefined {
    const game = gameOf(c);
    return game && gamePage(site, game, gameStatusOf(context, game));
  }
  function showTranscript(site: Site, c: Exchange): Page | undefined {
    const transcript = gameOf(c)?.transcript;
    return transcript ? transcriptPage(site, JSON.parse(transcript) as Transcript) : undefined;
  }
  function showPlayer(site: Site, c: Exchange): Page | undefined {
    const wallet = c.req.param("wallet") ?? "";
    const games = listingOf(c, (slice) => archive.gamesOf(wallet, slice));
    if (!games || !isAddress(wallet, { strict: false })) return undefined;
    const [latest] = archive.gamesOf(wallet, { before: NEWEST, limit: 1 });
    return playerPage(site, { wallet: getAddress(wallet), latest, standings: archive.standings.of(wallet), games });
  }
  page("/games/:id", showGame, "game");
  page("/games/:id/transcript", showTranscript, "transcript yet");
  page("/players/:wallet", showPlayer, "player");

  app.get("/status.json", light, (c) => c.json(statusOf(context)));
  app.get("/games/:id/transcript.json", light, (c) => {
    const transcript = gameOf(c)?.transcript;
    if (!transcript) return c.text("A transcript is published when its game is over.", 404);
    return c.body(transcript, 200, { "content-type": "application/json" });
  });
  for (const [file, { type, read }] of Object.entries(ASSETS))
    app.get(`/${file}`, light, async (c) => c.body(await read(), 200, { "content-type": `${type}; charset=utf-8` }));
  return app;
}
