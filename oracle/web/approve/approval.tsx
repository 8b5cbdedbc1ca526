// The form that approves a result, and what stands in its place when the result does not hold up.
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { approve } from "../../client/approver/decide.ts";
import { type Preview, ProposalMismatch, type Review } from "../../client/approver/review.ts";
import { withHashes } from "../../client/approver/signing-request.ts";
import { formatUsdc } from "../../protocol/amounts.ts";
import { walletTypedData } from "../../protocol/typed-data.ts";
import { Bullets, Button, Facts, Form, Hash, Muted, Notice, Tick } from "../components/basics.tsx";
import { FailedCheck } from "../components/trouble.tsx";
import type { Loaded } from "../hooks/load.ts";
import { useSite } from "../site.ts";
import type { Connection } from "../wallet/connection.ts";
import { useAct } from "../wallet/prompt.tsx";
import { headlineOf } from "../words/warnings.ts";
import { deskOf } from "./checks.ts";
import type { Transcript } from "./transcript.tsx";

/** The approver's wallet, at one game. */
export interface GameSigner {
  gameId: bigint;
  connection: Connection;
  onSent: () => Promise<void>;
}

interface ApprovalProps {
  preview: Preview;
  /** Missing until the approver's wallet has read the chain. Until then there is only something to look at. */
  review: Review | undefined;
  signer: GameSigner | undefined;
  transcript: Transcript["finding"];
}

/** Why nothing can be approved beside the chosen transcript. */
const OBSTACLES: Partial<Record<Transcript["finding"], string>> = {
  reading: "Your copy of the transcript is being checked.",
  differs: "Your copy of the transcript is not the one that the referee signed.",
  unreadable: "Your copy of the transcript could not be checked.",
};

export function ResultHash({ preview }: { preview: Preview }): VNode {
  const term = "Result hash: compare it with the one that the referee announced";
  return <Facts rows={[[term, <Hash value={preview.resultHash} />]]} />;
}

export function Approval({ preview, review, signer, transcript }: ApprovalProps): VNode {
  const site = useSite();
  const act = useAct();
  const [accepted, setAccepted] = useState<string[]>([]);
  const obstacle = OBSTACLES[transcript];
  // A file can be chosen while the wallet is asking.
  const latestObstacle = useRef(obstacle);
  latestObstacle.current = obstacle;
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

  if (obstacle)
    return (
      <Notice tone={transcript === "differs" ? "bad" : "warn"} title={obstacle}>
        {transcript !== "reading" && "Choose the right file, or reject the result."}
      </Notice>
    );

  function confirm(): void {
    if (latestObstacle.current) throw new Error(`${latestObstacle.current} No approval was sent.`);
  }
  const submit = (): void =>
    act(
      (errand) => approve(deskOf(site, signer.connection, errand, confirm), site, review).then(signer.onSent),
      `approve ${review.resultHash}`,
    );
  const doubts = review.warnings;
  const isReady = doubts.every(({ detail }) => accepted.includes(detail));
  const { domainHash, messageHash } = withHashes(walletTypedData(site, review.approval));

  return (
    <>
      <Form onSubmit={submit}>
        {doubts.length > 0 && <Muted>To approve all the same, tick each of these.</Muted>}
        {doubts.map((doubt) => (
          <Tick key={doubt.detail} tone="warn" value={doubt.detail} ticked={accepted} onChange={setAccepted}>
            {headlineOf(doubt)}
          </Tick>
        ))}
        {doubts.length > 0 ? (
          <Muted>The signature, the seats and the buy-in match the chain. That answers none of the above.</Muted>
        ) : (
          <Notice tone="good" title="Checked in this browser">
            The referee's signature, the recount, the seats and the buy-in on chain, and the payout all agree.
          </Notice>
        )}
        {review.replay?.outcome === "clean" && (
          <Notice tone="good" title="Replayed from the signed transcript">
            {review.replay.findings}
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
            ["Game id", <Hash value={String(review.gameId)} />],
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
