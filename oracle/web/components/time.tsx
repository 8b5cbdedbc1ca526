// Times that keep moving while the page is open.
import type { VNode } from "preact";
import { useNow } from "../hooks/clock.ts";
import { dateOf, spanOf } from "../words/time.ts";

const DAY = 86_400;

/** With `warns`, the last day is shown in red. */
export function TimeLeft({ until, warns = false }: { until: number; warns?: boolean }): VNode {
  const left = until - useNow(1_000);
  return (
    <span class={warns && left < DAY ? "urgent" : undefined} title={`Until ${dateOf(until)}`}>
      {spanOf(left)}
    </span>
  );
}

export function TimeSince({ since }: { since: number }): VNode {
  return <span title={`Since ${dateOf(since)}`}>{spanOf(useNow(1_000) - since)}</span>;
}
