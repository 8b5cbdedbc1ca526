// What a button has set going, shown at the foot of the screen wherever the page is scrolled to.
// A wallet may never answer. So while it is being asked, another button works, and takes the place of what was waiting.
import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useRef, useState } from "preact/hooks";
import { Bar, type Failure, FailureBar } from "./bar.tsx";
import { fromPrompt } from "./errors.ts";

export interface Errand {
  /** Puts one request before the wallet. An errand that has been given up asks for nothing more. */
  ask: <Answer>(request: () => Promise<Answer>) => Promise<Answer>;
  /** Aborted once the visitor has given the errand up, or has begun another. */
  signal: AbortSignal;
}

/** While the wallet shows the request of an errand with a `name`, a second of that name only points to it. */
export type Act = (run: (errand: Errand) => Promise<unknown>, name?: string) => void;

interface Running {
  name: string | undefined;
  stop: AbortController;
  /** Since when the wallet has had a request. Undefined while the page itself is at work. */
  askedAt: number | undefined;
}

/** A second press within this time is a slip of the finger. */
const DOUBLE_PRESS_MS = 700;

const ASKED_ALREADY = "Your wallet has this request already. If it does not show it, stop waiting and press again.";

const ActContext = createContext<Act | undefined>(undefined);

export const useAct = (): Act => useContext(ActContext) as Act;

export function PromptProvider({ children }: { children: ComponentChildren }): VNode {
  const running = useRef<Running | undefined>(undefined);
  const [waitingFor, setWaitingFor] = useState("");
  const [failure, setFailure] = useState<Failure | undefined>(undefined);

  function end(why?: Failure): void {
    running.current?.stop.abort();
    running.current = undefined;
    setWaitingFor("");
    setFailure(why);
  }

  const act: Act = (run, name) => {
    const before = running.current;
    if (before && Date.now() - (before.askedAt ?? Infinity) < DOUBLE_PRESS_MS) return;
    if (name !== undefined && name === before?.name) return setWaitingFor(ASKED_ALREADY);
    end();
    const own: Running = { name, stop: new AbortController(), askedAt: undefined };
    const { signal } = own.stop;

    function setAsked(askedAt: number | undefined): void {
      own.askedAt = askedAt;
      if (!signal.aborted) setWaitingFor(askedAt ? "Waiting for your wallet…" : "Working…");
    }

    async function ask<Answer>(request: () => Promise<Answer>): Promise<Answer> {
      signal.throwIfAborted();
      setAsked(Date.now());
      try {
        return await request();
      } catch (error) {
        throw fromPrompt(error);
      } finally {
        setAsked(undefined);
      }
    }

    running.current = own;
    setAsked(undefined);
    run({ ask, signal }).then(
      () => signal.aborted || end(),
      (error: unknown) => signal.aborted || end({ error }),
    );
  };

  return (
    <ActContext.Provider value={act}>
      {children}
      <aside class="prompt" aria-label="Your last request" aria-live="polite">
        {waitingFor && <Bar words={waitingFor} button="Stop waiting" onPress={() => end()} />}
        {failure && <FailureBar failure={failure} onClose={() => end()} />}
      </aside>
    </ActContext.Provider>
  );
}
