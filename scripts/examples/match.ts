// Stakes for a game that is not The Island: a twelve-seat match with its own ids, its own rules and no ballots.
// It uses only the package's public client: outside this repository, import from "island-escrow".
import { getAddress, type Hex, keccak256, sha256, stringToBytes } from "viem";
import type { Game, JoinVerdict, Referee, Seat } from "../../oracle/client/index.ts";

const SEATS = 12;
const RULES = "example-match-v1";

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
  gameId: bigint;
  /** Seats a player who owns a deposit, while there is room. Deposits with no seat go back after the start. */
  admit(entrant: Entrant): Promise<JoinVerdict>;
  /** Locks the table. Play once it resolves. */
  start(): Promise<void>;
  /** Names the winners, who share the prize once the approver agrees. Announce the proposal's `resultHash`. */
  finish(winners: string[], replay: Uint8Array): Promise<Game>;
  /** Gives every deposit back. After the start, that too waits for the approver. */
  abandon(): Promise<Game>;
}

export async function openStakes(referee: Referee, matchId: string, buyIn: bigint): Promise<Stakes> {
  const gameId = gameIdOf(matchId);
  const seats: Seat[] = [];
  let started = false;
  const report = (winners: string[], transcriptHash?: Hex): Promise<Game> =>
    referee.result({ gameId, rules: RULES, seats, winners, transcriptHash });

  await referee.open({ gameId, buyIn });
  await referee.waitFor(gameId, "open");

  return {
    gameId,

    async admit(entrant) {
      const proof = await referee.checkJoin({ ...entrant, gameId });
      if (!proof.ok) return proof;
      const [name, wallet] = [entrant.handle, getAddress(entrant.wallet.toLowerCase())];
      const verdict = await referee.verdict(wallet, { gameId });
      if (!verdict.ok) return verdict;

      // Nothing is awaited from here on, so two entrants cannot both take the last seat.
      if (started || seats.length === SEATS) return { ok: false, detail: "The match takes no more players." };
      if (seats.some((seat) => seat.wallet === wallet || seat.name.toLowerCase() === name.toLowerCase()))
        return { ok: false, detail: "That wallet or that name has a seat already." };
      seats.push({ name, kind: "player", wallet });
      return { ok: true, detail: `You have seat ${seats.length} of ${SEATS}.` };
    },

    async start() {
      started = true;
      await referee.lock({ gameId, seats });
      await referee.waitFor(gameId, "locked");
    },

    finish: (winners, replay) => report(winners, sha256(replay)),

    async abandon() {
      const { status } = await referee.game(gameId);
      return status === "open" ? referee.cancel({ gameId, reason: "The match was abandoned." }) : report([]);
    },
  };
}
