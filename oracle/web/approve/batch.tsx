// The games that are reviewed together: a tick for each, one run of prompts, and what became of each.
import pMap from "p-map";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { approve, withObjections } from "../../client/approver/decide.ts";
import type { Review } from "../../client/approver/review.ts";
import { explainBallots } from "../../client/ballots.ts";
import { formatUsdc } from "../../protocol/amounts.ts";
import { type Game, isFinished } from "../../protocol/documents.ts";
import { Button, Form, Muted, Name, Notice, Tick } from "../components/basics.tsx";
import { PayoutRows } from "../components/result.tsx";
import { isUnanswered, OracleTrouble } from "../components/trouble.tsx";
import { useLive } from "../hooks/live.ts";
import { useLoad } from "../hooks/load.ts";
import { useSite } from "../site.ts";
import type { Connection } from "../wallet/connection.ts";
import { explainFailure, hasCode } from "../wallet/errors.ts";
import { type Errand, useAct } from "../wallet/prompt.tsx";
import { counted, titleOfGame } from "../words/names.ts";
import { ResultHash } from "./approval.tsx";
import { deskOf, memoryOf, reviewLatest } from "./checks.ts";
import { StatusNotice } from "./progress.tsx";

/** A review takes about ten calls, and a wallet's provider limits their rate. */
const REVIEWS_AT_ONCE = 2;

/** Only the approver's own check decides that a game is clean. The oracle's list is no more than a hint. */
const HAS_WARNING = new Error("Your own check finds a warning. Open the game to read it.");

const hashOf = ({ proposal }: Game): string => proposal?.resultHash ?? "";

interface Examined {
  game: Game;
  review?: Review;
  error?: unknown;
}

interface BatchProps {
  connection: Connection;
  chosen: Game[];
  /** All the games that wait now. */
  waiting: Game[];
  onSent: () => Promise<void>;
}

export function Batch({ connection, chosen, waiting, onSent }: BatchProps): VNode {
  const site = useSite();
  const act = useAct();
  // These three go by result hash.
  const [ticked, setTicked] = useState<string[]>([]);
  const [approved, setApproved] = useState<string[]>([]);
  const [failures, setFailures] = useState<Record<string, string>>({});
  // A run of prompts skips a game that has been unticked meanwhile, and ends when this is put away.
  const stillTicked = useRef(ticked);
  useLayoutEffect(() => {
    stillTicked.current = ticked;
    return () => void (stillTicked.current = []);
  }, [ticked]);

  async function examine(game: Game): Promise<Examined> {
    try {
      const review = withObjections(memoryOf(site), game, await reviewLatest(site, connection, game.gameId, game));
      return review.warnings.length > 0 ? { game, error: HAS_WARNING } : { game, review };
    } catch (error) {
      return { game, error };
    }
  }
  const examined = useLoad(() => pMap(chosen, examine, { concurrency: REVIEWS_AT_ONCE }), connection.key);
  if (!examined.value) return <Muted>Checking each game against the chain…</Muted>;

  const isOpen = (game: Game): boolean =>
    waiting.map(hashOf).includes(hashOf(game)) && !approved.includes(hashOf(game));
  const open = examined.value.filter(({ game }) => isOpen(game));
  const wanted = open.flatMap(({ review }) => (review && ticked.includes(review.resultHash) ? review : []));
  const total = wanted.reduce((sum, { pot }) => sum + pot, 0n);

  /** A game that fails holds up no other, but a wallet that says no is asked for nothing more. */
  async function approveOne(errand: Errand, review: Review): Promise<void> {
    const { resultHash } = review;
    const setFailure = (why: string): void => setFailures((before) => ({ ...before, [resultHash]: why }));
    function confirm(): void {
      if (!stillTicked.current.includes(resultHash)) throw new Error("You took its tick away. No approval was sent.");
    }

    setFailure("");
    try {
      await approve(deskOf(site, connection, errand, confirm), site, review);
      setApproved((before) => [...before, resultHash]);
    } catch (error) {
      errand.signal.throwIfAborted();
      setFailure(explainFailure(error));
      if (hasCode(error, "declined") || hasCode(error, "alreadyAsked")) throw error;
    } finally {
      // While this errand runs, another press is dropped. So it must end as soon as its outcome shows.
      void onSent();
    }
  }

  async function approveEach(errand: Errand): Promise<void> {
    for (const review of wanted) if (stillTicked.current.includes(review.resultHash)) await approveOne(errand, review);
  }

  return (
    <Form onSubmit={() => act(approveEach, "approve together")}>
      {examined.value.map(({ game, review, error }) => (
        <div key={hashOf(game)} class="stack review">
          <h3>
            {titleOfGame(game.gameId)} {game.announcement && <Name>{game.announcement.title}</Name>}
          </h3>
          {failures[hashOf(game)] && (
            <Notice tone="warn" title="This approval did not go through">
              {failures[hashOf(game)]}
            </Notice>
          )}
          {!isOpen(game) && <Fate gameId={game.gameId} isApproved={approved.includes(hashOf(game))} />}
          {isOpen(game) && review && <Offer review={review} ticked={ticked} onChange={setTicked} />}
          {isOpen(game) && !review && <Fault error={error} />}
        </div>
      ))}
      {open.some(({ error }) => isUnanswered(error)) && (
        <Button onPress={() => void examined.reload()}>{examined.isBusy ? "Checking…" : "Check again"}</Button>
      )}
      {approved.length > 0 && (
        <Notice title={`You have approved ${approved.length} of these ${chosen.length} games.`} />
      )}
      {open.length > 0 && (
        <>
          <Button kind="main" disabled={wanted.length === 0}>
            {wanted.length === 0
              ? "Tick the games to approve"
              : `Approve ${counted(wanted.length, "game")}: ${formatUsdc(total)}`}
          </Button>
          <Muted>Your wallet asks for one signature a game. Each approval is final.</Muted>
        </>
      )}
    </Form>
  );
}

interface OfferProps {
  review: Review;
  ticked: string[];
  onChange: (ticked: string[]) => void;
}

function Offer({ review, ticked, onChange }: OfferProps): VNode {
  return (
    <>
      <Tick value={review.resultHash} ticked={ticked} onChange={onChange}>
        {titleOfGame(review.gameId)}, with a pot of {formatUsdc(review.pot)}
      </Tick>
      <PayoutRows preview={review} />
      <Muted>{explainBallots(review)}</Muted>
      {review.replay && <Muted>Replayed. {review.replay.findings}</Muted>}
      <ResultHash preview={review} />
    </>
  );
}

function Fault({ error }: { error: unknown }): VNode {
  const isUnchecked = isUnanswered(error);
  return (
    <Notice tone={isUnchecked ? "warn" : "bad"} title={isUnchecked ? "Could not check" : "Do not approve"}>
      {explainFailure(error)}
    </Notice>
  );
}

/** A game that waits no longer as it was reviewed. It is followed to its end. */
function Fate({ gameId, isApproved }: { gameId: bigint; isApproved: boolean }): VNode {
  const latest = useRef<Game | undefined>(undefined);
  const live = useLive(async (oracle): Promise<Game> => {
    const known = latest.current;
    return known && isFinished(known.status) ? known : oracle.game(gameId);
  }, String(gameId));
  latest.current = live.value;
  return (
    <>
      <p>{isApproved ? "You approved it." : "It has changed since this review."}</p>
      <OracleTrouble of={live} />
      {live.value && <StatusNotice gameId={gameId} game={live.value} />}
    </>
  );
}
