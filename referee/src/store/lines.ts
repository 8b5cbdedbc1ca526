/** Work with the same key runs in the order of the calls, one at a time. */
export class Lines<Key> {
  readonly #last = new Map<Key, Promise<unknown>>();

  run<Value>(key: Key, work: () => Promise<Value>): Promise<Value> {
    const running = (this.#last.get(key) ?? Promise.resolve()).then(work);
    const ended = running.catch(() => {});
    this.#last.set(key, ended);
    void ended.then(() => this.#last.get(key) === ended && this.#last.delete(key));
    return running;
  }
}
