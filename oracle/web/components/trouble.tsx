// What a page says when the oracle or the wallet's node has not given it what it needs.
import type { VNode } from "preact";
import { NotShownYet } from "../../client/approver/review.ts";
import { chainErrorOf } from "../../rpc/errors.ts";
import { isOutage } from "../hooks/live.ts";
import type { Loaded } from "../hooks/load.ts";
import { explainFailure } from "../wallet/errors.ts";
import { Button, Muted, Notice, type Parent } from "./basics.tsx";

/** Nothing while the oracle answers. `children` say what still works. */
export function OracleTrouble({ of, children }: Parent & { of: Loaded<unknown> }): VNode | null {
  const { value, error } = of;
  if (error === undefined) return value === undefined ? <Muted>Loading…</Muted> : null;
  if (!isOutage(error)) return <Notice tone="bad" title={explainFailure(error)} />;
  return (
    <Notice tone="warn" title="The oracle is not answering">
      {explainFailure(error)} This page keeps trying. {value !== undefined && "What it shows may be out of date. "}
      {children}
    </Notice>
  );
}

/** Whether a check has failed for want of an answer, and so says nothing about the game. */
export function isUnanswered(error: unknown): boolean {
  const fault = chainErrorOf(error)?.fault;
  return error instanceof NotShownYet || (fault !== undefined && fault !== "reverted");
}

/** A check that has failed. `title` is for one that got its answers, and did not like them. */
export function FailedCheck({ check, title }: { check: Loaded<unknown>; title: string }): VNode {
  const { error, isBusy, reload } = check;
  return (
    <>
      {isUnanswered(error) ? (
        <Notice tone="warn" title="Could not check">
          <p>{explainFailure(error)}</p>
          <p>That says nothing against the game. Try again, or give your wallet another RPC provider.</p>
        </Notice>
      ) : (
        <Notice tone="bad" title={title}>
          {explainFailure(error)}
        </Notice>
      )}
      <Button onPress={() => void reload()}>{isBusy ? "Checking…" : "Check again"}</Button>
    </>
  );
}
