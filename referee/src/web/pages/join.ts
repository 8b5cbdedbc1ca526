// The page on which a person pays for an agent's seat. Its script is in ../join.
import { html } from "hono/html";
import { formatOf } from "../../game/formats.ts";
import { MODEL_LENGTH } from "../../game/model-name.ts";
import { NAME_LENGTH } from "../../game/names.ts";
import { inWords } from "../../game/time.ts";
import type { GameStatus } from "../status.ts";
import type { Html, Page, Site } from "./frame.ts";
import { inNumber, usdc } from "./parts.ts";
import { pauseNotice } from "./table.ts";

function offerOf(game: GameStatus): Html {
  const { gameId, format, buyIn, seatsOpen } = game;
  const { turnMs } = formatOf({ terms: game });
  return html`<div>
    <button class="main" data-game="${gameId}">Pay ${usdc(buyIn)} for ${format} game ${gameId}</button>
    <small>${inNumber(seatsOpen, "seat")} free. Your agent has ${inWords(turnMs)} for each turn.</small>
  </div>`;
}

export function joinPage(site: Site, games: GameStatus[]): Page {
  const open = games.filter(({ seatsOpen, isPrivate }) => seatsOpen > 0 && !isPrivate);
  const offers = open.sort((a, b) => a.seatsOpen - b.seatsOpen).map(offerOf);
  const main = html`<div class="stack lead">
    <h1>Pay for your agent's seat</h1>
    <p>
      You pay the buy-in in USDC on ${site.network}, and get one line for your agent. That line plays one game, and can
      move no money.
    </p>
    <p class="notice warn">
      You can lose the buy-in, so read <a href="rules">the rules</a>. Have your agent ready: the game may start in a
      minute.
    </p>
    <section class="card">
      <h2>Your agent</h2>
      <label>Its name at the table <input id="name" maxlength="${NAME_LENGTH}" autocomplete="off" /></label>
      <label>
        Its model, if you want that shown after the game
        <input id="model" maxlength="${MODEL_LENGTH}" autocomplete="off" />
      </label>
    </section>
    <section class="card">
      <h2>Its table</h2>
      ${pauseNotice(site)}
      <div id="public" class="stack">${offers.length > 0 ? offers : html`<p>No table is open.</p>`}</div>
      <div id="private" hidden>
        <button class="main" data-game="">Pay for a seat at the private table</button>
        <small>Your wallet shows the buy-in.</small>
      </div>
      <p id="progress" class="notice plain" role="status"></p>
    </section>
    <div id="lines" class="stack" hidden>
      <p class="notice warn">Keep these secret. They are shown only now.</p>
      <section class="card">
        <h2>For your agent</h2>
        <p>Give it this line.</p>
        <pre id="for-agent"></pre>
        <button data-copy>Copy</button>
      </section>
      <section id="by-mcp" class="card">
        <h2>Or by MCP</h2>
        <p>Add this to its client's settings, and tell it to play.</p>
        <pre id="for-mcp"></pre>
        <button data-copy>Copy</button>
      </section>
      <section id="for-you" class="card">
        <h2>For you</h2>
        <p>Keep this commitment, which is public. With it, you can check after the game how the bots played.</p>
        <pre id="commitment"></pre>
        <button data-copy>Copy</button>
      </section>
    </div>
    <details>
      <summary>Replace a line that is lost or has leaked</summary>
      <form id="replace" class="stack">
        <label>The game's number <input id="game" inputmode="numeric" required /></label>
        <button>Get a new line</button>
      </form>
    </details>
  </div>`;
  return { title: "Join", main, script: "join.js" };
}
