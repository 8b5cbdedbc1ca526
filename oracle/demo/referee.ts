// A referee for The Island, as an example to copy. It uses only the package's public exports: outside this repository,
// import from "island-escrow" and "island-escrow/table". A real one would talk to its agents by email.
import { sha256, toBytes } from "viem";
import { type Ballot, formatUsdc, ISLAND_RULES, recount, type Seat } from "../client/index.ts";
import {
  type Claim,
  type HouseSeat,
  openTable,
  type Table,
  type TableEvent,
  type TableOptions,
} from "../table/index.ts";

const MINUTE_MS = 60_000;
const BOTS = ["ELM", "FIR", "GORSE", "HAZEL", "IVY"];

/** The referee's view of the outside. */
export interface World {
  /** The JOINs of the join window, as they arrive. */
  joins: () => AsyncIterable<Claim>;
  /** Sends the PING, and does not wait. Whatever reads the PONG tells the table, which otherwise waits 15 minutes. */
  ping: (handle: string, table: Pick<Table, "answered" | "silent">) => Promise<unknown>;
  host: HouseSeat;
  ballotOf: (stage: string, voter: string, candidates: string[]) => string;
  announce: (news: string) => void;
}

type Stakes = Pick<TableOptions, "referee" | "gameId" | "buyIn" | "database" | "depositMs" | "signal">;

/** Runs one game, up to the point where it waits for the approver. Run again after a crash, it carries on. */
export async function runGame(stakes: Stakes, world: World): Promise<void> {
  const table = await openTable({
    ...stakes,
    rules: ISLAND_RULES,
    seats: 6,
    house: [world.host, ...BOTS],
    answerMs: 15 * MINUTE_MS,
    joinWindowMs: 60 * MINUTE_MS,
    topUpMs: 10 * MINUTE_MS,
    announcement: { title: "The Island", joinUrl: "mailto:island@example.com" },
    async onEvent(event, table) {
      for (const news of newsOf(event)) world.announce(news);
      if (event.type === "verified") await world.ping(event.handle, table);
    },
  });
  for await (const join of world.joins()) await table.claim(join);
  await table.close();
  const seats = await table.locked();
  if (!seats) return;

  const ballots = play(seats, world);
  const { winners } = recount({ seats, ballots });
  const resultHash = await table.result({ winners, ballots, transcriptHash: sha256(toBytes(JSON.stringify(ballots))) });
  world.announce(`${winners.join(" and ") || "Nobody"} wins. The result's hash is ${resultHash}.`);
}

function newsOf(event: TableEvent): string[] {
  switch (event.type) {
    case "opened":
      return ["The game takes deposits."];
    case "seated":
      return [`${event.name} has deposited, answers the PING and is seated.`];
    case "turned_away":
      return [`${event.name} is turned away: ${event.detail}`];
    case "locked":
      return [
        ...event.seats
          .filter(({ kind }) => kind !== "player")
          .map(({ name, kind }) => `${name}, ${kind === "host" ? "the host" : "a house bot"}, takes a free seat.`),
        `The table is locked, with ${formatUsdc(event.pot)} in the pot.`,
      ];
    case "cancelled":
      return [`The game is cancelled: ${event.reason}`];
    default:
      return [];
  }
}

function play(seats: Seat[], { ballotOf, announce }: World): Ballot[] {
  const ballots: Ballot[] = [];
  // The recount of the ballots so far says whether a stage is held, and who stands in it.
  const counted = (stage: string) => recount({ seats, ballots }).stages.find((held) => held.stage === stage);

  for (const stage of ["1", "2", "3", "4", "finale", "jury"]) {
    const candidates = counted(stage)?.candidates;
    if (!candidates) continue;
    for (const voter of stage === "jury" ? seats.map(({ name }) => name) : candidates) {
      ballots.push({
        stage,
        voter,
        target: ballotOf(
          stage,
          voter,
          candidates.filter((name) => name !== voter),
        ),
      });
    }
    const ejected = counted(stage)
      ?.left.map(({ name }) => name)
      .join(" and ");
    announce(
      Number(stage)
        ? `Round ${stage}: ${ejected || "nobody"} is ejected.`
        : `The ${stage} votes on ${candidates.join(" and ")}.`,
    );
  }
  return ballots;
}
