// Holds a transcript to the hash that the referee signed. The file is read in the browser, and goes nowhere.
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { type Hex, sha256 } from "viem";
import { MOST_TRANSCRIPT_MEGABYTES } from "../../client/approver/transcripts.ts";
import { Button, Card, Muted, Notice } from "../components/basics.tsx";
import { useLoad } from "../hooks/load.ts";

async function read(file: File): Promise<{ bytes: Uint8Array; hash: Hex }> {
  if (file.size > MOST_TRANSCRIPT_MEGABYTES * 2 ** 20)
    throw new Error(`The page checks up to ${MOST_TRANSCRIPT_MEGABYTES} MB. Use island-escrow approve --transcript.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  return { bytes, hash: sha256(bytes) };
}

/** The approver's own copy of a transcript. */
export interface Transcript {
  /** Nothing is approved beside a copy that is chosen and does not match. */
  finding: "none" | "reading" | "matches" | "differs" | "unreadable";
  hash: Hex | undefined;
  /** Only those of a copy that matches. */
  bytes: Uint8Array | undefined;
  error: unknown;
  choose: (file: File | undefined) => void;
}

export function useTranscript(signed: Hex): Transcript {
  const [{ file, count }, setChosen] = useState<{ file?: File; count: number }>({ count: 0 });
  const { value, error } = useLoad(file && (() => read(file)), String(count));
  const hash = value?.hash;

  function judge(): Transcript["finding"] {
    if (!file) return "none";
    if (error !== undefined) return "unreadable";
    if (!hash) return "reading";
    return hash === signed ? "matches" : "differs";
  }
  const bytes = hash === signed ? value?.bytes : undefined;
  return { finding: judge(), hash, bytes, error, choose: (next) => setChosen({ file: next, count: count + 1 }) };
}

export function TranscriptCheck({ transcript }: { transcript: Transcript }): VNode {
  const { finding, hash, error, choose } = transcript;
  const input = useRef<HTMLInputElement>(null);
  function remove(): void {
    if (input.current) input.current.value = "";
    choose(undefined);
  }

  return (
    <Card title="Check the transcript">
      <label>
        The file that you have read
        <input ref={input} type="file" onChange={({ currentTarget }) => choose(currentTarget.files?.[0])} />
      </label>
      {finding === "none" && (
        <Muted>It stays in your browser. Its hash is compared with the one that the referee signed.</Muted>
      )}
      {error instanceof Error && <Notice tone="warn" title={`The file was not checked. ${error.message}`} />}
      {finding === "matches" && <Notice title="This is the transcript that the referee signed" />}
      {finding === "differs" && (
        <Notice tone="bad" title="This is not the transcript that the referee signed">
          Its SHA-256 is {hash}. Every byte counts, line endings too, so save the file exactly as it was published.
        </Notice>
      )}
      {(finding === "differs" || finding === "unreadable") && <Button onPress={remove}>Remove this file</Button>}
    </Card>
  );
}
