// Uses of the operator's key that did not come from this database. The escrow's events show those that matter most,
// even from a delegated account, whose calls spend no nonce. The nonce shows all the others.
//
// However many one look finds, they make one finding, named after the newest. So a restore from an old backup, whose
// missing transactions look just like a thief's, gives one of each, and a new database gives none.
import type { Address, Hex } from "viem";
import { type Cursor, readCursor } from "../store/cursor.ts";
import { lastFeedId } from "../store/feed.ts";
import type { Db } from "../store/store.ts";
import {
  findForeignCalls,
  findReorgSince,
  findTransactionBefore,
  lastCallBy,
  readAttemptsFrom,
} from "../store/watch.ts";
import type { Running } from "./context.ts";

/** A new process looks back at least this far, for what the last one had not got to when it ended. */
const OVERLAP_MS = 600_000;

export interface Finding {
  cause: string;
  text: string;
  foundAt: number;
}

const andEarlier = ({ length }: unknown[]): string => (length > 1 ? `, nor ${length - 1} before it` : "");

export class ForeignTransactions {
  readonly #oracle: Running;
  readonly #operator: Address;
  readonly #afterBlock: number;
  /** The first nonce that has not been accounted for. */
  #nonce: number | undefined;
  /** The last call that has had a look, and the feed's last entry at the time. */
  #lookedAt: { serial: number; feedId: number } | undefined;
  #lastCall: Hex | undefined;

  private constructor(oracle: Running, operator: Address, afterBlock: number, nonce: number | undefined) {
    this.#oracle = oracle;
    this.#operator = operator;
    this.#afterBlock = afterBlock;
    this.#nonce = nonce;
  }

  /** Starts at one of the database's own transactions, which covers the time that the oracle was down, or else now. */
  static async follow(oracle: Running, operator: Address, { head }: Cursor): Promise<ForeignTransactions> {
    const own = await oracle.store.read((db) => findTransactionBefore(db, operator, Date.now() - OVERLAP_MS));
    return new ForeignTransactions(oracle, operator, own?.signedAtBlock ?? head.number, own?.nonce);
  }

  async inEscrow({ tip }: Cursor): Promise<Finding | undefined> {
    const { calls, ...lookedAt } = await this.#oracle.store.read(async (db) => {
      const serial = Math.min(tip.serial, (await readCursor(db)).tip.serial);
      const calls = await findForeignCalls(db, await this.#lastSeen(db), serial, this.#afterBlock);
      return { calls, serial, feedId: await lastFeedId(db) };
    });
    this.#lookedAt = lookedAt;

    const last = calls.at(-1);
    if (!last || last.transactionHash === this.#lastCall) return undefined;
    this.#lastCall = last.transactionHash;
    const ofNoGame = last.name === "Returned" ? "a transfer" : "the keys";
    const what = `${last.name.toLowerCase()} ${last.gameId === null ? ofNoGame : `game ${last.gameId}`}`;
    const text = `This oracle did not send the operator's call that ${what}, in ${last.transactionHash}${andEarlier(calls)}.`;
    return { cause: last.transactionHash, text, foundAt: Date.now() };
  }

  /** After a reorg, a serial may name another call. So the look goes back to the last call that the reorg left. */
  async #lastSeen(db: Db): Promise<number> {
    if (!this.#lookedAt) return lastCallBy(db, this.#afterBlock);
    const { serial, feedId } = this.#lookedAt;
    const keptBlock = await findReorgSince(db, feedId);
    return keptBlock === null ? serial : Math.min(serial, await lastCallBy(db, keptBlock));
  }

  async inNonces({ head }: Cursor): Promise<Finding | undefined> {
    const { chain, store } = this.#oracle;
    const address = this.#operator;
    const spent = await chain.client.getTransactionCount({ address, blockHash: head.hash });
    let nonce = Math.min(this.#nonce ?? spent, spent);
    const own = Map.groupBy(await store.read((db) => readAttemptsFrom(db, address, nonce)), (row) => row.nonce);

    const foreign: number[] = [];
    for (; nonce < spent; nonce++) {
      const attempts = own.get(nonce) ?? [];
      const result = attempts[0]?.result;
      // The sender has yet to learn whose transaction took this one.
      if (result === null) break;
      if (result !== "succeeded" && result !== "reverted" && !(await this.#anyMined(attempts))) foreign.push(nonce);
    }
    this.#nonce = nonce;

    const last = foreign.at(-1);
    if (last === undefined) return undefined;
    const text = `This oracle did not send the transaction with nonce ${last} from the operator ${address}${andEarlier(foreign)}.`;
    return { cause: `${address}:${last}`, text, foundAt: Date.now() };
  }

  /** A lagging node can make the sender take its own revert for a lost nonce, so that is asked again. */
  async #anyMined(attempts: { hash: Hex }[]): Promise<boolean> {
    const { client } = this.#oracle.chain;
    for (const { hash } of attempts)
      if (await client.request({ method: "eth_getTransactionReceipt", params: [hash] })) return true;
    return false;
  }
}
