// One table's state in its store. Every change is made on a fresh draft, and counts only once it is saved.
import { EventEmitter, once } from "node:events";
import PQueue from "p-queue";
import * as z from "zod";
import { isDone, type State, stateSchema } from "./state.ts";
import type { TableStore } from "./store.ts";

export class Keeper extends EventEmitter<{ changed: [] }> {
  /** As it was last read or saved. It must not be changed. */
  state: State;

  readonly #store: TableStore;
  readonly #key: string;
  readonly #signal: AbortSignal;
  readonly #first: State;
  readonly #updates = new PQueue({ concurrency: 1 });

  /** `first` is the state of a table that the store does not have. */
  constructor(store: TableStore, key: string, first: State, signal: AbortSignal) {
    super();
    this.setMaxListeners(0);
    [this.#store, this.#key, this.#signal] = [store, key, signal];
    this.state = this.#first = first;
  }

  /** Changes are made in the order of these calls. `change` runs again where another process has saved first. */
  update<Value>(change: (draft: State) => Value): Promise<Value> {
    return this.#updates.add(() => this.#save(change));
  }

  /** Resolves once `find` gives something, which it is asked for after each update. */
  async until<Value>(find: (state: State) => Value | undefined | false): Promise<Value> {
    for (;;) {
      const found = find(this.state);
      if (found) return found;
      await once(this, "changed", { signal: this.#signal }).catch(() => this.#signal.throwIfAborted());
    }
  }

  async #save<Value>(change: (draft: State) => Value): Promise<Value> {
    for (;;) {
      this.#signal.throwIfAborted();
      const kept = await this.#store.read(this.#key);
      const draft = kept ? this.#parse(kept.text) : structuredClone(this.#first);
      const value = change(draft);
      const text = JSON.stringify(z.encode(stateSchema, draft));
      const next = { version: (kept?.version ?? 0) + 1, text, isDone: isDone(draft) };
      if (text !== kept?.text && !(await this.#store.write(this.#key, next))) continue;
      this.state = draft;
      this.emit("changed");
      return value;
    }
  }

  #parse(text: string): State {
    try {
      return stateSchema.parse(JSON.parse(text));
    } catch (cause) {
      throw new Error(`The stored table ${this.#key} is damaged, or is from a newer release.`, { cause });
    }
  }
}
