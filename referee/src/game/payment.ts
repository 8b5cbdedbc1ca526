// What is said of a game's payment, in its letters and on the site.
import { formatUsdc } from "island-escrow";
import { wasShared } from "./stages.ts";
import type { Game, Payment } from "./state.ts";

/** A sentence or two for each prize. */
export function paymentNews(game: Game, { prizes, credited }: Payment): string[] {
  const isShared = wasShared(game);
  return prizes.map(({ name, amount }) => {
    const share = `${name} gets back ${formatUsdc(amount)} of the ${formatUsdc(game.terms.buyIn)} buy-in.`;
    const news = isShared ? share : `${name} wins ${formatUsdc(amount)}.`;
    return credited.includes(name) ? `${news} USDC refused the transfer, so it became a credit in the escrow.` : news;
  });
}
