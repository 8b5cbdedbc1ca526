// Stakes for a game that is not The Island: a twelve-seat match with its own name, its own rules and no ballots.
// match-rules.js lets the approver check its winners. Outside this repository, import from "island-escrow/table".
import type { Hex } from "viem";
import { type Entrant, type Match, openStakes } from "../../oracle/table/index.ts";

/** What the match's own server does. */
export interface Server {
  /** The players who ask for a seat, until the match is due to start. */
  entrants: () => AsyncIterable<Entrant>;
  /** Resolves with nothing where the match was abandoned. */
  play: (players: string[]) => Promise<{ winners: string[]; replay: Uint8Array } | undefined>;
}

/** Resolves with the result's hash, to announce. It has none where too few came, or the match was abandoned. */
export async function runMatch(match: Match, server: Server): Promise<Hex | undefined> {
  const stakes = await openStakes({ rules: "example-match-v1", seats: 12, ...match });
  try {
    for await (const entrant of server.entrants()) await stakes.admit(entrant);
    const players = await stakes.start();
    if (!players) return undefined;

    const outcome = await server.play(players);
    if (outcome) return await stakes.finish(outcome.winners, outcome.replay);
    await stakes.abandon();
    return undefined;
  } finally {
    stakes.table.stop();
  }
}
