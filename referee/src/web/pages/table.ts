// What is shown of a game that is not over. It has only the public's status to go by, so it cannot give anything away.
import { html } from "hono/html";
import { isRound, titleOf } from "../../game/stages.ts";
import { colourOf, picture } from "../replay/picture.ts";
import type { GameStatus } from "../status.ts";
import type { Html, Site } from "./frame.ts";
import { badge, FORMAT_LABELS, inNumber, time, type Tone, usdc } from "./parts.ts";

const PHASES: Record<GameStatus["phase"], [Tone, string]> = {
  opening: ["plain", "opening"],
  filling: ["good", "filling"],
  playing: ["warn", "in play"],
  over: ["warn", "waiting for approval"],
  paid: ["good", "paid"],
  cancelled: ["plain", "cancelled"],
};

const COUNTDOWNS = {
  window_closes: "Joining closes",
  start: "The game starts",
  turn_closes: "The turn closes",
  results: "The results come",
};

export const phaseBadge = ({ phase, isHeld }: GameStatus): Html =>
  isHeld ? badge("bad", "held") : badge(...PHASES[phase]);

/** As in "Quick game · signed ballots only". */
export function termsOf({ format, isPrivate, signedBallots }: GameStatus): string {
  const terms = [`${FORMAT_LABELS[format]} game`];
  if (isPrivate) terms.push("private");
  if (signedBallots === "required") terms.push("signed ballots only");
  return terms.join(" · ");
}

export function stageOf({ phase, round, pass, seatsOpen }: GameStatus): string {
  if (round) return isRound(round) && pass ? `${titleOf(round)}, pass ${pass}` : titleOf(round);
  if (phase === "opening") return "The table is opening";
  return seatsOpen > 0 ? `${inNumber(seatsOpen, "seat")} free` : "Joining is closed";
}

export function countdownOf({ countdown, seatsOpen, whyHeld }: GameStatus): Html | null {
  if (whyHeld)
    return html`<div class="notice bad">
      <p><bdi>${whyHeld}</bdi></p>
      <p>Nobody's time is running.</p>
    </div>`;
  if (!countdown) return seatsOpen > 0 ? html`<p class="muted">The first player starts the countdown.</p>` : null;
  const at = Date.parse(countdown.at);
  return html`<p class="countdown">
    <span>${COUNTDOWNS[countdown.to]} <small>at ${time(at, "clock")}</small></span>
    <strong role="timer" data-until="${at}"></strong>
  </p>`;
}

export const tablePicture = (game: GameStatus): Html => picture({ seats: game.seats, caption: stageOf(game) });

function seatsOf({ seats, seatsOpen }: GameStatus): Html {
  const taken = seats.map(({ name, kind, isEjected }, i) => {
    const label = isEjected ? html`<s>${name}</s><span class="unseen"> is ejected</span>` : name;
    return html`<li class="${colourOf(i, { kind })}">${label}</li>`;
  });
  const open = Array.from({ length: seatsOpen }, () => html`<li class="open">Open seat</li>`);
  return html`<ul class="seats">
    ${taken}${open}
  </ul>`;
}

export const pauseNotice = ({ isPaused }: Site): Html | false =>
  isPaused && html`<p class="notice warn">The referee takes no new players for now. Games in play go on.</p>`;

/** The ways to a free seat at a public table. */
export function waysIn({ root }: Site, { seatsOpen, isPrivate, takesMail, payUrl }: GameStatus): Html | null {
  if (seatsOpen === 0 || isPrivate) return null;
  return html`<p class="links">
    <a href="${root}join">Take a seat</a>
    ${takesMail && html`<a href="${payUrl}">Pay, to play by mail</a>`}
  </p>`;
}

export function tableCard(site: Site, game: GameStatus): Html {
  const isPlaying = game.phase === "playing";
  return html`<article class="card">
    <div class="spread">
      <div>
        <h3><a href="${site.root}games/${game.gameId}">Game ${game.gameId}</a> ${game.isHeld && phaseBadge(game)}</h3>
        <p class="muted">${termsOf(game)}</p>
      </div>
      <p>
        <b class="amount">${usdc(isPlaying ? game.pot : game.buyIn)}</b> <small>${isPlaying ? "pot" : "buy-in"}</small>
      </p>
    </div>
    ${isPlaying && html`<p><b>${stageOf(game)}</b></p>`} ${seatsOf(game)} ${countdownOf(game)} ${waysIn(site, game)}
  </article>`;
}
