// One game. Until a wallet is connected it shows what the referee signed; with one, the whole review, which can be signed.
import {
  confirmEnd,
  confirmPayout,
  type Preview,
  previewProposal,
  ProposalMismatch,
  reviewProposal,
} from "../../client/approver/review.ts";
import { latestOf, refuseEarlier, type Revision } from "../../client/approver/revisions.ts";
import { checkSignatures, signingRequest } from "../../client/approver/signing-request.ts";
import { readSetup } from "../../escrow/contract.ts";
import { type Game, isFinished } from "../../protocol/documents.ts";
import type { Typed } from "../../protocol/messages.ts";
import { sleep } from "../../protocol/time.ts";
import { walletTypedData } from "../../protocol/typed-data.ts";
import { tallyOf } from "../../rules/registry.ts";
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

/** A connection, with the wallet that it came through. */
type Connected = Connection & { wallet: Wallet };

/** What holds up in the oracle's document, and what the approver can do next. */
interface Findings {
  checked?: Preview;
  controls: Child;
}

export async function showGame(site: Site, main: HTMLElement, gameId: bigint): Promise<void> {
  let game = await site.oracle.game(gameId);
  let drawings = 0;
  let latestSeen: Revision | undefined;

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

  async function submit({ wallet, account, client }: Connected, typed: Typed): Promise<void> {
    const pins = { ...site, client };
    const request = await signingRequest(pins, account, typed);
    const signature = await signWith(wallet, account, walletTypedData(site, typed));
    game = await site.oracle.submit(typed, await checkSignatures(pins, request, [signature]));
    await draw();
    panel.focus();
  }

  /** Says what to switch to, unless the wallet is the approver's and on the escrow's network. */
  async function wrongWallet({ wallet, account, chainId, client }: Connected): Promise<Child> {
    if (chainId !== site.chainId) return session.wrongNetwork(wallet, chainId);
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

  const send = (connected: Connected, typed: Typed): void => act(() => submit(connected, typed));

  const preview = async (shown: Game): Promise<Preview | undefined> =>
    shown.proposal ? previewProposal(site, gameId, shown) : undefined;

  /** Says why a check failed. `others` are the controls that are still of use. */
  function failure(error: unknown, ...others: Child[]): Findings {
    const retry = !(error instanceof ProposalMismatch) && button("quiet", () => act(draw), "Check again");
    return { controls: [refusal(error), retry, others] };
  }

  /** A game that needs no decision. Any wallet on the escrow's network can confirm how it ended. */
  async function examineProgress(shown: Game): Promise<Findings> {
    const connected = await session.current();
    const checked = await preview(shown);
    const { status } = shown;
    const hasEnded = status === "settled" || status === "cancelled";
    if (!hasEnded || connected?.chainId !== site.chainId) return { checked, controls: progress(site, shown, false) };

    const pins = { ...site, client: connected.client };
    await confirmEnd(pins, gameId, status);
    if (checked && status === "settled") await confirmPayout(pins, shown, checked);
    return { checked, controls: progress(site, shown, true) };
  }

  /** The approver compares the hash once. An oracle must not be able to put an earlier Result under the button after that. */
  async function previewLatest(shown: Game): Promise<Preview | undefined> {
    const checked = await preview(shown);
    if (!checked) return undefined;
    refuseEarlier(latestSeen, checked);
    latestSeen = latestOf(latestSeen, checked);
    return checked;
  }

  /** Without the approver's wallet, there is only something to look at. `nextStep` leads to that wallet. */
  async function examineUnconnected(shown: Game, nextStep: Child): Promise<Findings> {
    try {
      const checked = await previewLatest(shown);
      return { checked, controls: [progress(site, shown, false), approvalForm(site, checked), nextStep] };
    } catch (error) {
      return failure(error, nextStep);
    }
  }

  /** With it, a result that holds up can be approved, and any result can be rejected. */
  async function examineAsApprover(shown: Game, connected: Connected): Promise<Findings> {
    const resultHash = shown.proposal?.resultHash;
    const rejection =
      resultHash &&
      rejectionForm((reason) => send(connected, { type: "Rejection", message: { gameId, resultHash, reason } }));
    try {
      await previewLatest(shown);
      const review = await reviewProposal({ ...site, client: connected.client }, gameId, shown);
      const approval = approvalForm(site, review, () => send(connected, review.approval));
      return { checked: review, controls: [progress(site, shown, false), approval, rejection] };
    } catch (error) {
      return failure(error, rejection);
    }
  }

  /** Checks `shown` as far as the wallet allows. */
  async function examine(shown: Game): Promise<Findings> {
    if (!isUndecided(shown)) return examineProgress(shown).catch(failure);
    const chooser = session.chooser();
    try {
      const connected = await session.current();
      if (!connected) return await examineUnconnected(shown, chooser);
      const wrong = await wrongWallet(connected);
      if (wrong) return await examineUnconnected(shown, [wrong, session.hasChoice() && chooser]);
      return await examineAsApprover(shown, connected);
    } catch (error) {
      return failure(error, chooser);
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
        votesCard(tallyOf(checked.result)),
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
