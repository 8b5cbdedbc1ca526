// Something that takes a while to read, and is read again when it may have changed.
import PQueue from "p-queue";
import { useEffect, useMemo, useState } from "preact/hooks";

export interface Loaded<Value> {
  /** What the latest reading that succeeded gave. */
  value: Value | undefined;
  /** Why the latest reading failed, if it did. */
  error: unknown;
  isBusy: boolean;
  /** Resolves once a reading that began after this call has ended. */
  reload: () => Promise<void>;
}

/** Reads one subject, one reading at a time, so that a slow answer never replaces a newer one. */
class Reader<Value> implements Loaded<Value> {
  value: Value | undefined;
  error: unknown;
  isBusy = false;
  read: (() => Promise<Value>) | undefined;
  readonly #onChange: () => void;
  readonly #readings = new PQueue({ concurrency: 1 });
  #latest: Promise<void> | undefined;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  readonly reload = async (): Promise<void> => {
    if (!this.read) return;
    // All who ask share a reading that has yet to begin.
    if (this.#readings.size === 0) this.#latest = this.#readings.add(() => this.#readOnce());
    await this.#latest;
  };

  async #readOnce(): Promise<void> {
    this.isBusy = true;
    this.#onChange();
    try {
      this.value = await this.read?.();
      this.error = undefined;
    } catch (error) {
      this.error = error;
    }
    this.isBusy = false;
    this.#onChange();
  }
}

/**
 * `subject` names what is read. When it changes, the old value is gone at once: what was read for one account or one
 * result is never shown for another. When `news` changes, the old value stays until the new one has come.
 */
export function useLoad<Value>(
  read: (() => Promise<Value>) | undefined,
  subject: string,
  news?: unknown,
): Loaded<Value> {
  const [, setChanges] = useState(0);
  const isWanted = read !== undefined;
  const reader = useMemo(() => new Reader<Value>(() => setChanges((count) => count + 1)), [subject, isWanted]);
  reader.read = read;
  useEffect(() => void reader.reload(), [reader, news]);
  return reader;
}
