// Where a visitor's search leads.
import { queryString } from "../../client/request.ts";
import { address, decode, uint256 } from "../../protocol/fields.ts";

/** The path from the site's root, for an id, a wallet, a name or a title, as people type and paste them. */
export function pathOfSearch(typed: string): string {
  const text = typed
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .trim();
  if (!text) throw new Error("Type a game's id, name or title, or a wallet's address.");
  const id = /^(?:game)?\s*#?\s*(\d+|0x[0-9a-f]{64})$/i.exec(text)?.[1];
  if (id) return `games/${decode(uint256, String(BigInt(id)), "A game's id")}`;
  if (/^0x[0-9a-f]+$/i.test(text)) return `games?wallet=${decode(address, text, "A wallet")}`;
  // Every character of a name counts, a joiner too.
  return `games${queryString({ search: typed.trim() })}`;
}
