// Every game whose pot is running towards its expiry, the most urgent first. Then the returns that wait.
import type { VNode } from "preact";
import type { OracleClient } from "../../client/oracle.ts";
import type { Game, GameStatus } from "../../protocol/documents.ts";
import type { ReturnDocument } from "../../protocol/returns.ts";
import { Badge, Muted, Names, Notice } from "../components/basics.tsx";
import { Entry } from "../components/entry.tsx";
import { Live } from "../components/layout.tsx";
import { TimeLeft, TimeSince } from "../components/time.tsx";
import { OracleTrouble } from "../components/trouble.tsx";
import { useLive } from "../hooks/live.ts";
import { readPages } from "../hooks/pages.ts";
import { useTitle } from "../hooks/title.ts";
import { useSite } from "../site.ts";
import { counted } from "../words/names.ts";
import { headlineOf } from "../words/warnings.ts";
import { warningsOn } from "./checks.ts";
import { linkTo } from "./links.ts";
import { Returns } from "./returns.tsx";
import { Together } from "./together.tsx";

const MOST_PAGES = 20;

/** In the order in which a game passes through them, and read in that order, so that none slips between two lists. */
const STATUSES: GameStatus[] = ["locked", "awaiting_approval", "rejected", "settling"];

interface Queue {
  games: Game[];
  isWhole: boolean;
  returns: ReturnDocument[];
}

async function readQueue(oracle: OracleClient): Promise<Queue> {
  const games = new Map<bigint, Game>();
  let isWhole = true;
  for (const status of STATUSES) {
    const all = await readPages((after) => oracle.games({ status, after, limit: 100 }), MOST_PAGES);
    for (const game of all.games) games.set(game.gameId, game);
    isWhole &&= all.next === null;
  }
  const unpaid = [...games.values()].filter(({ status, problem }) => status !== "settling" || problem);
  unpaid.sort((a, b) => (a.deadline ?? 0) - (b.deadline ?? 0));
  return { games: unpaid, isWhole, returns: await oracle.returns() };
}

export function QueuePage(): VNode {
  return (
    <Live>
      <h1>Approvals</h1>
      <Sections />
    </Live>
  );
}

function Sections(): VNode {
  const live = useLive(readQueue, "queue");
  const { games = [], isWhole = true, returns = [] } = live.value ?? {};
  const having = (wanted: GameStatus): Game[] => games.filter(({ status }) => status === wanted);
  const waiting = having("awaiting_approval");
  const isCurrent = live.value !== undefined && live.error === undefined;
  useTitle(waiting.length > 0 ? `(${waiting.length}) Approvals` : "Approvals");

  return (
    <>
      <OracleTrouble of={live} />
      {!isWhole && (
        <Notice tone="warn" title="There are more games than this page can list. The oldest are left out." />
      )}
      {isCurrent && waiting.length === 0 && returns.length === 0 && (
        <Notice
          tone={games.length === 0 ? "good" : "plain"}
          title={games.length === 0 ? "All clear" : "Nothing to approve"}
        >
          No result is waiting for you. This page shows one as soon as it comes.
        </Notice>
      )}
      <Section title="Approved, but held up" games={having("settling")} />
      <Section title="Waiting for you" games={waiting} />
      <Together waiting={waiting} onSent={live.reload} />
      <Section title="Rejected, and waiting for the referee" games={having("rejected")} />
      <Section title="Being played" games={having("locked")} />
      {returns.length > 0 && <Returns returns={returns} onSent={live.reload} />}
    </>
  );
}

function Section({ title, games }: { title: string; games: Game[] }): VNode | null {
  if (games.length === 0) return null;
  return (
    <section class="entries">
      <h2>
        {title} ({games.length})
      </h2>
      {games.map((game) => (
        <QueueEntry key={String(game.gameId)} game={game} />
      ))}
    </section>
  );
}

/** The first lines of a text that can be long. The game's own page has the whole of it. */
function Excerpt({ text }: { text: string }): VNode {
  return <p class="excerpt">{text.replaceAll(/\s+/g, " ")}</p>;
}

function QueueEntry({ game }: { game: Game }): VNode {
  const site = useSite();
  const { gameId, pot, seats, deadline, proposal, waitingSince, announcement } = game;
  const rejection = proposal?.rejection;
  const warnings = warningsOn(site, game).filter(({ code }) => code !== "rejected" || !rejection);
  const winners = proposal?.result.message.winners;
  return (
    <Entry
      href={linkTo(site, gameId)}
      gameId={gameId}
      title={announcement?.title}
      badges={warnings.map((warning) => (
        <Badge tone="warn">{headlineOf(warning)}</Badge>
      ))}
      sum={["pot", pot]}
    >
      <Muted>
        {winners
          ? ["The referee names ", winners.length > 0 ? <Names names={winners} /> : "nobody"]
          : counted(seats.length, "seat")}
      </Muted>
      {game.problem && <Excerpt text={game.problem.detail} />}
      {rejection && <Excerpt text={`Rejected: ${rejection.reason}`} />}
      {typeof waitingSince === "number" && (
        <Muted>
          Has waited <TimeSince since={waitingSince} />
        </Muted>
      )}
      <Muted>
        Expires in <TimeLeft until={deadline ?? 0} warns />
      </Muted>
    </Entry>
  );
}
