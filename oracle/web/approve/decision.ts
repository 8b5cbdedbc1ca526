// The parts of the panel in which the approver decides.
import { type Preview, ProposalMismatch } from "../../client/approver/review.ts";
import { withHashes } from "../../client/approver/signing-request.ts";
import { formatUsdc } from "../../protocol/amounts.ts";
import type { Game, GameStatus, Warning } from "../../protocol/documents.ts";
import { LIMITS } from "../../protocol/messages.ts";
import { walletTypedData } from "../../protocol/typed-data.ts";
import { approvalOf } from "../../rules/payout.ts";
import { facts, form, hex, muted, name, notice, outLink } from "../components/basics.ts";
import { type Child, h } from "../dom.ts";
import type { Site } from "../site.ts";
import { explainFailure } from "../wallets.ts";

/** Without `approve`, the chain has not been read yet, and there is only something to look at. */
export function approvalForm(site: Site, checked: Preview | undefined, approve?: () => void): Child {
  if (!checked) return null;
  const { gameId, resultHash, warnings, outcome, pot } = checked;
  const warning = ({ code, detail }: Warning): HTMLElement =>
    h(
      "label",
      { className: "notice warn tick" },
      approve && h("input", { type: "checkbox", required: true }),
      h("span", {}, h("strong", {}, code), " ", detail),
    );
  const hash = facts("facts", [["Result hash: compare it with the one that the referee announced", hex(resultHash)]]);
  if (!approve) {
    const next =
      "The referee's signature holds. The amounts and the seats are not yet checked against the chain: that takes your wallet.";
    return [muted(next), warnings.map(warning), hash];
  }

  const { domainHash, messageHash } = withHashes(walletTypedData(site, approvalOf(gameId, resultHash, checked)));
  const submit = h(
    "button",
    { className: "primary", disabled: warnings.length > 0 },
    outcome === "void" ? "Approve the refunds" : `Approve ${formatUsdc(pot)}`,
  );
  const approval = form(
    approve,
    notice(
      "good",
      "Checked in this browser",
      h("p", {}, "The referee's signature, the seats and the buy-in on chain, and the payout all agree."),
    ),
    warnings.length > 0 && muted("Tick each warning to accept it."),
    warnings.map(warning),
    hash,
    submit,
    muted("An approval is final. Signing costs no gas."),
  );
  approval.onchange = () => (submit.disabled = !approval.matches(":valid"));
  return [
    approval,
    h(
      "details",
      {},
      h("summary", {}, "Hashes for a hardware wallet"),
      facts("facts", [
        ["Domain hash", hex(domainHash)],
        ["Message hash", hex(messageHash)],
      ]),
    ),
  ];
}

export function rejectionForm(reject: (reason: string) => void): HTMLElement {
  const reason = h("textarea", { required: true, maxLength: LIMITS.reason, rows: 3 });
  return h(
    "details",
    {},
    h("summary", {}, "Reject this result"),
    form(
      () => reject(reason.value.trim().toWellFormed()),
      h("label", {}, "Reason, which is public", reason),
      h("button", { className: "quiet" }, "Sign the rejection"),
    ),
  );
}

export function refusal(error: unknown): HTMLElement {
  if (!(error instanceof ProposalMismatch))
    return notice("bad", "The check did not pass", h("p", {}, explainFailure(error)));
  return notice(
    "bad",
    "Do not approve: the oracle's proposal does not hold up",
    h(
      "ul",
      {},
      error.differences.map((difference) => h("li", {}, difference)),
    ),
    h("p", {}, "Tell the operator. If nothing is approved, the game expires and everyone is refunded."),
  );
}

const PROGRESS: Partial<Record<GameStatus, string>> = {
  settling: "Approved. The payout is on its way…",
  settled: "Settled",
  cancelling: "The game is being cancelled…",
  cancelled: "Cancelled. Every deposit goes back in full.",
  expired: "Expired. Every deposit goes back in full.",
};

/** How the game stands. `confirmed` says that the wallet's own node agrees. */
export function progress(
  { network }: Site,
  { status, proposal, problem, transactions }: Game,
  confirmed: boolean,
): Child {
  if (status === "awaiting_approval") return null;
  if (status === "rejected")
    return notice(
      "warn",
      "Rejected",
      h("p", {}, name(proposal?.rejection?.reason ?? "")),
      h("p", {}, "The referee can send a new result."),
    );

  const hash = transactions.findLast(({ kind }) => kind === "settle" || kind === "cancel")?.hash;
  return [
    notice(
      status === "settled" ? "good" : "plain",
      PROGRESS[status] ?? "The referee has sent no result yet.",
      h("p", {}, confirmed ? "Your wallet's own node confirms it." : "This is the oracle's word."),
    ),
    problem && notice("warn", "Held up", h("p", {}, problem.detail)),
    hash &&
      facts("facts", [
        [
          "Transaction",
          [hex(hash), network.explorer && outLink(`${network.explorer}/tx/${hash}`, "See it on the explorer")],
        ],
      ]),
  ];
}
