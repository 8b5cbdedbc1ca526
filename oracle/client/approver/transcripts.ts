// Gets a result's transcript for a replay. It may come from anywhere, since it is then held to the signed hash.
import { concatBytes } from "viem";
import type { Result } from "../../protocol/messages.ts";

export const MOST_TRANSCRIPT_MEGABYTES = 64;
const TIMEOUT_MS = 30_000;

/** The approver's own copy. Where it gives none, the transcript is fetched from the address that the referee signed. */
export type TranscriptSource = (result: Result) => Uint8Array | undefined | Promise<Uint8Array | undefined>;

async function bodyOf({ body }: Response): Promise<Uint8Array> {
  const reader = (body as ReadableStream<Uint8Array> | null)?.getReader();
  const chunks: Uint8Array[] = [];
  let size = 0;
  for (let read = await reader?.read(); read?.value; read = await reader?.read()) {
    size += read.value.length;
    if (size > MOST_TRANSCRIPT_MEGABYTES * 2 ** 20) {
      await reader?.cancel();
      throw new Error(`It has over ${MOST_TRANSCRIPT_MEGABYTES} MB.`);
    }
    chunks.push(read.value);
  }
  return concatBytes(chunks);
}

/** The referee chooses the address. It is followed to no other, which could be a plain http: one on the reader's network. */
export async function fetchTranscript(url: string): Promise<Uint8Array> {
  const response = await fetch(url, { redirect: "error", signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => {
    throw new Error("Its address gives no answer, or only a redirect.");
  });
  if (!response.ok) throw new Error(`Its address answers with HTTP ${response.status}.`);
  return bodyOf(response);
}
