// The replay. Every moment is in the page, as a picture and in words, and the browser shows one at a time.
import { html } from "hono/html";
import { isRound } from "../../game/stages.ts";
import type { Transcript } from "../../game/transcript.ts";
import type { Html } from "../pages/frame.ts";
import type { BallotArrow, Moment } from "./moments.ts";
import { type Arrow, colourOf, legend, picture } from "./picture.ts";

const ICONS = { back: "M15 5l-7 7l7 7", forward: "M9 5l7 7l-7 7" };

const icon = (name: keyof typeof ICONS): Html =>
  html`<svg viewBox="0 0 24 24" aria-hidden="true"><path d="${ICONS[name]}" /></svg>`;

function pictureOf({ seats, messages, ballots }: Moment): Html {
  const talk = messages.map(({ from, to }): Arrow => ({ kind: "message", from, to }));
  return picture({ seats, arrows: [...talk, ...ballots] });
}

function ballotInWords({ kind, from, to, formerTarget, isUnchanged }: BallotArrow): Html {
  if (kind === "silence") return html`<b>${from}</b> filed no ballot, which is a self-vote`;
  const verb = kind === "win" ? "votes for" : "votes out";
  return html`<b>${from}</b> ${isUnchanged && "still"} ${verb}
    <b>${to}</b> ${formerTarget && html`<em>instead of ${formerTarget}</em>`}`;
}

function wordsOf({ id, title, news, seats, messages, ballots }: Moment): Html {
  const colours = new Map(seats.map((seat, i) => [seat.name, colourOf(i, seat)]));
  const said = messages.map(
    ({ from, to, text }) =>
      html`<li class="said ${colours.get(from)}" data-between="${from} ${to}">
        <small><b>${from}</b> to <b>${to}</b></small> <bdi>${text}</bdi>
      </li>`,
  );
  const filed = ballots.map(
    (ballot) =>
      html`<li class="${ballot.kind}" data-between="${ballot.from} ${ballot.to}">${ballotInWords(ballot)}</li>`,
  );
  return html`${news.length > 0 && html`<p class="headline">${news.join(" ")}</p>`}
    ${
      said.length > 0 &&
      html`<ul class="talk" aria-label="Messages">
        ${said}
      </ul>`
    }
    ${
      filed.length > 0 &&
      html`<ul class="ballots" aria-label="Ballots">
        ${filed}
      </ul>`
    } <a class="muted" href="#${id}" aria-label="Link to this moment: ${title}">Link to this moment</a>`;
}

/** A link to the first moment of each stage. */
function chaptersOf(moments: Moment[]): Html[] {
  const firsts = moments.filter(({ stage }, i) => stage !== moments[i - 1]?.stage);
  return firsts.map(
    ({ id, stage }) => html`<a href="#${id}" data-stage="${stage}">${isRound(stage) ? `R${stage}` : stage}</a>`,
  );
}

export function replayOf({ seats }: Transcript, moments: Moment[]): Html {
  const each = (draw: (moment: Moment) => Html): Html[] =>
    moments.map((moment, i) => {
      const { id, stage, title } = moment;
      return html`<div data-moment="${id}" data-stage="${stage}" data-title="${title}" ${i > 0 && "hidden"}>
        ${draw(moment)}
      </div>`;
    });
  const kinds = new Set(moments.flatMap(({ ballots }) => ballots.map(({ kind }) => kind)));

  return html`<section class="card replay" aria-label="Replay">
    <div class="spread">
      <div>
        <h2>Replay</h2>
        <h3 id="moment" aria-live="polite">${moments[0]?.title}</h3>
      </div>
      <select id="follow" aria-label="Whose messages and ballots to show">
        <option value="">Everyone</option>
        ${seats.map(({ name }) => html`<option>${name}</option>`)}
      </select>
    </div>
    <div class="beside">
      <div class="screen">
        <div id="pictures">${each(pictureOf)}</div>
        <div class="controls">
          <button id="back" aria-label="Step back">${icon("back")}</button>
          <button id="play" class="main">Play</button>
          <button id="forward" aria-label="Step forward">${icon("forward")}</button>
          <input id="position" type="range" aria-label="Moment" max="${moments.length - 1}" value="0" />
        </div>
        <nav class="tabs chapters" aria-label="Stages">${chaptersOf(moments)}</nav>
        ${legend(["message", ...kinds])}
        <small>A faint ballot stands from an earlier pass. Tap a seat to follow it.</small>
      </div>
      <div id="words">${each(wordsOf)}</div>
    </div>
  </section>`;
}
