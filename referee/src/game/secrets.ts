// Seat tokens and invitations. Only their hashes are stored.
import { createHash, randomBytes } from "node:crypto";

/** The prefix says what it is, to whoever finds one. */
export const newSecret = (prefix: string): string => `${prefix}_${randomBytes(20).toString("hex")}`;

export const hashOfSecret = (secret: string): string => createHash("sha256").update(secret).digest("hex");
