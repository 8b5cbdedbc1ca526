// A folder of transcripts. Each is found by its hash, so its name does not matter.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "viem";
import type { TranscriptSource } from "../client/approver/transcripts.ts";
import { readBytes, UsageError } from "../settings/files.ts";

function filesIn(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries.filter((entry) => entry.isFile()).map(({ name }) => join(folder, name));
  } catch (error) {
    throw new UsageError(`The folder of transcripts cannot be read: ${(error as NodeJS.ErrnoException).code}.`);
  }
}

export function transcriptsIn(folder: string): TranscriptSource {
  const read = (file: string): Uint8Array => readBytes(file, "A transcript");
  const fileByHash = new Map(filesIn(folder).map((file) => [sha256(read(file)), file]));
  return ({ transcriptHash }) => {
    const file = fileByHash.get(transcriptHash);
    return file === undefined ? undefined : read(file);
  };
}
