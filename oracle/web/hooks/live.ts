// What the oracle says, kept current by its event stream.
import { useContext, useEffect } from "preact/hooks";
import type { OracleClient } from "../../client/oracle.ts";
import { Problem } from "../../protocol/problems.ts";
import { useSite } from "../site.ts";
import { type Loaded, useLoad } from "./load.ts";
import { NewsContext, RETRY_MS } from "./news.ts";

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
