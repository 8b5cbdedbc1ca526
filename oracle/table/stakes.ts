// A table in four steps, for a match that has a name, rules of its own and no ballots.
import { type Hex, sha256 } from "viem";
import { gameIdOf } from "../protocol/game-name.ts";
import { openTable, type TableOptions } from "./open.ts";
import type { Table } from "./table.ts";

export interface Entrant {
  /** The player's public name, as the match's own server has authenticated it. */
  handle: string;
  wallet: string;
  /** The wallet's signature of `Join` for that handle. */
  signature: string;
}

export interface Stakes {
  table: Table;
  /** Asks for a seat. `tell` hears the outcome. */
  admit(entrant: Entrant): Promise<void>;
  /** Starts with those who are seated, and resolves with their names. With too few, all are refunded instead. */
  start(): Promise<string[] | undefined>;
  /** Names the winners, who share the prize once the approver agrees. Announce the hash that this resolves with. */
  finish(winners: string[], replay: Uint8Array): Promise<Hex>;
  /** Gives every deposit back. After the start, that too waits for the approver. */
  abandon(): Promise<void>;
}

/** By default, a match has 2 to 12 seats, and its rules are labelled "match". */
export interface Match
  extends
    Pick<TableOptions, "referee" | "buyIn" | "database" | "depositMs" | "minSeats">,
    Partial<Pick<TableOptions, "rules" | "seats">> {
  /** The match's name. Its hash is the game's id, so players need be told nothing else. */
  matchId: string;
  tell: (handle: string, news: string) => void;
}

/** Called again after a crash, it takes the same match up. */
export async function openStakes(match: Match): Promise<Stakes> {
  const { matchId, tell, rules = "match", seats = 12, minSeats = 2, ...options } = match;
  const table = await openTable({
    ...options,
    gameId: gameIdOf(matchId),
    rules,
    seats,
    minSeats,
    announcement: { title: matchId },
    onEvent(event) {
      if (event.type === "seated") tell(event.handle, `You have a seat, as ${event.name}.`);
      if (event.type === "turned_away") tell(event.handle, event.detail);
    },
  });

  return {
    table,
    admit: (entrant) => table.claim({ ...entrant, name: entrant.handle }),
    async start() {
      await table.close();
      return (await table.locked())?.map(({ name }) => name);
    },
    finish: (winners, replay) => table.result({ winners, transcriptHash: sha256(replay) }),
    abandon: () => table.cancel("The match was abandoned."),
  };
}
