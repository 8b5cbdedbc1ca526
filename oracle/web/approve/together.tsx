// Several games with no warning, on one screen. Each is checked by itself, and gets a signature of its own.
import pMap from "p-map";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Review } from "../../client/approver/review.ts";
import { explainBallots } from "../../client/ballots.ts";
import { formatUsdc } from "../../protocol/amounts.ts";
import type { Game } from "../../protocol/documents.ts";
import { Button, Card, Form, Muted, Notice, Tick } from "../components/basics.tsx";
import { PayoutRows } from "../components/result.tsx";
import { isUnanswered } from "../components/trouble.tsx";
import { useLoad } from "../hooks/load.ts";
import { useSite } from "../site.ts";
import type { Connection } from "../wallet/connection.ts";
import { explainFailure } from "../wallet/errors.ts";
import { type Errand, useAct } from "../wallet/prompt.tsx";
import { counted } from "../words/names.ts";
import { ResultHash } from "./approval.tsx";
import { approve, isRejected, reviewLatest } from "./checks.ts";
import { ApproverGate, useApprover } from "./gate.tsx";

/** More than this is not read with care. */
const MOST_GAMES = 20;
/** A review takes about ten calls, and a wallet's provider limits their rate. */
const REVIEWS_AT_ONCE = 2;

/** Only the approver's own check decides that a game is clean. The oracle's list is no more than a hint. */
const HAS_WARNING = new Error("Your own check finds a warning. Open the game to read it.");

interface TogetherProps {
  waiting: Game[];
  onSent: () => Promise<void>;
}

const isClean = (game: Game): boolean =>
  game.proposal !== null && game.proposal.warnings.length === 0 && !isRejected(game);

const hashOf = ({ proposal }: Game): string => proposal?.resultHash ?? "";

export function Together({ waiting, onSent }: TogetherProps): VNode | null {
  const check = useApprover();
  // The games are fixed when the review begins, so that none joins it unread.
  const [chosen, setChosen] = useState<Game[]>([]);
  const clean = waiting.filter(isClean).slice(0, MOST_GAMES);
  const isUnderWay = chosen.some((game) => waiting.map(hashOf).includes(hashOf(game)));
  if (!isUnderWay && clean.length < 2) return null;

  return (
    <Card title="Review together">
      {check.approver && isUnderWay && (
        <Reviews
          key={check.approver.key}
          connection={check.approver}
          chosen={chosen}
          waiting={waiting}
          onSent={onSent}
        />
      )}
      {check.approver && isUnderWay && <Button onPress={() => setChosen([])}>Put these away</Button>}
      {check.approver && !isUnderWay && (
        <Button kind="main" onPress={() => setChosen(clean)}>
          Review {clean.length} games that have no warning
        </Button>
      )}
      <ApproverGate check={check} purpose="to review the games that have no warning together" />
    </Card>
  );
}

interface Outcome {
  game: Game;
  review?: Review;
  error?: unknown;
}

function Reviews({
  connection,
  chosen,
  waiting,
  onSent,
}: TogetherProps & { connection: Connection; chosen: Game[] }): VNode {
  const site = useSite();
  const act = useAct();
  const [ticked, setTicked] = useState<string[]>([]);
  // A run of prompts skips a game that has been unticked meanwhile, and ends when this is put away.
  const stillTicked = useRef(ticked);
  useLayoutEffect(() => {
    stillTicked.current = ticked;
    return () => void (stillTicked.current = []);
  }, [ticked]);
  const examine = (game: Game): Promise<Outcome> =>
    reviewLatest(site, connection, game.gameId, game).then(
      (review) => (review.warnings.length > 0 ? { game, error: HAS_WARNING } : { game, review }),
      (error: unknown) => ({ game, error }),
    );
  const outcomes = useLoad(() => pMap(chosen, examine, { concurrency: REVIEWS_AT_ONCE }), connection.key);
  if (!outcomes.value) return <Muted>Checking each game against the chain…</Muted>;

  // One that has been approved, rejected or revised since then drops out.
  const current = outcomes.value.filter(({ game }) => waiting.map(hashOf).includes(hashOf(game)));
  const wanted = current.flatMap(({ review }) => (review && ticked.includes(review.resultHash) ? review : []));
  const total = wanted.reduce((sum, { pot }) => sum + pot, 0n);

  async function approveEach(errand: Errand): Promise<void> {
    for (const review of wanted) {
      if (stillTicked.current.includes(review.resultHash))
        await approve(site, connection, errand, review).finally(onSent);
    }
  }

  return (
    <Form onSubmit={() => act(approveEach)}>
      {current.map(({ game: { gameId }, review, error }) =>
        review ? (
          <div key={String(gameId)} class="stack review">
            <Tick value={review.resultHash} ticked={ticked} onChange={setTicked}>
              Game {String(gameId)}, with a pot of {formatUsdc(review.pot)}
            </Tick>
            <PayoutRows preview={review} />
            <Muted>{explainBallots(review)}</Muted>
            <ResultHash preview={review} />
          </div>
        ) : (
          <Notice
            key={String(gameId)}
            tone={isUnanswered(error) ? "warn" : "bad"}
            title={`${isUnanswered(error) ? "Could not check" : "Do not approve"} game ${gameId}`}
          >
            {explainFailure(error)}
          </Notice>
        ),
      )}
      {current.some(({ error }) => isUnanswered(error)) && (
        <Button onPress={() => void outcomes.reload()}>{outcomes.isBusy ? "Checking…" : "Check again"}</Button>
      )}
      <Button kind="main" disabled={wanted.length === 0}>
        {wanted.length === 0
          ? "Tick the games to approve"
          : `Approve ${counted(wanted.length, "game")}: ${formatUsdc(total)}`}
      </Button>
      <Muted>Your wallet asks for one signature a game. Each approval is final.</Muted>
    </Form>
  );
}
