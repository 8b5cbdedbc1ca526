// One line for each game that had an event or a cost in the period.
import { entriesOf } from "../games/books.ts";
import type { ChainGame, EscrowEvent } from "../games/ledger.ts";
import { chainStatusAt } from "../games/status.ts";
import type { GasEntry } from "./gas.ts";
import type { Earnings } from "./house.ts";
import { inPages } from "./pages.ts";
import { Position } from "./position.ts";

/** What falls in the period. So the lines add up to the period's totals, and a game's months to the whole game. */
interface Figures {
  deposits: bigint;
  refunds: bigint;
  prizes: bigint;
  fee: bigint;
  /** These two are null for a settled game whose seats are not on record. */
  houseStaked: bigint | null;
  houseWon: bigint | null;
  houseEarned: bigint;
  gasWei: bigint;
}

export interface GameLine extends Figures {
  gameId: bigint;
  /** At the period's end. Null where a call that reverted names a game that was not on chain. */
  status: ReturnType<typeof chainStatusAt> | null;
  /** At the period's end, and so 0 before the lock. */
  pot: bigint;
}

/** The next part of the history. `events` are all of it up to the period's end, and the rest lies in the period. */
export interface Stride {
  events: EscrowEvent[];
  inPeriod: EscrowEvent[];
  earnings: Map<bigint, Earnings>;
  successes: GasEntry[];
}

const NO_FIGURES: Figures = {
  deposits: 0n,
  refunds: 0n,
  prizes: 0n,
  fee: 0n,
  houseStaked: 0n,
  houseWon: 0n,
  houseEarned: 0n,
  gasWei: 0n,
};

/**
 * A game's line is given as soon as the game is over, so only the games that are on are in memory. A call can revert
 * after that, which is why all of the period's `reverts` come first. `closedAt` is the period's last second.
 */
export async function* gameLines(
  strides: AsyncIterable<Stride>,
  reverts: GasEntry[],
  closedAt: number,
): AsyncGenerator<GameLine[]> {
  const position = new Position();
  const pending = new Map<bigint, Figures>();

  function figuresOf(gameId: bigint): Figures {
    const figures = pending.get(gameId) ?? { ...NO_FIGURES };
    pending.set(gameId, figures);
    return figures;
  }

  function addGas(costs: GasEntry[]): void {
    for (const { gameId, wei } of costs) if (gameId !== null) figuresOf(gameId).gasWei += wei;
  }

  function addEvents(events: EscrowEvent[]): void {
    for (const event of events) {
      if (!("gameId" in event)) continue;
      const figures = figuresOf(event.gameId);
      for (const { kind, amount } of entriesOf([event])) {
        if (kind === "deposit") figures.deposits += amount;
        if (kind === "refund") figures.refunds -= amount;
        if (kind === "prize") figures.prizes -= amount;
      }
    }
  }

  function addEarnings(gameId: bigint, { fees, staked, won, earned, gamesWithoutSeats }: Earnings): void {
    const seats =
      gamesWithoutSeats > 0 ? { houseStaked: null, houseWon: null } : { houseStaked: staked, houseWon: won };
    Object.assign(figuresOf(gameId), { fee: fees, ...seats, houseEarned: earned });
  }

  function close(game: ChainGame): GameLine[] {
    const { gameId, pot } = game;
    const figures = pending.get(gameId);
    pending.delete(gameId);
    return figures ? [{ gameId, status: chainStatusAt(game, closedAt), pot, ...figures }] : [];
  }

  addGas(reverts);
  for await (const { events, inPeriod, earnings, successes } of strides) {
    addEvents(inPeriod);
    addGas(successes);
    for (const [gameId, ofGame] of earnings) addEarnings(gameId, ofGame);
    yield position.advance(events).flatMap(close);
  }
  for (const games of inPages(position.games())) yield games.flatMap(close);
  yield [...pending].map(([gameId, figures]) => ({ gameId, status: null, pot: 0n, ...figures }));
}
