// Where a visitor's search leads.
import { address, decode, uint256 } from "../../protocol/fields.ts";

/** The path from the site's root, for a game's id or a wallet as people type and paste them. Throws for anything else. */
export function pathOfSearch(typed: string): string {
  const text = typed
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .trim();
  const id = /^(?:game)?\s*#?\s*(\d+|0x[0-9a-f]{64})$/i.exec(text)?.[1];
  if (id) return `games/${decode(uint256, String(BigInt(id)), "A game's id")}`;
  if (/^0x/i.test(text)) return `games?wallet=${decode(address, text, "A wallet")}`;
  throw new Error("Type a game's id, such as 7, or a wallet's address, which begins with 0x.");
}
