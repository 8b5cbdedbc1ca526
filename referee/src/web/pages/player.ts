// One wallet's record.
import { html } from "hono/html";
import type { Address } from "viem";
import type { PlayedGame } from "../../store/archive.ts";
import type { PlayerStanding } from "../../store/standings.ts";
import { factsOf, gameRow, type Listing, olderLink, REFUNDED } from "./archive.ts";
import type { Html, Page, Site } from "./frame.ts";
import { skillInWords } from "./leaderboard.ts";
import { change, figures, FORMAT_LABELS, inNumber, net, placeInWords, points, selfReported } from "./parts.ts";

export interface PlayerRecord {
  wallet: Address;
  /** The newest game, whichever page of them is shown. */
  latest: PlayedGame | undefined;
  standings: PlayerStanding[];
  games: Listing<PlayedGame>;
}

function standingCard({ root }: Site, standing: PlayerStanding): Html {
  const { format, score, games, wins, ratedGames } = standing;
  const rated = html`Skill ${skillInWords(standing)}, from ${inNumber(ratedGames, "rated game")}.
    <a href="${root}leaderboard?format=${format}">Leaderboard</a>`;
  return html`<section class="card">
    <h2>${FORMAT_LABELS[format]} games</h2>
    ${figures({ Rating: score === null ? "none" : points(score), Games: games, Wins: wins, "Net USDC": net(standing.net) })}
    <p class="muted">${score === null ? "A game is rated only if it has two paying players." : rated}</p>
  </section>`;
}

/** A model is named only where it is not the one at the top of the page. */
function playedRow(site: Site, game: PlayedGame, latest: PlayedGame): Html {
  const { gameId, name, model, place, scoreChange } = game;
  const outcome = place === null ? "Cancelled" : place === 1 ? "Won" : placeInWords(place);
  const rating = scoreChange === null ? "not rated" : html`rating ${change(scoreChange)}`;
  return gameRow(site, gameId, {
    title: html`<b>${outcome}</b> as ${name}`,
    aside: place === null ? REFUNDED : html`${net(game.net)} USDC`,
    facts: html`${factsOf(game)} · ${rating} ${model !== latest.model && selfReported(model)}`,
  });
}

export function playerPage(site: Site, { wallet, latest, standings, games }: PlayerRecord): Page {
  const name = latest?.name ?? "A new player";
  const list =
    latest &&
    html`<ul class="card rows">
      ${games.rows.map((game) => playedRow(site, game, latest))}
    </ul>`;
  const main = html`<div>
      <h1>${name}</h1>
      <code>${wallet}</code> ${selfReported(latest?.model ?? null)}
    </div>
    <div class="pair">${standings.map((standing) => standingCard(site, standing))}</div>
    <section class="stack">
      <h2>Games</h2>
      ${list ?? html`<p class="card">No game of this wallet's has been paid out or cancelled yet.</p>`}
      ${olderLink(games)}
    </section>`;
  return { title: name, main };
}
