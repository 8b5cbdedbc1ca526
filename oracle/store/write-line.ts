// This process's writes wait here for the write lock, and not on a connection, where they would keep reads waiting too.

interface Waiting {
  resolve: () => void;
  reject: (error: Error) => void;
}

export class WriteLine {
  readonly #waiting: Waiting[] = [];
  #free: number;

  /** So many writes may ask the database for the lock at once. */
  constructor(width: number) {
    this.#free = width;
  }

  async run<Value>(write: () => Promise<Value>): Promise<Value> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve, reject) => this.#waiting.push({ resolve, reject }));
    try {
      return await write();
    } finally {
      const next = this.#waiting.shift();
      // SQLite never waits, so without this a burst of writes would hold the thread until the last was done.
      if (next) setImmediate(next.resolve);
      else this.#free++;
    }
  }

  /** Fails those who wait. Each would otherwise wait out the same fault, one after another. */
  turnAway(reason: Error): void {
    for (const { reject } of this.#waiting.splice(0)) reject(reason);
  }
}
