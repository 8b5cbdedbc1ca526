// One game. Until a wallet is connected it shows what the referee signed; with the approver's, the whole review.
import type { VNode } from "preact";
import { stringify, zeroHash } from "viem";
import { withObjections } from "../../client/approver/decide.ts";
import { ProposalMismatch } from "../../client/approver/review.ts";
import { type Game, type GameStatus, isCalledOff, type Warning } from "../../protocol/documents.ts";
import { Card, Name, Notice, StatusBadge } from "../components/basics.tsx";
import { Figures, PaymentsCard, Reasons } from "../components/money.tsx";
import { Evidence, PayoutCard } from "../components/result.tsx";
import { OracleTrouble } from "../components/trouble.tsx";
import { useLive } from "../hooks/live.ts";
import { useLoad } from "../hooks/load.ts";
import { useTitle } from "../hooks/title.ts";
import { useSite } from "../site.ts";
import { titleOfGame } from "../words/names.ts";
import { headlineOf } from "../words/warnings.ts";
import { memoryOf, previewLatest, reviewLatest } from "./checks.ts";
import { Approval, Refusal } from "./approval.tsx";
import { ApproverGate, useApprover } from "./gate.tsx";
import { CallOff, Rejection } from "./objections.tsx";
import { Progress } from "./progress.tsx";
import { RevisionCard } from "./revision.tsx";
import { hasRuleSets } from "./rule-sets.ts";
import { TranscriptCheck, useTranscript } from "./transcript.tsx";

const UNDECIDED: GameStatus[] = ["awaiting_approval", "rejected"];
const CAN_BE_CALLED_OFF: GameStatus[] = ["open", "locking", "locked", ...UNDECIDED];

export function ApprovalPage({ gameId }: { gameId: bigint }): VNode {
  const live = useLive((oracle) => oracle.game(gameId), String(gameId));
  const game = live.value;
  const title = game?.announcement?.title;
  useTitle(title ? `${titleOfGame(gameId)}: ${title}` : titleOfGame(gameId));
  return (
    <>
      <div class="heading">
        <h1>{titleOfGame(gameId)}</h1>
        {game && <StatusBadge status={game.status} />}
      </div>
      {title && <Name>{title}</Name>}
      <OracleTrouble of={live} />
      {game && <Examined gameId={gameId} game={game} onSent={live.reload} />}
    </>
  );
}

/** All of the oracle's answer that a review holds it to. A change in any of it puts the last review out of date. */
const claimsOf = ({ gameId, referee, buyIn, pot, seats, commitment, proposal }: Game): string =>
  stringify([gameId, referee, buyIn, pot, seats, commitment, { ...proposal, rejection: null }]);

interface ExaminedProps {
  gameId: bigint;
  game: Game;
  onSent: () => Promise<void>;
}

function Examined({ gameId, game, onSent }: ExaminedProps): VNode {
  const site = useSite();
  const check = useApprover();
  const { approver } = check;
  const { status, proposal } = game;
  const isUndecided = UNDECIDED.includes(status);
  const claims = claimsOf(game);

  const hasResult = proposal !== null && !isCalledOff(status);
  const preview = useLoad(hasResult ? () => previewLatest(site, gameId, game) : undefined, claims);
  const transcriptHash = preview.value?.result.transcriptHash ?? zeroHash;
  const transcript = useTranscript(transcriptHash);
  const toReplay = hasRuleSets(site) ? transcript.bytes : undefined;
  const reviewing = approver && isUndecided ? () => reviewLatest(site, approver, gameId, game, toReplay) : undefined;
  const review = useLoad(reviewing, `${approver?.key} ${claims} ${toReplay !== undefined}`);
  const failed = [preview, review].find(({ error }) => error !== undefined);
  const shown = failed?.error instanceof ProposalMismatch ? undefined : (review.value ?? preview.value);
  const memory = memoryOf(site);
  const warnings = [
    ...(CAN_BE_CALLED_OFF.includes(status) ? memory.objectionsTo({ ...game, gameId }) : []),
    ...(shown && isUndecided ? shown.warnings : []),
  ];
  // No control is drawn before the review has ended, or the approve button could appear under a finger.
  const isExamined = !isUndecided || review.value !== undefined || failed !== undefined;
  const signer = approver && { gameId, connection: approver, onSent };

  return (
    <>
      {/* A rejection that the oracle shows is among the reasons. */}
      <Warnings warnings={warnings.filter(({ code }) => code !== "rejected" || !proposal?.rejection)} />
      <div class="columns">
        <div class="summary">
          <Reasons game={game} />
          {shown && isUndecided && shown.result.revision > 1 && <RevisionCard preview={shown} />}
          <Figures game={{ ...game, deadline: review.value?.deadline ?? game.deadline }} />
          {shown && <PayoutCard status={status} preview={shown} />}
          <PaymentsCard game={game} />
          {isUndecided && (transcriptHash !== zeroHash || transcript.finding !== "none") && (
            <TranscriptCheck transcript={transcript} />
          )}
        </div>
        <div class="panel">
          <Card title={isUndecided ? "Your decision" : "Progress"}>
            {!isUndecided && <Progress gameId={gameId} game={game} />}
            {failed && <Refusal check={failed} />}
            {!failed && shown && isUndecided && (
              <Approval
                key={shown.resultHash}
                preview={shown}
                review={review.value && withObjections(memory, game, review.value)}
                signer={signer}
                transcript={transcript.finding}
              />
            )}
            {signer && isExamined && proposal && isUndecided && (
              <Rejection signer={signer} resultHash={proposal.resultHash} />
            )}
            {signer && isExamined && CAN_BE_CALLED_OFF.includes(status) && <CallOff signer={signer} />}
            {CAN_BE_CALLED_OFF.includes(status) && (
              <ApproverGate check={check} purpose={isUndecided ? "to check and decide" : "to call this game off"} />
            )}
          </Card>
        </div>
        <div class="details">
          <Evidence game={game} preview={shown} />
        </div>
      </div>
    </>
  );
}

function Warnings({ warnings }: { warnings: Warning[] }): VNode {
  return (
    <>
      {warnings.map((warning) => (
        <Notice tone="warn" title={headlineOf(warning)}>
          {warning.detail}
        </Notice>
      ))}
    </>
  );
}
