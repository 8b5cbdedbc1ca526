const FIRST_SPAN = 500;
const WIDEST_SPAN = 10_000;
/** A cap on results depends on how busy the blocks are, so a failure is forgotten after this many successes. */
const FORGET_AFTER = 200;

/** Calls to aim for in one reply: about 2 MB of JSON, and well under the common cap of 10,000 logs. */
export const CALLS_PER_PAGE = 2_000;

/** The cap on a block range that a refusal states, as in "eth_getLogs is limited to a 10,000 range". */
export function statedRange(refusal: string): number | undefined {
  if (!/range|blocks/i.test(refusal) || /results|response|too many logs/i.test(refusal)) return undefined;
  const numbers = [...refusal.matchAll(/(?<![\w-])(\d+(?:,\d{3})*)(k?)\b/gi)]
    .map(([, digits = "", k]) => Number(digits.replaceAll(",", "")) * (k ? 1000 : 1))
    .filter((number) => number > 0);
  return numbers.length > 0 ? Math.min(...numbers) : undefined;
}

/** Learns how many blocks the provider will search in one call: from its own words, or else by bisection. */
export class LogWindow {
  span = FIRST_SPAN;
  #cap = WIDEST_SPAN;
  #worked = 0;
  #failed = Infinity;
  #successes = 0;

  succeeded(asked: number, calls: number): void {
    if (++this.#successes > FORGET_AFTER) this.#failed = Infinity;
    this.#worked = Math.max(this.#worked, asked);
    const wider = Math.max(this.span, Math.min(asked * 4, Math.floor((asked + this.#failed) / 2)));
    const comfortable = calls > CALLS_PER_PAGE / 4 ? Math.ceil((asked * CALLS_PER_PAGE) / calls) : Infinity;
    this.span = Math.min(wider, comfortable, this.#cap);
  }

  /** The provider refused `asked` blocks, took too long over them, or cut its answer short. */
  failed(asked: number, refusal = ""): void {
    const stated = statedRange(refusal);
    if (stated !== undefined && stated < asked) {
      this.span = this.#cap = stated;
      return;
    }
    if (this.#worked >= asked) this.#worked = 0;
    this.span = this.#worked || Math.ceil(asked / 4);
    this.#failed = asked;
    this.#successes = 0;
  }
}
