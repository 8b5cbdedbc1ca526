/** Lets each sender have only so much work under way. */
export class Quota {
  readonly #most: number;
  readonly #underWay = new Map<string, number>();

  constructor(most: number) {
    this.#most = most;
  }

  /** Rejects with `refusal` where the sender has the most already. */
  async run<Value>(sender: string, work: () => Promise<Value>, refusal: Error): Promise<Value> {
    if ((this.#underWay.get(sender) ?? 0) >= this.#most) throw refusal;
    this.#count(sender, 1);
    return work().finally(() => this.#count(sender, -1));
  }

  #count(sender: string, change: number): void {
    const count = (this.#underWay.get(sender) ?? 0) + change;
    if (count > 0) this.#underWay.set(sender, count);
    else this.#underWay.delete(sender);
  }
}
