// The rest of a game's page: what its referee says of it, who has deposited, and its record.
import type { VNode } from "preact";
import { type Game, isCalledOff, isFinished } from "../../protocol/documents.ts";
import { Card, type Fact, Facts, Hash, Lines, Muted, Name, OutLink, Row } from "../components/basics.tsx";
import { Transaction } from "../components/money.tsx";
import { TimeLeft } from "../components/time.tsx";
import { useNow } from "../hooks/clock.ts";
import { useSite } from "../site.ts";
import { heldDeposits } from "../words/game.ts";
import { dateOf } from "../words/time.ts";

/** A referee's https: or mailto: address. It is its own label, so that one link cannot pass for another. */
export function Address({ url }: { url: string }): VNode {
  return (
    <OutLink href={url}>
      <Hash value={url} />
    </OutLink>
  );
}

const HOW_TO_JOIN = "Deposit on this page. It then writes the message that you send to";

export function AnnouncementCard({ game }: { game: Game }): VNode | null {
  const now = useNow(1_000);
  if (!game.announcement) return null;
  const { description, seatsTaken, seatsFree, deadline, deadlineLabel } = game.announcement;
  const { joinUrl, rulesUrl, transcriptUrl } = game.announcement;
  const isOpen = game.status === "open";
  const isAhead = deadline > now && !isFinished(game.status);
  const rows: Fact[] = [
    ["To join", isOpen && joinUrl && [HOW_TO_JOIN, <Address url={joinUrl} />]],
    ["Seats", isOpen && seatsTaken + seatsFree > 0 && `${seatsTaken} taken, ${seatsFree} free`],
    ["Next deadline", isAhead && ["In ", <TimeLeft until={deadline} />, ": ", <Name>{deadlineLabel}</Name>]],
    ["Rules", rulesUrl && <Address url={rulesUrl} />],
    ["Transcript", transcriptUrl && <Address url={transcriptUrl} />],
  ];
  return (
    <Card title="About this game">
      <Lines text={description} />
      <Facts rows={rows} />
      <Muted>These are the referee's own words. They decide nothing about money.</Muted>
    </Card>
  );
}

export function DepositsCard({ game }: { game: Game }): VNode | null {
  const deposits = heldDeposits(game);
  const isBeforeLock = game.status === "open" || game.status === "locking";
  if (isCalledOff(game.status) || (deposits.length === 0 && !isBeforeLock)) return null;
  return (
    <Card title={`${isBeforeLock ? "Deposits" : "Deposits without a seat"} (${deposits.length})`}>
      {deposits.length === 0 && <Muted>The escrow holds none for this game.</Muted>}
      <ul class="rows">
        {deposits.map(({ wallet }) => (
          <Row>
            <Hash value={wallet} />
          </Row>
        ))}
      </ul>
    </Card>
  );
}

export function RecordCard({ game }: { game: Game }): VNode {
  const { root } = useSite();
  const { gameId, referee, deadline, status, proposal, transactions } = game;
  const steps = transactions.filter(({ kind }) => kind !== "deposit" && kind !== "refund");
  const rows: Fact[] = [
    ["Game id", <Hash value={String(gameId)} />],
    ["Referee", <Hash value={referee} />],
    ["Expires into refunds", deadline !== null && !isFinished(status) && dateOf(deadline)],
    ["Result hash", proposal && !isCalledOff(status) && <Hash value={proposal.resultHash} />],
    ...steps.map(({ kind, hash }): Fact => [`The ${kind} transaction`, hash && <Transaction hash={hash} />]),
  ];
  return (
    <Card title="Receipt">
      <Facts rows={rows} />
      <a class="button" href={`${root}v1/games/${gameId}/receipt`} download={`receipt-${gameId}.json`}>
        Download the receipt
      </a>
      <Muted>It holds every signed message. With it and any RPC, anyone can check where the money went.</Muted>
    </Card>
  );
}
