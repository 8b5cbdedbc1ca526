// A referee for The Island, as an example to copy. It uses only the package's public client: outside this repository,
// import from "island-escrow". A real one would talk to its agents by email, and keep the rules' clock.
import { type Address, sha256, toBytes } from "viem";
import {
  type Ballot,
  formatUsdc,
  type Game,
  houseBot,
  ISLAND_RULES,
  recount,
  type Referee,
  type Seat,
} from "../client/index.ts";

const SEATS = 6;
const BOTS = ["ELM", "FIR", "GORSE", "HAZEL", "IVY"];

/** Someone who sends a JOIN. */
export interface Agent {
  name: string;
  wallet: Address;
  isHost: boolean;
  answersPing: boolean;
}

export interface JoinMail extends Agent {
  /** The mail's sender. */
  from: string;
  /** The wallet's signature of `Join`, with that sender as the handle. */
  signature: string;
}

/** The referee's view of the outside. */
export interface World {
  /** The JOINs of the join window, as they arrive. */
  joins: () => AsyncIterable<JoinMail>;
  ballotOf: (stage: string, voter: string, candidates: string[]) => string;
  announce: (news: string) => void;
}

/** Runs one game, up to the point where it waits for the approver. */
export async function runGame(referee: Referee, gameId: bigint, buyIn: bigint, world: World): Promise<Game> {
  await referee.open({ gameId, buyIn });
  await referee.waitFor(gameId, "open");
  world.announce(`Game ${gameId} is open, with a buy-in of ${formatUsdc(buyIn)}.`);

  const seats = await fillTable(referee, gameId, world);
  await referee.lock({ gameId, seats });
  const { pot } = await referee.waitFor(gameId, "locked");
  world.announce(`The table is locked, with ${formatUsdc(pot)} in the pot.`);

  const ballots = play(seats, world);
  const { winners } = recount({ seats, ballots });
  const transcriptHash = sha256(toBytes(JSON.stringify(ballots)));
  const game = await referee.result({ gameId, rules: ISLAND_RULES, seats, ballots, winners, transcriptHash });
  world.announce(`${winners.join(" and ") || "Nobody"} wins. The result's hash is ${game.proposal?.resultHash}.`);
  return game;
}

async function fillTable(referee: Referee, gameId: bigint, { joins, announce }: World): Promise<Seat[]> {
  const seats: Seat[] = [];
  for await (const { name, wallet, isHost, answersPing, from, signature } of joins()) {
    const proof = await referee.checkJoin({ gameId, handle: from, wallet, signature });
    const verdict = proof.ok ? await referee.verdict(wallet, { gameId }) : undefined;
    const deposit = verdict?.ok && verdict.deposits[0];
    if (!deposit) {
      announce(`${name} is turned away: ${(verdict ?? proof).detail}`);
    } else if (!answersPing) {
      await referee.release({ gameId, wallet, depositTransaction: deposit.transactionHash });
      announce(`${name} fails the PING, and gets the deposit back.`);
    } else {
      seats.push({ name, kind: isHost ? "host" : "player", wallet });
      announce(
        isHost
          ? `${name}, the host, joins late and is seated.`
          : `${name} has deposited, answers the PING and is seated.`,
      );
    }
    if (seats.length === SEATS) break;
  }
  const bots = BOTS.slice(0, SEATS - seats.length);
  if (bots.length > 0) announce(`House bots take the rest: ${bots.join(" and ")}.`);
  return [...seats, ...bots.map(houseBot)];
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
