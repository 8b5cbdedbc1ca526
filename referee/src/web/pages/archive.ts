// The list of the games that have ended.
import { html } from "hono/html";
import type { ArchivedGame } from "../../store/archive.ts";
import type { GameStatus } from "../status.ts";
import type { Html, Page, Site } from "./frame.ts";
import { badge, FORMAT_LABELS, inNumber, time, usdc } from "./parts.ts";
import { phaseBadge, termsOf } from "./table.ts";

/** One page of a list. `olderBefore` is the `before` that gives the next. */
export interface Listing<Entry> {
  rows: Entry[];
  olderBefore: number | undefined;
}

export const olderLink = ({ olderBefore }: Listing<unknown>): Html | false =>
  olderBefore !== undefined && html`<a class="button" href="?before=${olderBefore}">Older games</a>`;

interface Row {
  title: Html;
  aside: Html;
  /** The small print below both. */
  facts: Html | string;
}

export const gameRow = ({ root }: Site, gameId: string, { title, aside, facts }: Row): Html =>
  html`<li>
    <a class="spread" href="${root}games/${gameId}">
      <div>${title}</div>
      <span>${aside}</span>
      <small>${facts}</small>
    </a>
  </li>`;

export const factsOf = ({ gameId, format, players, playedAt }: ArchivedGame): Html =>
  html`${FORMAT_LABELS[format]} game ${gameId} · ${inNumber(players, "player")}
  ${playedAt && html`· ${time(playedAt, "date")}`}`;

export const REFUNDED = badge("plain", "refunded");

function archivedRow(site: Site, game: ArchivedGame): Html {
  const { gameId, winners, pot } = game;
  const outcome =
    winners === null
      ? { title: html`<b>Cancelled</b>`, aside: REFUNDED }
      : { title: html`<b>${winners} won</b>`, aside: html`<b class="amount">${usdc(pot)}</b> pot` };
  return gameRow(site, gameId, { ...outcome, facts: factsOf(game) });
}

const waitingRow = (site: Site, game: GameStatus): Html =>
  gameRow(site, game.gameId, {
    title: html`<b>Game ${game.gameId}</b>`,
    aside: phaseBadge(game),
    facts: termsOf(game),
  });

/** `waiting` are over, but come into the archive only once they are paid or cancelled. */
export const gameList = (site: Site, waiting: GameStatus[], archived: ArchivedGame[]): Html =>
  html`<ul class="card rows">
    ${waiting.toReversed().map((game) => waitingRow(site, game))} ${archived.map((game) => archivedRow(site, game))}
  </ul>`;

export function archivePage(site: Site, waiting: GameStatus[], listing: Listing<ArchivedGame>): Page {
  const isEmpty = waiting.length + listing.rows.length === 0;
  const main = html`<h1>Games</h1>
    <p class="lead">Open a game to replay its private messages and its ballots.</p>
    ${isEmpty ? html`<p class="card">No game has ended yet.</p>` : gameList(site, waiting, listing.rows)}
    ${olderLink(listing)}`;
  return { title: "Games", section: "games", main };
}
