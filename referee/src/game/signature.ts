// The form of a player's signature, before anyone asks whose it is.
import type { Hex } from "viem";

/** With any ERC-6492 wrapper. Without one, `verifyVote` passes no more than 1,024 bytes. */
export const SIGNATURE_BYTES = 1_500;
export const SIGNATURE_FORM = `0x and at most ${SIGNATURE_BYTES} bytes in hex`;

const PATTERN = new RegExp(`^0x([0-9a-fA-F]{2}){1,${SIGNATURE_BYTES}}$`);

export const isSignature = (text: string | undefined): text is Hex => PATTERN.test(text ?? "");
