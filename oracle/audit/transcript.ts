// A transcript is hashed as its exact bytes. An editor, a mail program or Git may change those and leave the text alike.
import { type Hex, sha256, stringToBytes, zeroHash } from "viem";

/** Why a transcript is not the one whose hash the referee signed. Undefined where it is. */
export function transcriptMismatch(transcript: Uint8Array, signed: Hex): string | undefined {
  const mismatch = hashMismatch(sha256(transcript), signed);
  if (!mismatch || signed === zeroHash) return mismatch;
  const slip = slipOf(transcript, signed);
  const advice = slip
    ? `It differs only in ${slip}. Get the file again, byte for byte.`
    : "Every byte counts, line endings too.";
  return `${mismatch} ${advice}`;
}

/** The same for someone who has only the transcript's SHA-256. */
export function hashMismatch(hash: Hex, signed: Hex): string | undefined {
  if (signed === zeroHash) return "The referee signed no transcript's hash for this game.";
  return hash === signed ? undefined : `The transcript's SHA-256 is ${hash}, but the referee signed ${signed}.`;
}

/** More than this may not fit in a string, and is no text that someone has edited. */
const LONGEST_TEXT = 64 * 1024 * 1024;

/** This only words the refusal: a transcript that differs in any byte never passes. */
function slipOf(transcript: Uint8Array, signed: Hex): string | undefined {
  if (transcript.length > LONGEST_TEXT) return undefined;
  // The decoder takes a byte-order mark off.
  const lines = new TextDecoder()
    .decode(transcript)
    .replace(/(\r\n?|\n)$/, "")
    .split(/\r\n?|\n/);
  for (const mark of ["", "\ufeff"]) {
    for (const ending of ["\n", "\r\n"]) {
      const text = mark + lines.join(ending);
      if ([text, text + ending].some((saved) => sha256(stringToBytes(saved)) === signed))
        return "its line endings, its last line break or a byte-order mark";
    }
  }
  return undefined;
}
