// One game. Until a wallet is connected it shows what the referee signed; with one, the whole review, which can be signed.
import {
  confirmEnd,
  confirmPayout,
  type Preview,
  previewProposal,
  ProposalMismatch,
  type Review,
  reviewProposal,
} from "../../client/approver/review.ts";
import { checkSignatures, signingRequest } from "../../client/approver/signing-request.ts";
import { readSetup } from "../../escrow/contract.ts";
import { type Game, isFinished } from "../../protocol/documents.ts";
import type { Typed } from "../../protocol/messages.ts";
import { sleep } from "../../protocol/time.ts";
import { walletTypedData } from "../../protocol/typed-data.ts";
import { button, card, facts, muted, notice, statusBadge, timeLeft, usdc } from "../components/basics.ts";
import { payoutCard, seatsCard, sourceCard } from "../components/result.ts";
import { votesCard } from "../components/votes.ts";
import { type Child, fill, h } from "../dom.ts";
import { startSession } from "../session.ts";
import type { Site } from "../site.ts";
import { type Connection, explainFailure, signWith, type Wallet } from "../wallets.ts";
import { approvalForm, progress, refusal, rejectionForm } from "./decision.ts";

const POLL_MS = 2_000;

const isUndecided = ({ status }: Game): boolean => status === "awaiting_approval" || status === "rejected";

/** What has to change for the game to be drawn, and checked, afresh. */
const stateOf = ({ status, proposal, problem }: Game): string =>
  [status, proposal?.resultHash, proposal?.rejection?.reason, problem?.code].join();

export async function showGame(site: Site, main: HTMLElement, gameId: bigint): Promise<void> {
  let game = await site.oracle.game(gameId);
  let drawings = 0;
  let latestSeen: Preview | undefined;

  const [heading, summary, details] = [
    h("div", { className: "heading" }),
    h("div", { className: "summary" }),
    h("div", { className: "details" }),
  ];
  const panel = h("div", { className: "panel", tabIndex: -1 });
  const session = startSession(site, panel, draw);
  const { act, feedback } = session;
  const offline = h("div", { ariaLive: "polite" });
  document.title = `Game ${gameId} · Island Escrow`;

  async function submit(chosen: Wallet, { account, client }: Connection, typed: Typed): Promise<void> {
    const pins = { ...site, client };
    const request = await signingRequest(pins, account, typed);
    const signature = await signWith(chosen, account, walletTypedData(site, typed));
    game = await site.oracle.submit(typed, await checkSignatures(pins, request, [signature]));
    await draw();
    panel.focus();
  }

  /** Says what to switch to, unless the wallet is the approver's and on the escrow's network. */
  async function wrongWallet(chosen: Wallet, { account, chainId, client }: Connection): Promise<Child> {
    if (chainId !== site.chainId) return session.wrongNetwork(chosen, chainId);
    const { approver } = await readSetup({ client, address: site.escrow });
    return (
      account !== approver &&
      notice(
        "warn",
        "Wrong account",
        h("p", {}, `Your wallet is on ${account}. Switch it to the approver's account, ${approver}.`),
      )
    );
  }

  /** The approver compares the hash once. An oracle must not be able to put an earlier Result under the button after that. */
  function refuseEarlier(preview: Preview): void {
    const { result, resultHash } = latestSeen ?? preview;
    if (preview.resultHash !== resultHash && preview.result.revision <= result.revision) {
      throw new ProposalMismatch([
        `The oracle showed revision ${result.revision} of the result, and now shows another with revision ${preview.result.revision}.`,
      ]);
    }
    latestSeen = preview;
  }

  /** Checks `shown` as far as the wallet allows. Returns what holds up, and what the approver can do next. */
  async function examine(shown: Game): Promise<{ checked?: Preview | Review; controls: Child }> {
    const chooser = session.chooser();
    let checked: Preview | undefined;
    let rejection: Child;
    let way: Child = isUndecided(shown) && chooser;
    try {
      const connection = await session.current();
      const chosen = connection?.wallet;
      const wrong = connection && isUndecided(shown) && (await wrongWallet(connection.wallet, connection));
      const ready = connection?.chainId === site.chainId && !wrong && connection;
      const resultHash = shown.proposal?.resultHash;
      const send = (typed: Typed): void => act(() => submit(chosen as Wallet, ready as Connection, typed));
      if (wrong) way = [wrong, session.hasChoice() && chooser];
      if (ready && resultHash && isUndecided(shown)) {
        way = false;
        rejection = rejectionForm((reason) => send({ type: "Rejection", message: { gameId, resultHash, reason } }));
      }

      if (resultHash) checked = await previewProposal(site, gameId, shown);
      if (!isUndecided(shown)) {
        const end = shown.status === "settled" || shown.status === "cancelled" ? shown.status : undefined;
        if (ready && end) {
          const pins = { ...site, client: ready.client };
          await confirmEnd(pins, gameId, end);
          if (checked && end === "settled") await confirmPayout(pins, shown, checked);
        }
        return { checked, controls: progress(site, shown, Boolean(ready && end)) };
      }
      if (checked) refuseEarlier(checked);
      if (!ready) return { checked, controls: [progress(site, shown, false), approvalForm(site, checked), way] };

      const review = await reviewProposal({ ...site, client: ready.client }, gameId, shown);
      return {
        checked: review,
        controls: [progress(site, shown, false), approvalForm(site, review, () => send(review.approval)), rejection],
      };
    } catch (error) {
      const retry = !(error instanceof ProposalMismatch) && button("quiet", () => act(draw), "Check again");
      return { controls: [refusal(error), retry, way, rejection] };
    }
  }

  async function draw(): Promise<void> {
    const [drawing, shown] = [++drawings, game];
    const { checked, controls } = await examine(shown);
    if (drawing !== drawings) return;

    fill(heading, h("h1", {}, `Game ${gameId}`), statusBadge(shown.status));
    fill(
      summary,
      checked && [
        facts("card figures", [
          ["Pot", usdc(checked.pot)],
          ["Buy-in", usdc(checked.buyIn)],
          ["Time left", isFinished(shown.status) ? "–" : timeLeft(checked.deadline)],
        ]),
        payoutCard(checked),
      ],
    );
    fill(
      details,
      checked && [
        votesCard(checked.recount),
        seatsCard(checked.result.seats, checked.result.winners),
        sourceCard(checked),
      ],
    );
    fill(panel, card(isUndecided(shown) ? "Your decision" : "Progress", controls, feedback, offline));
  }

  await draw();
  fill(main, heading, h("div", { className: "columns" }, summary, panel, details));

  while (!isFinished(game.status)) {
    await sleep(game.status === "settling" ? POLL_MS / 4 : POLL_MS);
    if (document.hidden) continue;
    const before = game;
    try {
      const latest = await site.oracle.game(gameId);
      fill(offline);
      if (game !== before || stateOf(latest) === stateOf(game)) continue;
      game = latest;
      await draw();
    } catch (error) {
      fill(offline, muted(`${explainFailure(error)} Trying again…`));
    }
  }
}
