// The referee asks its own site, the way that agents do: through its public address, and any proxy in front of it.
import type { Life } from "../store/life.ts";
import type { Probe } from "./probes.ts";

const ANSWER_MS = 5_000;

export async function askSite(url: string): Promise<void> {
  const response = await fetch(`${url}/healthz`, { signal: AbortSignal.timeout(ANSWER_MS) });
  if ((await response.text()) !== "ok") throw new Error("The referee cannot reach its own site.");
}

/** One lost connection is no outage, since an agent tries again too. */
const ask = (url: string): Promise<void> => askSite(url).catch(() => askSite(url));

/** Some networks never let a machine reach its own public address. So that counts only once it has answered. */
export function siteProbe(urls: () => { own: string; public: string }, life: Life): Probe {
  return () => {
    const { own, public: outer } = urls();
    if (life.read().reachedAt === outer) return ask(outer);
    ask(outer)
      .then(() => life.noteReached(outer))
      .catch(() => {});
    return ask(own);
  };
}
