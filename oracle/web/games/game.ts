// One game, as its players and anyone else see it.
import { stringify } from "viem";
import { type Preview, previewProposal } from "../../client/approver/review.ts";
import type { Transfer } from "../../client/player/player.ts";
import { formatUsdc } from "../../protocol/amounts.ts";
import { type Game, type GameStatus, isFinished } from "../../protocol/documents.ts";
import { sleep } from "../../protocol/time.ts";
import { tallyOf } from "../../rules/registry.ts";
import { card, muted, name, notice, statusBadge } from "../components/basics.ts";
import { payoutCard, seatsCard, sourceCard } from "../components/result.ts";
import { votesCard } from "../components/votes.ts";
import { type Child, fill, h } from "../dom.ts";
import { startSession } from "../session.ts";
import type { Site } from "../site.ts";
import { explainFailure } from "../wallets.ts";
import { announcementCard } from "./announcement.ts";
import { depositsCard, figuresCard, paymentsCard, recordCard, transactionLink } from "./cards.ts";
import { stakePanel } from "./stake.ts";
import { titleOfGame } from "./title.ts";

const POLL_MS = 2_000;
/** A finished game can still see a refund or a claim. */
const FINISHED_POLL_MS = 10_000;

const MEANINGS: Record<GameStatus, string> = {
  opening: "The game is being opened.",
  open: "The game takes deposits. The referee decides who is seated, and everyone else is refunded.",
  locking: "The table is being locked.",
  locked: "The table is locked, and the game is being played.",
  awaiting_approval: "The referee has sent a result. Nothing is paid until a person approves it.",
  rejected: "The approver has rejected this result. The referee can send another.",
  settling: "The result is approved, and the payout is on its way.",
  settled: "The pot has been paid out.",
  cancelling: "The game is being cancelled.",
  cancelled: "The game was cancelled. Every deposit goes back in full.",
  expired: "The game was not settled in time. Every deposit goes back in full.",
};

export async function showGame(site: Site, main: HTMLElement, gameId: bigint): Promise<void> {
  // The id that the wallet pays into is the one in the address bar, whatever the oracle answers.
  const load = async (): Promise<Game> => ({ ...(await site.oracle.game(gameId)), gameId });
  let game = await load();
  let drawings = 0;
  let lastTransfer: Child;

  const part = (className: string): HTMLElement => h("div", { className });
  const [heading, summary, details, record] = [part("heading"), part("summary"), part("details"), part("record")];
  const [meaning, offline] = [muted(), h("div", { ariaLive: "polite" })];
  const panel = h("div", { className: "panel", tabIndex: -1 });
  const session = startSession(site, panel, drawPanel);

  function transfer(verb: string, send: () => Promise<Transfer>): void {
    session.act(async () => {
      const { amount, transactionHash } = await send();
      lastTransfer = notice("good", `${verb} ${formatUsdc(amount)}`, transactionLink(site, transactionHash));
      await drawPanel();
      panel.focus();
    });
  }

  async function drawPanel(): Promise<void> {
    const drawing = ++drawings;
    const controls = await stakePanel(site, session, game, { transfer, checkAgain: () => session.act(drawPanel) });
    if (drawing === drawings) fill(panel, card("Your wallet", lastTransfer, controls, session.feedback));
  }

  async function drawGame(): Promise<void> {
    const { status, seats, proposal, problem } = game;
    let result: Preview | undefined;
    let doubt: Child;
    try {
      if (proposal) result = await previewProposal(site, gameId, game);
    } catch (error) {
      doubt = notice("bad", "The result is not shown", h("p", {}, explainFailure(error)));
    }

    fill(heading, h("h1", {}, titleOfGame(gameId)), statusBadge(status));
    fill(meaning, MEANINGS[status]);
    fill(
      summary,
      announcementCard(game),
      figuresCard(game),
      doubt,
      problem && notice("warn", "Held up", h("p", {}, problem.detail)),
      status === "rejected" && notice("warn", "The approver's reason", name(proposal?.rejection?.reason ?? "")),
      result && !isFinished(status) && payoutCard(result, "Proposed payout"),
      paymentsCard(game),
    );
    // The receipt goes in the shorter lane.
    const receipt = recordCard(site, game);
    const dispute = result?.warnings.find(({ code }) => code === "ballots_disagree");
    fill(
      details,
      dispute && notice("warn", "The ballots name other winners", h("p", {}, dispute.detail)),
      result && votesCard(tallyOf(result.result)),
      seats.length > 0 && seatsCard(seats, result?.result.winners ?? []),
      depositsCard(game),
      result && sourceCard(result),
      seats.length === 0 && receipt,
    );
    fill(record, seats.length > 0 && receipt);
  }

  document.title = `${titleOfGame(gameId)} · Island Escrow`;
  await Promise.all([drawGame(), drawPanel()]);
  const lanes = h("div", { className: "lanes" }, h("div", {}, summary, details), h("div", {}, panel, record));
  fill(main, heading, meaning, offline, lanes);

  for (;;) {
    await sleep(isFinished(game.status) ? FINISHED_POLL_MS : POLL_MS);
    if (document.hidden) continue;
    try {
      const before = game;
      game = await load();
      fill(offline);
      if (stringify(game) !== stringify(before)) await drawGame();
      // Other people's deposits change nothing for this wallet, and a redrawn button loses its focus.
      if (game.status !== before.status || game.payouts.length !== before.payouts.length) await drawPanel();
    } catch (error) {
      fill(offline, muted(`${explainFailure(error)} Trying again…`));
    }
  }
}
