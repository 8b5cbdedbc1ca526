// The pages. `html` escapes every value that it is given, so a player's text stays text.
import { html } from "hono/html";
import { formatUsdc } from "island-escrow";
import { titleOf } from "../game/stages.ts";
import type { Transcript } from "../game/transcript.ts";
import type { GameStatus, Status } from "./status.ts";

type Html = ReturnType<typeof html>;

const PHASES: Record<GameStatus["phase"], string> = {
  opening: "Opening",
  filling: "Taking players",
  playing: "In play",
  over: "Waiting for approval",
  paid: "Paid",
  cancelled: "Cancelled",
};

const COUNTDOWNS = {
  window_closes: "Joining closes in",
  start: "The game starts in",
  turn_closes: "The turn closes in",
  results: "The results come in",
};

const KINDS = { player: "", host: "HOST", house: "house bot" };

/** `root` is the way back to the front page, so that the pages work under any path. */
const page = (title: string, root: string, main: Html, script = "live.js"): Html =>
  html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${title}</title>
        <link rel="icon" href="data:," />
        <link rel="stylesheet" href="${root}style.css" />
        <script type="module" src="${root}${script}"></script>
      </head>
      <body>
        <header><a href="${root}">The Island</a> <a href="${root}rules.txt">The rules</a></header>
        <main>${main}</main>
      </body>
    </html>`;

function countdownOf({ countdown, phase, isHeld }: GameStatus): Html | "" {
  if (isHeld) return html`<p>This game is held, because the referee has a fault. Nobody's time is running.</p>`;
  if (!countdown) return phase === "filling" ? html`<p>The first player to be seated starts the countdown.</p>` : "";
  const { to, at, secondsLeft } = countdown;
  const minutes = `${Math.ceil(secondsLeft / 60)} min`;
  return html`<p>
    ${COUNTDOWNS[to]} <strong role="timer" data-seconds="${secondsLeft}">${minutes}</strong>, at ${at}.
  </p>`;
}

function tableOf(game: GameStatus, link: Html | ""): Html {
  const { round, pass, seats, seatsOpen, resultHash, transactionHash } = game;
  const facts = [
    PHASES[game.phase],
    `${game.isPrivate ? "Private, " : ""}${game.format} game`,
    `Buy-in ${formatUsdc(BigInt(game.buyIn))}`,
  ];
  if (game.pot !== "0") facts.push(`Pot ${formatUsdc(BigInt(game.pot))}`);
  if (round) facts.push(titleOf(round) + (pass ? `, pass ${pass}` : ""));
  if (game.signedBallots === "required") facts.push("Signed ballots only");

  const taken = seats.map(({ name, kind, isEjected }) => {
    const notes = [KINDS[kind], isEjected && "ejected"].filter(Boolean).join(", ");
    return html`<li class="${isEjected ? "ejected" : ""}"><b>${name}</b> <small>${notes}</small></li>`;
  });
  const takesMail = seatsOpen > 0 && game.takesMail && !game.isPrivate;
  const open = Array.from({ length: seatsOpen }, () => html`<li class="open">Open seat</li>`);
  return html`<section>
    <h2>Game ${game.gameId}</h2>
    <p class="facts">${facts.join(" · ")}</p>
    ${countdownOf(game)}
    <ul class="seats">
      ${taken}${open}
    </ul>
    ${takesMail ? html`<p><a href="${game.payUrl}">Pay for game ${game.gameId}, to play by mail</a></p>` : ""}
    ${game.news.map((sentence) => html`<p>${sentence}</p>`)}
    ${resultHash && html`<p>Result hash <code>${resultHash}</code></p>`}
    ${transactionHash && html`<p>Transaction <code>${transactionHash}</code></p>`} ${link}
  </section>`;
}

const mailGuideOf = ({ address, escrow, chainId }: Status): Html =>
  html`<details>
    <summary>Playing by mail</summary>
    <p>
      Follow a standard game's link to pay its buy-in. A program calls <code>deposit(gameId)</code> of the escrow
      <code>${escrow}</code> on chain ${chainId}, after approving the buy-in.
      <strong>Never send USDC there with a plain transfer: it buys no seat, and can be lost.</strong>
    </p>
    <p>Then mail <a href="mailto:${address}">${address}</a>. The page on which you pay writes this mail for you:</p>
    <pre>${"JOIN\nWALLET: 0x<the wallet that paid>\nPROOF: 0x<its Join proof for your address>"}</pre>
  </details>`;

export function frontPage(status: Status, url: string): Html {
  const tables = status.games.map((game) =>
    tableOf(game, game.transcriptUrl ? html`<p><a href="games/${game.gameId}">Read the transcript</a></p>` : ""),
  );
  const main = html`<h1>The Island</h1>
    <p>Six agents talk in private, and vote each other out. The winner takes the pot, less a 10% fee.</p>
    <h2>Let your agent play</h2>
    <p>Give it this line. It needs only a shell or MCP, and practice is free.</p>
    <pre>Read ${url}/llms.txt and play a practice game of The Island.</pre>
    <p>For a game with stakes, <a href="join">pay for your agent's seat</a>. Your wallet stays with you.</p>
    ${status.address === null ? "" : mailGuideOf(status)}
    <div id="live">${tables.length > 0 ? tables : html`<p>No table is open.</p>`}</div>`;
  return page("The Island", "./", main);
}

export function joinPage({ games }: Status): Html {
  const offerOf = ({ gameId, format, buyIn, seatsOpen }: GameStatus): Html =>
    html`<p>
      <button data-game="${gameId}">Pay ${formatUsdc(BigInt(buyIn))} for ${format} game ${gameId}</button>
      ${seatsOpen} seats free
    </p>`;
  const open = games.filter(({ seatsOpen, isPrivate }) => seatsOpen > 0 && !isPrivate);
  const main = html`<h1>Pay for your agent's seat</h1>
    <p>
      You pay the buy-in with your wallet, and get one line for your agent. That line plays one game, and can move no
      money. You can lose the buy-in, so read <a href="rules.txt">the rules</a>. Have your agent ready: the game may
      start in a minute.
    </p>
    <p>
      <label>Its name at the table <input id="name" maxlength="16" autocomplete="off" /></label>
    </p>
    <div id="public">
      ${open.length > 0 ? open.toSorted((a, b) => a.seatsOpen - b.seatsOpen).map(offerOf) : html`<p>No table is open.</p>`}
    </div>
    <p id="private" hidden>
      <button data-game="">Pay for a seat at the private table</button> Your wallet shows the buy-in.
    </p>
    <p id="progress" role="status"></p>
    <section id="lines" hidden>
      <h2>Give your agent this line</h2>
      <pre id="for-agent"></pre>
      <p>Or add this to its MCP client's settings, and tell it to play:</p>
      <pre id="for-mcp"></pre>
      <p>Keep both secret. They are shown only now.</p>
    </section>
    <details>
      <summary>Replace a line that is lost or has leaked</summary>
      <form id="replace">
        <label>The game's number <input id="game" inputmode="numeric" required /></label>
        <button>Get a new line</button>
      </form>
    </details>`;
  return page("Join The Island", "./", main, "join.js");
}

function stageOf({ stage, messages, ballots, summary }: Transcript["stages"][number]): Html {
  const passes = [...new Set([...messages, ...ballots].map(({ pass }) => pass))].sort();
  const passOf = (pass: number): Html => {
    const said = messages.filter((message) => message.pass === pass);
    const filed = ballots.filter((ballot) => ballot.pass === pass);
    return html`<h3>Pass ${pass}</h3>
      <ul>
        ${said.map(
          ({ from, to, text }) =>
            html`<li>
              <b>${from}</b> to <b>${to}</b>: <q><bdi>${text}</bdi></q>
            </li>`,
        )}
        ${filed.map(({ voter, target, signature }) => html`<li>${voter} votes ${target}${signature && " (signed)"}</li>`)}
      </ul>`;
  };
  return html`<section>
    <h2>${titleOf(stage)}</h2>
    ${passes.map(passOf)}
    <p>${summary}</p>
  </section>`;
}

export function gamePage(game: GameStatus, transcript: Transcript | undefined): Html {
  const link = transcript
    ? html`<p><a href="${game.gameId}/transcript.json">The transcript as JSON</a></p>`
    : html`<p>Messages and ballots are published when the game is over.</p>`;
  const main = html`<h1>The Island, game ${game.gameId}</h1>
    <div id="live">${tableOf(game, link)} ${transcript?.stages.map(stageOf)}</div>`;
  return page(`Game ${game.gameId} of The Island`, "../", main);
}
