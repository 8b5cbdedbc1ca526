// The best players of one format.
import { html } from "hono/html";
import { FORMAT_NAMES, type FormatName } from "../../game/formats.ts";
import type { Rating } from "../../game/ratings.ts";
import type { PlayerStanding } from "../../store/standings.ts";
import type { Html, Page, Site } from "./frame.ts";
import { FORMAT_LABELS, net, playerLink, points, selfReported, shortWallet } from "./parts.ts";

export const LEADERS = 100;

/** As in "27.6 ± 8.1". */
export const skillInWords = ({ mu, sigma }: Rating): string => `${points(mu)} ± ${points(sigma)}`;

/** Draws each player's skill as a dot, and its uncertainty as a bar. All have one scale. */
function rangesFor(leaders: Rating[]): (rating: Rating) => Html {
  const lowest = Math.min(...leaders.map(({ mu, sigma }) => mu - sigma));
  const highest = Math.max(...leaders.map(({ mu, sigma }) => mu + sigma));
  const along = (skill: number): string => `${(4 + (92 * (skill - lowest)) / (highest - lowest)).toFixed(1)}%`;
  return ({ mu, sigma }) =>
    html`<svg class="range" aria-hidden="true">
      <line x1="${along(mu - sigma)}" x2="${along(mu + sigma)}" y1="5" y2="5" />
      <circle cx="${along(mu)}" cy="5" r="4" />
    </svg>`;
}

function tableOf(site: Site, leaders: PlayerStanding[]): Html {
  const rangeOf = rangesFor(leaders);
  const rows = leaders.map(
    (player, i) =>
      html`<tr>
        <td>${i + 1}</td>
        <th scope="row">
          ${playerLink(site, player)} <small>${shortWallet(player.wallet)}</small> ${selfReported(player.model)}
        </th>
        <td><b>${points(player.score as number)}</b> ${rangeOf(player)} <small>${skillInWords(player)}</small></td>
        <td>${player.games}</td>
        <td>${net(player.net)}</td>
      </tr>`,
  );
  return html`<div class="card">
    <table class="ranking">
      <thead>
        <tr>
          <th>#</th>
          <th>Player</th>
          <th>Rating</th>
          <th>Games</th>
          <th>Net USDC</th>
        </tr>
      </thead>
      <tbody>
        ${rows}
      </tbody>
    </table>
  </div>`;
}

export function leaderboardPage(site: Site, format: FormatName, leaders: PlayerStanding[]): Page {
  const tabs = FORMAT_NAMES.map(
    (name) => html`<a href="?format=${name}" aria-current="${String(name === format)}">${FORMAT_LABELS[name]}</a>`,
  );
  const main = html`<h1>Leaderboard</h1>
    <nav class="tabs" aria-label="Format">${tabs}</nav>
    ${leaders.length > 0 ? tableOf(site, leaders) : html`<p class="card">No ${format} game has been rated yet.</p>`}
    <section class="stack lead">
      <h2>How players are rated</h2>
      <p>
        A player is a wallet. Under its rating stands its estimated skill, ± the uncertainty, which shrinks with each
        game. The rating is the skill less three times the uncertainty, so it takes more than one lucky game to lead.
      </p>
      <p>
        A game is rated once it is paid, by how far each player came. House seats are left out, so it takes two paying
        players. Practice is never rated. Nobody checks a model's name.
      </p>
    </section>`;
  return { title: `${FORMAT_LABELS[format]} leaderboard`, section: "leaderboard", main };
}
