// The transcript, as the referee commits to it and as the approver checks it.
import type { Command } from "commander";
import { type Hex, sha256, zeroHash } from "viem";
import { hashMismatch, transcriptMismatch } from "../audit/transcript.ts";
import { readBytes, UsageError } from "../settings/files.ts";
import { option } from "./command.ts";
import { parseHash } from "./hashes.ts";

export interface TranscriptFlags {
  transcript?: string;
  transcriptHash?: Hex;
}

export const withTranscript = (command: Command, purpose: string): Command =>
  command
    .option("--transcript <file>", `the game's record, ${purpose}`)
    .addOption(
      option("--transcript-hash <sha256>", "the same, by its hash as sha256sum prints it", parseHash).conflicts(
        "transcript",
      ),
    );

export interface GivenTranscript {
  /** Only a file has them. */
  bytes?: Uint8Array;
  hash: () => Hex;
  /** Why it is not the transcript of this hash. Undefined where it is. */
  mismatch: (signed: Hex) => string | undefined;
}

/** Undefined where neither flag is given. A file's bytes are taken as they are. */
export function givenTranscript({ transcript, transcriptHash }: TranscriptFlags): GivenTranscript | undefined {
  if (transcriptHash) return { hash: () => transcriptHash, mismatch: (signed) => hashMismatch(transcriptHash, signed) };
  if (transcript === undefined) return undefined;
  const bytes = readBytes(transcript, "The transcript");
  return {
    bytes,
    hash() {
      if (bytes.length === 0) throw new UsageError("The transcript is empty. Nothing was signed.");
      return sha256(bytes);
    },
    mismatch: (signed) => transcriptMismatch(bytes, signed),
  };
}

/** A Result's fields, with the hash of the transcript that the flags give. */
export function committing(fields: Record<string, unknown>, flags: TranscriptFlags): Record<string, unknown> {
  const transcriptHash = givenTranscript(flags)?.hash();
  if (!transcriptHash) return fields;
  const inFile = fields.transcriptHash || zeroHash;
  if (inFile === zeroHash || inFile === transcriptHash) return { ...fields, transcriptHash };
  throw new UsageError(
    `Nothing was signed. The transcript's SHA-256 is ${transcriptHash}, and the file has another transcriptHash. Take that out of the file, or give the transcript that it stands for.`,
  );
}
