// Behind one URL are many nodes. Just after one has shown a transaction, the next may still answer as of an earlier
// block, with the old allowance or the old nonce. Such an answer looks like any other. So for a while, each read of
// "latest" names its block instead, and a node that lacks that block has to say so.
import { type Hex, toHex } from "viem";
import { ChainError } from "./errors.ts";
import { LONGEST_LAG_MS, outlastLag } from "./lag.ts";
import type { RpcRequest } from "./provider.ts";

type Ask = (body: RpcRequest) => Promise<unknown>;

/** The newest block that is known to exist. It is forgotten once every node must have it, since a reorg can undo it. */
export class Watermark {
  #block = 0;
  #until = 0;
  #head: Promise<number> | undefined;

  raise(block: number): void {
    this.#block = this.#isHeld ? Math.max(this.#block, block) : block;
    if (block === this.#block) this.#until = Date.now() + LONGEST_LAG_MS;
  }

  /** Passes a request on to `ask`, so that "latest" is no older than the mark. */
  async request(body: RpcRequest, ask: Ask): Promise<unknown> {
    if (!this.#isHeld || body.method === "eth_sendRawTransaction") return ask(body);
    return outlastLag(() => (this.#isHeld ? this.#askAtMark(body, ask) : ask(body)));
  }

  get #isHeld(): boolean {
    return Date.now() < this.#until;
  }

  async #askAtMark({ method, params }: RpcRequest, ask: Ask): Promise<unknown> {
    if (!Array.isArray(params) || !params.includes("latest")) return ask({ method, params });
    const head = await this.#readHead(ask);
    this.#block = Math.max(this.#block, head);

    const block = this.#block;
    const answer = await ask({ method, params: params.map((one: unknown) => (one === "latest" ? toHex(block) : one)) });
    if (answer === null) throw new ChainError("behind", `The node does not have block ${block} yet.`);
    return answer;
  }

  /** Reads that are made side by side share one. */
  #readHead(ask: Ask): Promise<number> {
    return (this.#head ??= ask({ method: "eth_getBlockByNumber", params: ["latest", false] })
      .then((block) => Number((block as { number: Hex } | null)?.number ?? 0))
      .finally(() => (this.#head = undefined)));
  }
}
