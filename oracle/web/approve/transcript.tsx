// Holds a transcript to the hash that the referee signed. The file is read in the browser, and goes nowhere.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Hex, sha256 } from "viem";
import { Card, Muted, Notice } from "../components/basics.tsx";
import { useLoad } from "../hooks/load.ts";

const MOST_MEGABYTES = 64;

async function hashOf(file: File): Promise<Hex> {
  if (file.size > MOST_MEGABYTES * 2 ** 20)
    throw new Error(`The page checks up to ${MOST_MEGABYTES} MB. Use island-escrow approve --transcript.`);
  return sha256(new Uint8Array(await file.arrayBuffer()));
}

export function TranscriptCheck({ signed }: { signed: Hex }): VNode {
  const [chosen, setChosen] = useState<{ file?: File; count: number }>({ count: 0 });
  const { file, count } = chosen;
  const { value: hash, error } = useLoad(file && (() => hashOf(file)), String(count));
  return (
    <Card title="Check the transcript">
      <label>
        The file that you have read
        <input
          type="file"
          onChange={({ currentTarget }) => setChosen({ file: currentTarget.files?.[0], count: count + 1 })}
        />
      </label>
      {!file && (
        <Muted>It stays in your browser. Only its hash is compared with the one that the referee signed.</Muted>
      )}
      {error instanceof Error && <Notice tone="warn" title={`The file was not checked. ${error.message}`} />}
      {hash === signed && <Notice title="This is the transcript that the referee signed" />}
      {hash && hash !== signed && (
        <Notice tone="bad" title="This is not the transcript that the referee signed">
          Its SHA-256 is {hash}. Every byte counts, line endings too, so save the file exactly as it was published.
        </Notice>
      )}
    </Card>
  );
}
