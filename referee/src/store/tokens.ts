// Seat tokens. Each plays one wallet's seat in one game.
import type { Database } from "better-sqlite3";
import type { Address } from "viem";
import { hashOfSecret, newSecret } from "../game/secrets.ts";

export interface TokenSeat {
  gameId: bigint;
  wallet: Address;
}

export class Tokens {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** The seat's earlier token stops working. */
  issue(prefix: string, { gameId, wallet }: TokenSeat, now: number): string {
    const token = newSecret(prefix);
    const replace = this.#database.prepare("insert or replace into tokens values (?, ?, ?, ?)");
    replace.run(String(gameId), wallet, hashOfSecret(token), now);
    return token;
  }

  seatOf(token: string): TokenSeat | undefined {
    const select = `select game, wallet from tokens where hash = ?`;
    const row = this.#database.prepare<[string], { game: string; wallet: Address }>(select).get(hashOfSecret(token));
    return row && { gameId: BigInt(row.game), wallet: row.wallet };
  }
}
