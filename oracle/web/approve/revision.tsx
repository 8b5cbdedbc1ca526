// How a revised result differs from the one before it, and why that was rejected. The receipt holds them all.
import type { VNode } from "preact";
import type { Preview } from "../../client/approver/review.ts";
import type { Result } from "../../protocol/messages.ts";
import type { Receipt } from "../../protocol/receipt.ts";
import { recoverSigner } from "../../protocol/signatures.ts";
import { digestOf } from "../../protocol/typed-data.ts";
import { Bullets, Card, Lines, Muted, Notice } from "../components/basics.tsx";
import { useLive } from "../hooks/live.ts";
import { type Site, useSite } from "../site.ts";
import { explainFailure } from "../wallet/errors.ts";
import { changesBetween } from "../words/changes.ts";

interface Earlier {
  result: Result;
  /** Why it was rejected, if it was. */
  reason: string | undefined;
}

/** Those that the game's referee really signed, the latest first. */
async function earlierResults(site: Site, { messages }: Receipt, now: Preview): Promise<Earlier[]> {
  const rejections = messages.filter((signed) => signed.type === "Rejection").map(({ message }) => message);
  const found: Earlier[] = [];
  for (const { message: result, signature } of messages.filter((signed) => signed.type === "Result")) {
    if (result.gameId !== now.gameId || result.revision >= now.result.revision) continue;
    const digest = digestOf(site, { type: "Result", message: result });
    if ((await recoverSigner(digest, signature))?.signer !== now.referee) continue;
    found.push({ result, reason: rejections.findLast(({ resultHash }) => resultHash === digest)?.reason });
  }
  return found.sort((a, b) => b.result.revision - a.result.revision);
}

export function RevisionCard({ preview }: { preview: Preview }): VNode {
  const site = useSite();
  const { value: earlier, error } = useLive(
    async (oracle) => earlierResults(site, await oracle.receipt(preview.gameId), preview),
    preview.resultHash,
  );
  const before = earlier?.[0]?.result;

  return (
    <Card title={before ? `What has changed since revision ${before.revision}` : "What has changed"}>
      {before && <Bullets items={changesBetween(before, preview.result)} />}
      {earlier?.map(({ result, reason }) =>
        reason === undefined ? (
          <Muted>The referee replaced revision {result.revision} with no rejection.</Muted>
        ) : (
          <Notice title={`Why revision ${result.revision} was rejected`}>
            <Lines text={reason || "No reason was given."} />
          </Notice>
        ),
      )}
      {earlier?.length === 0 && <Muted>The oracle shows no earlier revision that the referee signed.</Muted>}
      {!earlier && (
        <Muted>{error ? `The earlier revisions cannot be read. ${explainFailure(error)}` : "Loading…"}</Muted>
      )}
    </Card>
  );
}
