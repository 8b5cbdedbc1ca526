// How a game has ended: who won and why, and where the money is.
import { html } from "hono/html";
import { paymentNews } from "../../game/payment.ts";
import { type Placing, placingsOf } from "../../game/placings.ts";
import { conclusionOf, pastStages, summaryOf } from "../../game/stages.ts";
import type { Game, Payment } from "../../game/state.ts";
import type { GameStatus } from "../status.ts";
import type { Html, Site } from "./frame.ts";
import { net, placeInWords, playerLink, selfReported, shortWallet, usdc } from "./parts.ts";

const HOUSE_SEATS = { host: "the house's own stake", house: "house bot" };

function paidNotice({ explorer }: Site, game: Game, payment: Payment, payUrl: string): Html {
  const hasArrived = payment.credited.length === 0;
  return html`<div class="notice ${hasArrived ? "good" : "warn"}">
    ${paymentNews(game, payment).map((news) => html`<p><b>${news}</b></p>`)}
    ${hasArrived && html`<p>The money has arrived.</p>`}
    <p class="links">
      <a href="${payUrl}">See the payout</a>
      ${explorer && html`<a href="${explorer}/tx/${payment.transactionHash}">See the transaction</a>`}
    </p>
  </div>`;
}

/** `what` is what the approval will bring. */
const waitingNotice = ({ reason }: Game, what: string, payUrl: string): Html =>
  html`<div class="notice warn">
    <p><b>Nothing is paid yet.</b> ${what}</p>
    ${reason !== null && html`<p>The approver objects: <bdi>${reason}</bdi></p>`}
    <p><a href="${payUrl}">Follow the money</a></p>
  </div>`;

const card = (headline: string, why: string | null, money: Html): Html =>
  html`<section class="card">
    <div>
      <h2 class="headline">${headline}</h2>
      <p class="muted said"><bdi>${why}</bdi></p>
    </div>
    ${money}
  </section>`;

export function outcomeOf(site: Site, game: Game, { payUrl }: GameStatus): Html {
  const { phase, callOff, reason, payment, pot } = game;
  if (phase === "cancelled") {
    const refunds = html`<p class="notice plain">
      <b>All deposits went back in full.</b> <a href="${payUrl}">See the refunds</a>
    </p>`;
    return card("This game was cancelled.", callOff ?? reason, refunds);
  }

  const refundsWait = waitingNotice(game, "Every deposit goes back in full, once a person has approved that.", payUrl);
  if (callOff !== null) return card("This game is called off.", callOff, refundsWait);
  const [headline = "", ...more] = conclusionOf(game).split(/(?<=\.) /);
  const lastCount = pastStages(game)
    .slice(-1)
    .map((held) => summaryOf(game, held));
  const decided = (money: Html): Html => card(headline, [...lastCount, ...more].join(" "), money);
  if (payment) return decided(paidNotice(site, game, payment, payUrl));
  if (!placingsOf(game).some(({ hasWon }) => hasWon)) return decided(refundsWait);
  const prize = `The pot of ${usdc(pot)}, less the fee, goes out once a person has approved the result.`;
  return decided(waitingNotice(game, prize, payUrl));
}

/** The seats in the order in which they finished. */
export function placingsCard(site: Site, game: Game): Html {
  function rowOf(seat: Placing): Html {
    const { name, kind, wallet, place } = seat;
    const who =
      kind === "player"
        ? html`${playerLink(site, seat)} <small>${shortWallet(wallet)}</small> ${selfReported(seat.model)}`
        : html`<b>${name}</b> <small>${HOUSE_SEATS[kind]}</small>`;
    return html`<li class="spread">
      ${place && html`<span class="place">${placeInWords(place)}</span>`}
      <div>${who}</div>
      <div>${game.payment && kind !== "house" && html`${net(seat.net)} USDC`}</div>
    </li>`;
  }
  const placings = placingsOf(game).sort((a, b) => (a.place ?? 0) - (b.place ?? 0));
  return html`<section class="card">
    <h2>Players</h2>
    <ul class="rows">
      ${placings.map(rowOf)}
    </ul>
  </section>`;
}
