// Hearing of changes at the oracle. Over HTTP/1.1 a browser keeps only six connections to one host, and an event stream
// holds one for good. So one tab follows the stream, and passes each event on to the rest.
import { createContext } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { OracleClient } from "../../client/oracle.ts";
import { Alarm } from "../../protocol/alarm.ts";
import { sleep, SYSTEM_CLOCK } from "../../protocol/time.ts";
import { useSite } from "../site.ts";
import { useIsVisible } from "./clock.ts";

/** The pause before another try, and between two looks at an oracle that has no stream. */
export const RETRY_MS = 2_000;
/** No event of a game marks a claim, so even a stream is not trusted for longer than this. */
const STREAMED_MS = 10_000;
/** The least time between two readings. A list hears of every game, and a busy oracle would have it read without end. */
const GAP_MS = { game: 200, list: 1_000 };

/** The game that may have changed, or null where any may have. */
type News = bigint | null;

/** Waits for this tab's turn, and then follows the stream for all. `name` is that of the lock and of the channel. */
async function lead(oracle: OracleClient, name: string, signal: AbortSignal): Promise<never> {
  // A channel does not hear itself, so this is not the one on which the tab listens.
  const tabs = new BroadcastChannel(name);
  signal.addEventListener("abort", () => tabs.close());
  const tell = (news: News): void => tabs.postMessage(news);

  // The stream's first event only says that it is ready. That is news too: a game may have changed just before.
  async function listen(): Promise<void> {
    for await (const { gameId } of oracle.events({ signal })) tell(gameId);
  }

  for (;;) {
    try {
      await navigator.locks.request(name, { signal }, listen);
    } catch {
      // The next reading will say what is wrong, if anything is. A page on plain http: has no locks, and so only polls.
    }
    signal.throwIfAborted();
    tell(null);
    await sleep(RETRY_MS, signal);
  }
}

/** Calls `onNews` now, and whenever a game, or any game, may have changed. */
async function follow(
  name: string,
  gameId: bigint | undefined,
  onNews: () => void,
  signal: AbortSignal,
): Promise<never> {
  const alarm = new Alarm(SYSTEM_CLOCK, signal);
  const tabs = new BroadcastChannel(name);
  signal.addEventListener("abort", () => tabs.close());
  tabs.onmessage = ({ data }: MessageEvent<News>): void => {
    if (gameId === undefined || data === null || data === gameId) alarm.ring();
  };

  for (;;) {
    onNews();
    await sleep(gameId === undefined ? GAP_MS.list : GAP_MS.game, signal);
    await alarm.sleep(STREAMED_MS);
    signal.throwIfAborted();
  }
}

/** A count that rises with the news. A hidden tab neither reads nor leads, since a browser may freeze it. */
export function useNews(gameId?: bigint): number {
  const { oracle, patiently } = useSite();
  const isVisible = useIsVisible();
  const [count, setCount] = useState(0);
  useEffect(() => {
    if (!isVisible) return undefined;
    const left = new AbortController();
    const name = `events of ${patiently.url}`;
    const onNews = (): void => setCount((before) => before + 1);
    void Promise.allSettled([follow(name, gameId, onNews, left.signal), lead(oracle, name, left.signal)]);
    return () => left.abort();
  }, [oracle, gameId, isVisible]);
  return count;
}

/** A page follows the news once, and gives the count of `useNews` to all its parts through this. */
export const NewsContext = createContext(0);
