// A game's plain transcript: every message, and every ballot that was filed.
import { html } from "hono/html";
import { isRound, titleOf } from "../../game/stages.ts";
import type { Transcript } from "../../game/transcript.ts";
import type { Html, Page, Site } from "./frame.ts";

function stageOf({ stage, messages, ballots, summary }: Transcript["stages"][number]): Html {
  const passes = [...new Set([...messages, ...ballots].map(({ pass }) => pass))].sort();
  function passOf(pass: number): Html {
    const said = messages
      .filter((message) => message.pass === pass)
      .map(
        ({ from, to, text }) =>
          html`<li class="said">
            <b>${from}</b> to <b>${to}</b>: <q><bdi>${text}</bdi></q>
          </li>`,
      );
    const filed = ballots
      .filter((ballot) => ballot.pass === pass)
      .map(({ voter, target, signature }) => html`<li>${voter} votes ${target}${signature && " (signed)"}</li>`);
    return html`${isRound(stage) && html`<h3>Pass ${pass}</h3>`}
      <ul>
        ${said}${filed}
      </ul>`;
  }
  return html`<section class="card prose">
    <h2>${titleOf(stage)}</h2>
    ${passes.map(passOf)}
    <p><b>${summary}</b></p>
  </section>`;
}

export function transcriptPage({ root }: Site, { gameId, stages, conclusion }: Transcript): Page {
  const main = html`<h1>The transcript of game ${gameId}</h1>
    <p class="links">
      <a href="${root}games/${gameId}">Back to the game</a> <a href="${root}games/${gameId}/transcript.json">As JSON</a>
    </p>
    ${stages.map(stageOf)}
    <p class="headline">${conclusion}</p>`;
  return { title: `Transcript of game ${gameId}`, section: "games", main };
}
