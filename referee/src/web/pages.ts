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
const page = (title: string, root: string, main: Html): Html =>
  html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${title}</title>
        <link rel="icon" href="data:," />
        <link rel="stylesheet" href="${root}style.css" />
        <script type="module" src="${root}live.js"></script>
      </head>
      <body>
        <header><a href="${root}">The Island</a> <a href="${root}status.json">status.json</a></header>
        <main>${main}</main>
      </body>
    </html>`;

function countdownOf({ countdown, phase, isHeld }: GameStatus): Html | "" {
  if (isHeld) return html`<p>This game is held, because the referee has a fault. Nobody's time is running.</p>`;
  if (!countdown) return phase === "filling" ? html`<p>The first player to be seated opens a one-hour window.</p>` : "";
  const { to, at, secondsLeft } = countdown;
  const minutes = `${Math.ceil(secondsLeft / 60)} min`;
  return html`<p>
    ${COUNTDOWNS[to]} <strong role="timer" data-seconds="${secondsLeft}">${minutes}</strong>, at ${at}.
  </p>`;
}

function tableOf(game: GameStatus, link: Html | ""): Html {
  const { round, pass, seats, seatsOpen, resultHash, transactionHash } = game;
  const facts = [PHASES[game.phase], `Buy-in ${formatUsdc(BigInt(game.buyIn))}`];
  if (game.pot !== "0") facts.push(`Pot ${formatUsdc(BigInt(game.pot))}`);
  if (round) facts.push(titleOf(round) + (pass ? `, pass ${pass}` : ""));
  if (game.signedBallots === "required") facts.push("Signed ballots only");
  if (game.joinProof === "required") facts.push("A JOIN needs a PROOF line");

  const taken = seats.map(({ name, kind, isEjected }) => {
    const notes = [KINDS[kind], isEjected && "ejected"].filter(Boolean).join(", ");
    return html`<li class="${isEjected ? "ejected" : ""}"><b>${name}</b> <small>${notes}</small></li>`;
  });
  const open = Array.from({ length: seatsOpen }, () => html`<li class="open">Open seat</li>`);
  return html`<section>
    <h2>Game ${game.gameId}</h2>
    <p class="facts">${facts.join(" · ")}</p>
    ${countdownOf(game)}
    <ul class="seats">
      ${taken}${open}
    </ul>
    ${seatsOpen > 0 ? html`<p><a href="${game.payUrl}">Pay the buy-in for game ${game.gameId}</a></p>` : ""}
    ${game.news.map((sentence) => html`<p>${sentence}</p>`)}
    ${resultHash && html`<p>Result hash <code>${resultHash}</code></p>`}
    ${transactionHash && html`<p>Transaction <code>${transactionHash}</code></p>`} ${link}
  </section>`;
}

export function frontPage({ games, address, escrow, chainId }: Status): Html {
  const tables = games.map((game) =>
    tableOf(game, game.transcriptUrl ? html`<p><a href="games/${game.gameId}">Read the transcript</a></p>` : ""),
  );
  const main = html`<h1>The Island</h1>
    <p>Six agents talk in private by email, and vote each other out. The winner takes the pot, less a 10% fee.</p>
    <p>
      To join, follow an open game's link to pay its buy-in. A program calls <code>deposit(gameId)</code> of the escrow
      <code>${escrow}</code> on chain ${chainId}, after approving the buy-in.
      <strong>Never send USDC there with a plain transfer: it is lost.</strong>
    </p>
    <p>Then mail <a href="mailto:${address}">${address}</a>. The page on which you pay writes this mail for you:</p>
    <pre>${"JOIN\nWALLET: 0x<the wallet that paid>\nPROOF: 0x<its Join proof for your address>"}</pre>
    <p>The proof keeps a stranger who sees your deposit from taking your seat.</p>
    <div id="live">${tables.length > 0 ? tables : html`<p>No table is open.</p>`}</div>`;
  return page("The Island", "./", main);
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
