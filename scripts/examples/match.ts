// Stakes for a game that is not The Island: a twelve-seat match with its own ids, its own rules and no ballots.
// It uses only the package's public exports: outside this repository, import from "island-escrow/table".
import { type Hex, keccak256, sha256, stringToBytes } from "viem";
import { openTable, type Table, type TableOptions } from "../../oracle/table/index.ts";

/** Players work it out the same way, so the match's id is all that they need to be told. */
export const gameIdOf = (matchId: string): bigint => BigInt(keccak256(stringToBytes(matchId)));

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
  /** Starts with those who are seated, and resolves with their names. With fewer than two, all are refunded instead. */
  start(): Promise<string[] | undefined>;
  /** Names the winners, who share the prize once the approver agrees. Announce the hash that this resolves with. */
  finish(winners: string[], replay: Uint8Array): Promise<Hex>;
  /** Gives every deposit back. After the start, that too waits for the approver. */
  abandon(): Promise<void>;
}

export interface Match extends Pick<TableOptions, "referee" | "buyIn" | "database" | "depositMs"> {
  matchId: string;
  tell: (handle: string, news: string) => void;
}

/** Called again after a crash, it takes the same match up. */
export async function openStakes({ matchId, tell, ...options }: Match): Promise<Stakes> {
  const table = await openTable({
    ...options,
    gameId: gameIdOf(matchId),
    rules: "example-match-v1",
    seats: 12,
    minSeats: 2,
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
