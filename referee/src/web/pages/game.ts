// One game: its table while it is on, and its outcome and replay once it is over.
import { html } from "hono/html";
import { isOn } from "../../game/holds.ts";
import { effectsOf, pastStages, type Stage, titleOf, votesFor } from "../../game/stages.ts";
import type { Game } from "../../game/state.ts";
import type { Transcript } from "../../game/transcript.ts";
import { playedAtOf } from "../../store/archive.ts";
import { momentsOf } from "../replay/moments.ts";
import { replayOf } from "../replay/replay.ts";
import type { GameStatus } from "../status.ts";
import type { Html, Page, Site } from "./frame.ts";
import { outcomeOf, placingsCard } from "./outcome.ts";
import { figures, inNumber, time, usdc } from "./parts.ts";
import { countdownOf, phaseBadge, stageOf, tablePicture, termsOf, waysIn } from "./table.ts";

/** An approval can take hours. A game that is paid or cancelled never changes. */
const REFRESH_SECONDS: Partial<Record<Game["phase"], number>> = { opening: 3, filling: 3, playing: 3, over: 10 };

/** How many votes each got, but not from whom. */
function tallyOf(held: Stage): Html {
  const bars = held.candidates
    .map((name) => ({ name, votes: votesFor(name, held) }))
    .filter(({ votes }) => votes > 0)
    .sort((a, b) => b.votes - a.votes)
    .map(
      ({ name, votes }) =>
        html`<li><b>${name}</b> <i aria-hidden="true">${"●".repeat(votes)}</i> ${inNumber(votes, "vote")}</li>`,
    );
  return html`<section class="card">
    <h2>${titleOf(held.stage)}</h2>
    <p>${effectsOf(held).join(" ")}</p>
    <ul class="tally">
      ${bars}
    </ul>
  </section>`;
}

const stakesOf = ({ buyIn, pot }: GameStatus): Html =>
  figures({ "Buy-in": usdc(buyIn), ...(pot !== "0" && { Pot: usdc(pot) }) });

const tableOf = (site: Site, status: GameStatus, past: Stage[]): Html =>
  html`<div class="beside">
    ${tablePicture(status)}
    <div class="stack">
      <section class="card">
        <h2 class="headline">${stageOf(status)}</h2>
        ${countdownOf(status)} ${stakesOf(status)} ${waysIn(site, status)}
        <p class="muted">Messages and ballots are secret until the game is over. Then its replay appears here.</p>
      </section>
      ${past.toReversed().map(tallyOf)}
    </div>
  </div>`;

function recordOf({ root }: Site, game: Game, status: GameStatus): Html {
  const { gameId, resultHash, transactionHash } = status;
  const isReplayable = game.commitment && game.transcript && resultHash;
  const wasPlayed = game.stageIndex >= 0;
  const transcript =
    game.transcript === null
      ? wasPlayed && html`<p>Its transcript was lost in a restore from a backup.</p>`
      : html`<p class="links">
          <a href="${root}games/${gameId}/transcript">Read the transcript</a>
          <a href="${root}games/${gameId}/transcript.json">As JSON</a>
        </p>`;
  return html`<section class="card">
    <h2>The record</h2>
    ${stakesOf(status)} ${transcript}
    ${resultHash && html`<p><small>Result hash</small> <code>${resultHash}</code></p>`}
    ${isReplayable && html`<p><small>Check every house move</small> <code>island-referee replay ${status.url}</code></p>`}
    ${transactionHash && html`<p><small>Transaction</small> <code>${transactionHash}</code></p>`}
  </section>`;
}

/** The three parts are fetched again apart, so that news of the money leaves the replay where it is. */
function partsOf(site: Site, game: Game, status: GameStatus): Record<"top" | "replay" | "record", Html | null> {
  const past = pastStages(game);
  if (isOn(game)) return { top: tableOf(site, status, past), replay: null, record: null };
  const transcript = game.transcript === null ? null : (JSON.parse(game.transcript) as Transcript);
  const players = game.seats.length > 0 && placingsCard(site, game);
  return {
    top: outcomeOf(site, game, status),
    replay: transcript && replayOf(transcript, momentsOf(transcript, past)),
    record: html`<div class="pair">${players} ${recordOf(site, game, status)}</div>`,
  };
}

export function gamePage(site: Site, game: Game, status: GameStatus): Page {
  const { top, replay, record } = partsOf(site, game, status);
  // In play, it would tell when somebody voted.
  const playedAt = isOn(game) ? null : playedAtOf(game);
  const main = html`<div id="top" class="stack" data-live>
      <div>
        <h1>Game ${status.gameId} ${phaseBadge(status)}</h1>
        <p class="muted">${termsOf(status)} ${playedAt && html`· ${time(playedAt, "date")}`}</p>
      </div>
      ${top}
    </div>
    <div id="replay" data-live>${replay}</div>
    <div id="record" data-live>${record}</div>`;
  const section = isOn(game) ? "" : "games";
  return { title: `Game ${status.gameId}`, main, section, refreshSeconds: REFRESH_SECONDS[game.phase] };
}
