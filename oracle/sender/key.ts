// The operator's key, which may be a service far away. It gets a time limit, and a rest after each failure.
import {
  type Address,
  type Hex,
  isAddressEqual,
  type LocalAccount,
  recoverTransactionAddress,
  type TransactionSerializableEIP1559,
  type TransactionSerialized,
} from "viem";
import { printable, withoutSecrets } from "../protocol/text.ts";
import type { Clock } from "../protocol/time.ts";
import { explain } from "../rpc/errors.ts";

const TIME_LIMIT_MS = 10_000;
const FIRST_REST_MS = 1_000;
const LONGEST_REST_MS = 15_000;

/** Safe to log. It may name the signing service's account, so it is not for a reply. */
export class SignerError extends Error {
  override readonly name = "SignerError";
}

export class OperatorKey {
  readonly address: Address;
  /** How many signatures have failed since the process began. */
  failures = 0;
  /** When to ask again. It is undefined while the key works. */
  retryAt: number | undefined;

  readonly #account: LocalAccount;
  readonly #clock: Clock;
  readonly #signal: AbortSignal;
  #restMs = FIRST_REST_MS;

  constructor(account: LocalAccount, clock: Clock, signal: AbortSignal) {
    this.address = account.address;
    this.#account = account;
    this.#clock = clock;
    this.#signal = signal;
  }

  get isFailing(): boolean {
    return this.retryAt !== undefined;
  }

  /**
   * Asks for all the signatures at once. Returns those before the first that fails, and throws if there are none.
   * Never call this inside a database transaction.
   */
  async sign(transactions: TransactionSerializableEIP1559[]): Promise<TransactionSerialized[]> {
    try {
      const signed = await this.#signInTime(transactions);
      // A check takes three times as long as a signature. A key in this process cannot change, so one is enough for it.
      for (const raw of this.#account.source === "privateKey" ? signed.slice(-1) : signed) await this.#requireOwn(raw);
      if (signed.length < transactions.length) this.failures += 1;
      this.retryAt = undefined;
      this.#restMs = FIRST_REST_MS;
      return signed;
    } catch (error) {
      this.#signal.throwIfAborted();
      this.failures += 1;
      this.retryAt = this.#clock.now() + this.#restMs;
      this.#restMs = Math.min(2 * this.#restMs, LONGEST_REST_MS);
      // The signer is not our code, so its words may hold anything.
      const words = printable(withoutSecrets(explain(error)).slice(0, 300));
      throw new SignerError(`The operator's key did not sign. ${words}`);
    }
  }

  /** Learns whether the key works again, from a transaction that has no gas and so can never be mined. */
  async test(chainId: number): Promise<void> {
    await this.sign([{ type: "eip1559", chainId, to: this.address, nonce: 0, gas: 0n, maxFeePerGas: 0n }]);
  }

  /** Bytes of another key would be stored, and would then hold our nonce for ever. */
  async #requireOwn(serializedTransaction: TransactionSerialized): Promise<void> {
    const signer = await recoverTransactionAddress({ serializedTransaction });
    if (!isAddressEqual(signer, this.address)) throw new Error(`It signed as ${signer}, not as ${this.address}.`);
  }

  async #signInTime(transactions: TransactionSerializableEIP1559[]): Promise<TransactionSerialized[]> {
    const done = new AbortController();
    const timeUp = this.#clock.sleep(TIME_LIMIT_MS, AbortSignal.any([this.#signal, done.signal])).then(() => {
      throw new Error(`It gave no answer in ${TIME_LIMIT_MS / 1000} s.`);
    });
    const signOne = async (transaction: TransactionSerializableEIP1559): Promise<Hex> =>
      this.#account.signTransaction(transaction);
    const results = await Promise.allSettled(transactions.map((one) => Promise.race([signOne(one), timeUp])));
    done.abort();

    const signed: TransactionSerialized[] = [];
    for (const result of results) {
      if (result.status === "fulfilled") signed.push(result.value as TransactionSerialized);
      else if (signed.length > 0) break;
      else throw result.reason;
    }
    return signed;
  }
}
