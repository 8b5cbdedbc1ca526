// The lists of games that the players' pages are made of.
import type { ComponentChildren, VNode } from "preact";
import type { Address } from "viem";
import { queryString } from "../../client/request.ts";
import { formatUsdc } from "../../protocol/amounts.ts";
import { type Game, type GameFilters, isCalledOff, isFinished, type WalletGames } from "../../protocol/documents.ts";
import { Badge, Button, Muted, Name, Names, StatusBadge } from "../components/basics.tsx";
import { Entry } from "../components/entry.tsx";
import { TimeLeft } from "../components/time.tsx";
import { OracleTrouble } from "../components/trouble.tsx";
import { useNow } from "../hooks/clock.ts";
import type { Loaded } from "../hooks/load.ts";
import { type Page, useLivePages } from "../hooks/pages.ts";
import { usePlace } from "../hooks/place.ts";
import { useSite } from "../site.ts";
import { heldDeposits, isBotsWin, unpaidOf } from "../words/game.ts";
import { counted } from "../words/names.ts";

const limit = 20;

interface ListProps {
  /** What tells it from the page's other lists. */
  subject: string;
  list: [Loaded<Page<unknown>>, showMore: () => void];
  entries: VNode[] | undefined;
  whenEmpty: string;
}

function List({ subject, list: [live, showMore], entries, whenEmpty }: ListProps): VNode {
  const hasMore = live.value !== undefined && live.value.next !== null;
  const isEmpty = entries?.length === 0 && !hasMore && live.error === undefined;
  const place = usePlace(subject, entries !== undefined);
  return (
    <div class="entries" {...place}>
      <OracleTrouble of={live} />
      {entries}
      {isEmpty && <p class="card muted">{whenEmpty}</p>}
      {hasMore && <Button onPress={showMore}>Show older games</Button>}
    </div>
  );
}

export function GameList({ filters, whenEmpty }: { filters: GameFilters; whenEmpty: string }): VNode {
  const subject = `games${queryString({ ...filters })}`;
  const list = useLivePages((oracle, after) => oracle.games({ ...filters, after, limit }), subject);
  const entries = list[0].value?.games.map((game) => <GameEntry key={String(game.gameId)} game={game} />);
  return <List subject={subject} list={list} entries={entries} whenEmpty={whenEmpty} />;
}

function GameEntry({ game }: { game: Game }): VNode {
  const { gameId, status, pot, buyIn, announcement } = game;
  const hasPot = pot > 0n && !isCalledOff(status);
  return (
    <Entry
      href={`${useSite().root}games/${gameId}`}
      gameId={gameId}
      title={announcement?.title}
      badges={[<StatusBadge status={status} />, unpaidOf(game) > 0n && <Badge tone="warn">not all paid</Badge>]}
      sum={hasPot ? ["pot", pot] : ["buy-in", buyIn]}
    >
      <Muted>{newsOf(game)}</Muted>
      {!isFinished(status) && <Countdown game={game} />}
    </Entry>
  );
}

function newsOf(game: Game): ComponentChildren {
  const { status, seats, proposal, announcement } = game;
  const result = proposal?.result.message;
  if (isCalledOff(status)) return "Every deposit goes back in full";
  if (status === "settled" && result && isBotsWin(result)) return "Only house bots won, so the players shared the pot";
  if (status === "settled" && result) return ["Won by ", <Names names={result.winners} />];
  if (status !== "open" && seats.length > 0) return counted(seats.length, "seat");

  const { seatsTaken = 0, seatsFree = 0 } = announcement ?? {};
  if (seatsTaken + seatsFree > 0) return `${seatsFree} of ${counted(seatsTaken + seatsFree, "seat")} free`;
  return counted(heldDeposits(game).length, "deposit");
}

/** To the referee's next deadline or, without one, to the game's expiry. */
function Countdown({ game }: { game: Game }): VNode | null {
  const { deadline = 0, deadlineLabel } = game.announcement ?? {};
  if (deadline > useNow(1_000))
    return (
      <Muted>
        In <TimeLeft until={deadline} />: <Name>{deadlineLabel || "the next deadline"}</Name>
      </Muted>
    );
  return game.deadline === null ? null : (
    <Muted>
      Expires in <TimeLeft until={game.deadline} />
    </Muted>
  );
}

export function WalletList({ wallet }: { wallet: Address }): VNode {
  const list = useLivePages((oracle, after) => oracle.walletGames(wallet, { after, limit }), wallet);
  const entries = list[0].value?.games.map((game) => <WalletEntry key={String(game.gameId)} game={game} />);
  return <List subject={wallet} list={list} entries={entries} whenEmpty="This wallet has deposited in no game here." />;
}

function WalletEntry({ game }: { game: WalletGames["games"][number] }): VNode {
  const { gameId, title, status, paid, won, refunded, credit, refundable, deposit } = game;
  const received = won + refunded - credit;
  const isOwed = refundable > 0n && status !== "open" && status !== "locking";
  const news = [
    deposit.status === "held" && !isOwed && "Deposited, with no seat yet.",
    deposit.status === "seated" && !isOwed && (status === "settled" ? won === 0n && "Did not win." : "Has a seat."),
    received > 0n && `Received ${formatUsdc(received)}.`,
  ];
  return (
    <Entry
      href={`${useSite().root}games/${gameId}`}
      gameId={gameId}
      title={title}
      badges={[
        <StatusBadge status={status} />,
        credit > 0n && <Badge tone="warn">{formatUsdc(credit)} to claim</Badge>,
        isOwed && <Badge tone="warn">{formatUsdc(refundable)} to take back</Badge>,
      ]}
      sum={["paid in", paid]}
    >
      <Muted>{news.filter(Boolean).join(" ")}</Muted>
    </Entry>
  );
}
