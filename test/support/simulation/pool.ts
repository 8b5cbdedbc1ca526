// The operator's transactions that wait for a block. Anvil's own pool will not do: it throws away what a fee spike has
// outbid, takes a replacement for one wei more, and loses track of nonces in a reorg.
import { EventEmitter } from "node:events";
import { toQuantity } from "ethers";
import { operator } from "../chain.ts";
import { breachOfBaseRules, sentBy } from "../faults.ts";
import { rpcError } from "../proxy.ts";

/** It emits "taken" with each transaction that it takes, and with the one that this replaces. */
export class Pool extends EventEmitter {
  /** The nonce that the next block begins with. */
  nextNonce = 0;
  /** By nonce. */
  waiting = new Map();
  #functionNames = new Map();

  constructor(escrow) {
    super();
    escrow.interface.forEachFunction(({ selector, name }) => this.#functionNames.set(selector, name));
  }

  /** The last of a proxy's faults: it answers what concerns the pool, and leaves the rest to the node. */
  serve = (call, next) => {
    const { method, params } = call;
    if (method === "eth_sendRawTransaction") return this.#take(sentBy(call));
    if (method === "txpool_inspect")
      return { result: { pending: { [operator.address]: Object.fromEntries(this.waiting) }, queued: {} } };
    if (method === "eth_getTransactionCount" && params[1] === "pending")
      return { result: toQuantity(this.nextNonce + this.#ready(0n).length) };
    return next(call);
  };

  #take(sent) {
    if (sent.nonce < this.nextNonce) return rpcError(-32000, "nonce too low");
    const replaced = this.waiting.get(sent.nonce);
    const breach = breachOfBaseRules(sent, replaced);
    if (breach) return breach;
    const transaction = { ...sent, call: this.#callOf(sent) };
    this.waiting.set(sent.nonce, transaction);
    this.emit("taken", transaction, replaced);
    return { result: sent.hash };
  }

  /** What a transaction asks of the escrow. Only the first arguments are read, since decoding them all is slow. */
  #callOf({ data }) {
    const name = this.#functionNames.get(data.slice(0, 10));
    if (!name || name === "claim") return { name: "nothing" };
    const wallet = name === "depositWithAuthorization" ? `0x${data.slice(98, 138)}` : undefined;
    return { name, gameId: BigInt(`0x${data.slice(10, 74)}`), wallet };
  }

  /** The unbroken run of nonces that pay `baseFee`. */
  #ready(baseFee) {
    const run = [];
    for (let nonce = this.nextNonce; this.waiting.get(nonce)?.maxFeePerGas >= baseFee; nonce++)
      run.push(this.waiting.get(nonce));
    return run;
  }

  /** Takes out the transactions of the next block. */
  drain(baseFee) {
    const run = this.#ready(baseFee);
    for (const { nonce } of run) this.waiting.delete(nonce);
    this.nextNonce += run.length;
    return run;
  }
}
