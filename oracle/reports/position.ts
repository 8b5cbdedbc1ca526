// What the escrow holds, and for whom, as its events go by. It forgets what is over, so finished games take no memory.
import type { Address, Hex } from "viem";
import { type ChainGame, depositKey, emptyLedger, enter, type EscrowEvent } from "../games/ledger.ts";
import { chainStatusAt } from "../games/status.ts";

/** One deposit or one credit that the escrow has not paid out. */
export interface Debt {
  kind: "deposit" | "credit";
  gameId: bigint;
  wallet: Address;
  amount: bigint;
  /** A deposit is `held` or `seated`. A credit is the `prize`, `fee` or `refund` that the token refused. */
  detail: "held" | "seated" | "refunded" | "prize" | "fee" | "refund";
  /** When it came to be owed, in Unix seconds. The block and the transaction are those of that moment. */
  since: number;
  blockNumber: number;
  transactionHash: Hex;
}

export class Position {
  readonly #ledger = emptyLedger();

  /** Takes the next events, in whole calls. Returns the games that can have no later event, and forgets them. */
  advance(events: EscrowEvent[]): ChainGame[] {
    const { games, deposits } = this.#ledger;
    for (const event of events) {
      enter(this.#ledger, event);
      if (event.name === "Refunded") deposits.delete(depositKey(event.gameId, event.wallet));
      if (event.name === "Settled")
        for (const wallet of games.get(event.gameId)?.seated ?? []) deposits.delete(depositKey(event.gameId, wallet));
    }
    this.#ledger.payouts = this.#ledger.payouts.filter(({ delivered }) => !delivered);

    const now = events.at(-1)?.timestamp ?? 0;
    const isOver = (game: ChainGame): boolean =>
      game.unpaid === 0 && !["open", "locked"].includes(chainStatusAt(game, now));
    const over = this.games().filter(isOver);
    for (const { gameId } of over) games.delete(gameId);
    return over;
  }

  /** Those that are on, or that still hold a deposit. */
  games(): ChainGame[] {
    return [...this.#ledger.games.values()];
  }

  /** Oldest first. */
  debts(): Debt[] {
    const { deposits, payouts } = this.#ledger;
    return [...deposits.values(), ...payouts]
      .sort((a, b) => a.serial - b.serial)
      .map((debt) => ({
        kind: "status" in debt ? "deposit" : "credit",
        gameId: debt.gameId,
        wallet: debt.wallet,
        amount: debt.amount,
        detail: "status" in debt ? debt.status : debt.kind,
        since: debt.timestamp,
        blockNumber: debt.blockNumber,
        transactionHash: debt.transactionHash,
      }));
  }
}
