// The form that approves a result, and what stands in its place when the result does not hold up.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Preview, ProposalMismatch, type Review } from "../../client/approver/review.ts";
import { withHashes } from "../../client/approver/signing-request.ts";
import { formatUsdc } from "../../protocol/amounts.ts";
import type { Game } from "../../protocol/documents.ts";
import { walletTypedData } from "../../protocol/typed-data.ts";
import { Bullets, Button, Facts, Form, Hash, Muted, Notice, Tick } from "../components/basics.tsx";
import { FailedCheck } from "../components/trouble.tsx";
import type { Loaded } from "../hooks/load.ts";
import { useSite } from "../site.ts";
import type { Connection } from "../wallet/connection.ts";
import { useAct } from "../wallet/prompt.tsx";
import { headlineOf } from "../words/warnings.ts";
import { approve, isRejected } from "./checks.ts";

/** The approver's wallet, at one game. */
export interface GameSigner {
  gameId: bigint;
  connection: Connection;
  onSent: () => Promise<void>;
}

interface ApprovalProps {
  game: Game;
  preview: Preview;
  /** Missing until the approver's wallet has read the chain. Until then there is only something to look at. */
  review: Review | undefined;
  signer: GameSigner | undefined;
}

export function ResultHash({ preview }: { preview: Preview }): VNode {
  const term = "Result hash: compare it with the one that the referee announced";
  return <Facts rows={[[term, <Hash value={preview.resultHash} />]]} />;
}

export function Approval({ game, preview, review, signer }: ApprovalProps): VNode {
  const site = useSite();
  const act = useAct();
  const [accepted, setAccepted] = useState<string[]>([]);
  if (!review || !signer)
    return (
      <>
        <Muted>
          The referee's signature holds. The amounts and the seats are not yet checked against the chain
          {signer ? ": your wallet is reading it…" : ": that takes the approver's wallet."}
        </Muted>
        <ResultHash preview={preview} />
      </>
    );

  const doubts = review.warnings.map(headlineOf);
  const wasRejected = isRejected(game);
  if (wasRejected) doubts.push("This result has been rejected");
  const isReady = doubts.every((doubt) => accepted.includes(doubt));
  const submit = (): void =>
    act((errand) => approve(site, signer.connection, errand, review, wasRejected).then(signer.onSent));
  const { domainHash, messageHash } = withHashes(walletTypedData(site, review.approval));

  return (
    <>
      <Form onSubmit={submit}>
        {doubts.length > 0 && <Muted>To approve all the same, tick each of these.</Muted>}
        {doubts.map((doubt) => (
          <Tick key={doubt} tone="warn" value={doubt} ticked={accepted} onChange={setAccepted}>
            {doubt}
          </Tick>
        ))}
        {doubts.length > 0 ? (
          <Muted>The signature, the seats and the buy-in match the chain. That answers none of the above.</Muted>
        ) : (
          <Notice tone="good" title="Checked in this browser">
            The referee's signature, the recount, the seats and the buy-in on chain, and the payout all agree.
          </Notice>
        )}
        <ResultHash preview={review} />
        <Button kind="main" disabled={!isReady}>
          {review.outcome === "void" ? "Approve the refunds" : `Approve ${formatUsdc(review.pot)}`}
        </Button>
        <Muted>An approval is final. Signing costs no gas.</Muted>
      </Form>
      <details>
        <summary>Hashes for a hardware wallet</summary>
        <Facts
          rows={[
            ["Domain hash", <Hash value={domainHash} />],
            ["Message hash", <Hash value={messageHash} />],
          ]}
        />
      </details>
    </>
  );
}

export function Refusal({ check }: { check: Loaded<unknown> }): VNode {
  const { error } = check;
  if (!(error instanceof ProposalMismatch)) return <FailedCheck check={check} title="The check did not pass" />;
  return (
    <Notice tone="bad" title="Do not approve: the oracle's proposal does not hold up">
      <Bullets items={error.differences} />
      <p>Tell the operator. If nothing is approved, the game expires and everyone is refunded.</p>
    </Notice>
  );
}
