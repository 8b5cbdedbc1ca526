// What the oracle says, kept current by its event stream.
import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { OracleClient } from "../../client/oracle.ts";
import { Problem } from "../../protocol/problems.ts";
import { sleep } from "../../protocol/time.ts";
import { useSite } from "../site.ts";
import { useIsVisible } from "./clock.ts";
import { type Loaded, useLoad } from "./load.ts";

/** The pause before another try, and between two looks at an oracle that has no stream. */
const RETRY_MS = 2_000;
/** No event of a game marks a claim, so even a stream is not trusted for longer than this. */
const STREAMED_MS = 10_000;
/** The least time between two readings. A list hears of every game, and a busy oracle would have it read without end. */
const GAP_MS = { game: 200, list: 1_000 };

/** Calls `onNews` whenever a game, or any game, may have changed. */
async function follow(
  oracle: OracleClient,
  gameId: bigint | undefined,
  onNews: () => void,
  signal: AbortSignal,
): Promise<void> {
  let news = new AbortController();

  // The stream's first event only says that it is ready. That is news too: a game may have changed just before.
  async function listen(): Promise<void> {
    const events = oracle.events({ gameId, signal })[Symbol.asyncIterator]();
    while (!(await events.next()).done) news.abort();
  }

  async function keepListening(): Promise<never> {
    for (;;) {
      // The next reading will say what is wrong, if anything is.
      await listen().catch(() => {});
      news.abort();
      await sleep(RETRY_MS, signal);
    }
  }

  async function report(): Promise<never> {
    for (;;) {
      await sleep(STREAMED_MS, news.signal).catch(() => {});
      signal.throwIfAborted();
      news = new AbortController();
      onNews();
      await sleep(gameId === undefined ? GAP_MS.list : GAP_MS.game, signal);
    }
  }

  await Promise.allSettled([keepListening(), report()]);
}

/** A count that rises with the news. A hidden tab gives up its stream, since a browser keeps only six to one host. */
export function useNews(gameId?: bigint): number {
  const { oracle } = useSite();
  const isVisible = useIsVisible();
  const [count, setCount] = useState(0);
  useEffect(() => {
    const left = new AbortController();
    if (isVisible) void follow(oracle, gameId, () => setCount((before) => before + 1), left.signal);
    return () => left.abort();
  }, [oracle, gameId, isVisible]);
  return count;
}

/** A page follows the stream once, and gives the count of `useNews` to all its parts through this. */
export const NewsContext = createContext(0);

/** Whether the oracle has failed to answer. "There is no such game" is an answer. */
export const isOutage = (error: unknown): boolean =>
  error !== undefined && !(error instanceof Problem && error.document.status < 429);

/** Reads from the oracle, again with each piece of news, and again and again during an outage. */
export function useLive<Value>(read: (oracle: OracleClient) => Promise<Value>, subject: string): Loaded<Value> {
  const { oracle } = useSite();
  const loaded = useLoad(() => read(oracle), subject, useContext(NewsContext));
  const { error, reload } = loaded;
  useEffect(() => {
    const timer = isOutage(error) ? setTimeout(() => void reload(), RETRY_MS) : undefined;
    return () => clearTimeout(timer);
  }, [error, reload]);
  return loaded;
}
