// Makes the blocks, and keeps its own record of them, so that nobody has to poll and the node can forget its history.
import { expect } from "chai";
import { parseUnits, toQuantity } from "ethers";
import { callNode } from "../proxy.ts";
import { sleep } from "../wait.ts";

export const CALM_FEE = parseUnits("1", "gwei");
const PLAYERS_FEES = {
  gas: toQuantity(300_000),
  maxFeePerGas: toQuantity(100n * CALM_FEE),
  maxPriorityFeePerGas: "0x1",
};

const BLOCK_MS = 200;
/** Anvil hashes its whole state for each block. As that grows, blocks are spaced out to leave it this share of the time. */
const MINING_SHARE = 0.25;

const WITH_WALLET = ["Deposited", "Refunded"];

/** The name of something that happens once in a game, such as "Deposited 7 0xab…". */
export const factOf = (event, gameId, wallet) => [event, gameId, wallet?.toLowerCase()].filter(Boolean).join(" ");

export class Sequencer {
  baseFee = CALM_FEE;
  /** Since the sequencer began: `{number, transactions, facts}`. A transaction is the pool's, or a player's. */
  blocks = [];
  /** What the escrow's events say on today's chain: `{hash, blockNumber}` by the name of the fact. */
  facts = new Map();
  reorgs = 0;
  /** The players' transactions that wait for a block, in order. */
  queue = [];

  #chain;
  #pool;
  #note;
  #eventNames = new Map();
  #playerNonces = new Map();
  #watchers = new Map();
  #head;
  #time;
  #highestNonce = 0;
  #reorg;
  /** While the chain changes, reads wait, and the change waits for those under way. So none sees half of a change. */
  #change;
  #reads = new Set();

  constructor(chain, pool, note) {
    [this.#chain, this.#pool, this.#note] = [chain, pool, note];
    chain.escrow.interface.forEachEvent(({ name, topicHash }) => this.#eventNames.set(topicHash, name));
  }

  async #rpc(method, ...params) {
    const { result, error } = await callNode(this.#chain.url, { method, params });
    if (error) throw new Error(`The sequencer's ${method} failed: ${error.message}`);
    return result;
  }

  /** A fault for the proxy, to stand just before the node. */
  serve = async (call, next) => {
    while (this.#change) await this.#change;
    if (call.method === "eth_blockNumber") return { result: toQuantity(this.#head) };
    const read = next(call);
    this.#reads.add(read);
    return read.finally(() => this.#reads.delete(read));
  };

  async #alone(change) {
    const changing = Promise.allSettled(this.#reads).then(change);
    this.#change = changing.catch(() => {});
    return changing.finally(() => (this.#change = undefined));
  }

  /** Resolves with a fact's `{hash, blockNumber}` once it is mined. A reorg may take it out again for a while. */
  async seen(fact) {
    if (!this.facts.has(fact)) return new Promise((resolve) => this.#watchers.set(fact, resolve));
    return this.facts.get(fact);
  }

  /**
   * Queues a player's transaction, and resolves once it is mined. It keeps its place among the operator's even in a
   * reorg: after all that were ever mined, and before the rest. So it cannot fail, and nor can they by chance.
   */
  submit({ address: from }, request) {
    return new Promise((onMined) =>
      this.queue.push({ request: { from, ...request }, place: this.#highestNonce, onMined }),
    );
  }

  /** Before the next block, replaces the last `depth` with empty ones. The pool gets back those that `isKept` picks. */
  reorganise(depth, isKept) {
    this.#reorg = { depth, isKept };
  }

  /** Calls off a reorg that has not happened yet. */
  settle() {
    this.#reorg = undefined;
  }

  async start() {
    await this.#rpc("evm_setAutomine", false);
    const { number, timestamp } = await this.#rpc("eth_getBlockByNumber", "latest", false);
    [this.#head, this.#time] = [Number(number), Number(timestamp)];
  }

  async run(signal) {
    for (let fastestMs = [0]; !signal.aborted;) {
      const beat = sleep(Math.max(BLOCK_MS, Math.min(...fastestMs) / MINING_SHARE));
      if (this.#reorg && this.blocks.at(-1)?.transactions.length > 0) await this.#alone(() => this.#rollBack());
      const { baseFee } = this;
      await this.#rpc("anvil_setNextBlockBaseFeePerGas", toQuantity(baseFee));
      const transactions = this.#select(baseFee);
      for (const transaction of transactions) await this.#handOver(transaction);
      await this.#alone(async () => {
        const startedAt = performance.now();
        await this.#mine(transactions);
        fastestMs = [...fastestMs.slice(-19), performance.now() - startedAt];
      });
      await beat;
    }
  }

  #select(baseFee) {
    const transactions = [];
    const takePlayersBefore = (nonce) => {
      while (this.queue[0]?.place <= nonce) transactions.push(this.queue.shift());
    };
    for (const transaction of this.#pool.drain(baseFee)) {
      takePlayersBefore(transaction.nonce);
      transactions.push(transaction);
    }
    takePlayersBefore(this.#pool.nextNonce);
    this.#highestNonce = Math.max(this.#highestNonce, this.#pool.nextNonce);
    return transactions;
  }

  async #handOver(transaction) {
    if (transaction.raw) return this.#rpc("eth_sendRawTransaction", transaction.raw);
    const { request } = transaction;
    if (!request.nonce) {
      const nonce =
        this.#playerNonces.get(request.from) ??
        Number(await this.#rpc("eth_getTransactionCount", request.from, "latest"));
      this.#playerNonces.set(request.from, nonce + 1);
      request.nonce = toQuantity(nonce);
    }
    transaction.hash = await this.#rpc("eth_sendTransaction", { ...request, ...PLAYERS_FEES });
  }

  async #mine(transactions) {
    this.#time = Math.max(this.#time, Math.floor(Date.now() / 1000));
    await this.#rpc("evm_mine", this.#time);
    const block = { number: ++this.#head, transactions, facts: [] };
    this.blocks.push(block);
    if (transactions.length > 0) await this.#read(block);
  }

  async #read({ number: blockNumber, transactions, facts }) {
    const at = toQuantity(blockNumber);
    const { transactions: hashes } = await this.#rpc("eth_getBlockByNumber", at, false);
    expect(hashes, "the node mines what it is given, in order").to.deep.equal(transactions.map(({ hash }) => hash));
    const logs = await this.#rpc("eth_getLogs", { address: this.#chain.address, fromBlock: at, toBlock: at });
    for (const { topics, transactionHash: hash } of logs) {
      const event = this.#eventNames.get(topics[0]);
      if (event === "Activity") continue;
      const fact = factOf(
        event,
        BigInt(topics[1]),
        WITH_WALLET.includes(event) ? `0x${topics[2].slice(26)}` : undefined,
      );
      expect(this.facts.has(fact), `${fact} has happened twice`).to.equal(false);
      facts.push(fact);
      this.facts.set(fact, { hash, blockNumber });
      this.#watchers.get(fact)?.({ hash, blockNumber });
      this.#watchers.delete(fact);
    }

    // Every call of the escrow that succeeds leaves an event.
    const succeeded = new Set(logs.map(({ transactionHash }) => transactionHash));
    for (const transaction of transactions) {
      transaction.hasSucceeded = succeeded.has(transaction.hash);
      transaction.onMined?.();
    }
    const nonces = transactions
      .filter(({ raw }) => raw)
      .map(({ nonce, hasSucceeded }) => `${nonce}${hasSucceeded ? "" : "!"}`);
    this.#note(`block ${blockNumber}: nonces ${nonces.join(" ")}; ${facts.join(", ")}`);
  }

  async #rollBack() {
    const { depth, isKept } = this.#reorg;
    this.#reorg = undefined;
    this.reorgs++;
    const undone = this.blocks.splice(-depth);
    const transactions = undone.flatMap(({ transactions }) => transactions);
    const operators = transactions.filter(({ raw }) => raw);
    for (const fact of undone.flatMap(({ facts }) => facts)) this.facts.delete(fact);
    this.queue.unshift(...transactions.filter(({ raw }) => !raw));
    this.#pool.nextNonce -= operators.length;
    for (const transaction of operators.filter(isKept)) this.#pool.waiting.set(transaction.nonce, transaction);

    this.#head -= undone.length;
    this.#note(`reorg: back to block ${this.#head} and nonce ${this.#pool.nextNonce}`);
    await this.#rpc("anvil_rollback", undone.length);
    for (let i = 0; i < undone.length; i++) await this.#mine([]);
  }
}
