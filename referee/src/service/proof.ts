// The Join proof. Deposits are public, so only the wallet's signature shows that the sender of a JOIN has paid.
import { typedData } from "island-escrow";
import type { Address } from "viem";
import { proofRecipe } from "../game/join-letters.ts";
import { forWallets } from "../game/signature.ts";
import type { Game } from "../game/state.ts";
import type { Mail } from "../mail/mailbox.ts";
import type { Context } from "./context.ts";

/** A signature hides the letter case of what was signed. These are the ways in which people and phones write it. */
function spellingsOf({ from, written }: Mail): Set<string> {
  const capitalised = from.replace(/^./, (letter) => letter.toUpperCase());
  return new Set([from, written, capitalised, from.toUpperCase()]);
}

function recipeFor({ oracle, payUrlOf }: Context, { id: gameId }: Game, handle: string): string {
  const join = typedData(oracle.deployment, { type: "Join", message: { gameId, handle } });
  return proofRecipe(handle, payUrlOf(gameId), JSON.stringify(forWallets(join)));
}

/** Gives whether the JOIN itself proves the wallet, or else a text that says why the JOIN is refused and how to put that right. */
export async function judgeProof(
  context: Context,
  game: Game,
  mail: Mail,
  { wallet, signature }: { wallet: Address; signature: string | undefined },
): Promise<boolean | string> {
  const { store, oracle } = context;
  const { from, at } = mail;
  const refusal = (why: string): string => `${why}\n\n${recipeFor(context, game, from)}`;

  if (signature === undefined) {
    if (store.renewProof(from, wallet, at) || game.terms.joinProof === "optional") return false;
    return refusal(`Game ${game.id} needs a PROOF line, so that nobody else can take the seat that you pay for.`);
  }

  let detail = "";
  for (const handle of spellingsOf(mail)) {
    const verdict = await oracle.checkJoin({ gameId: game.id, handle, wallet, signature });
    detail = verdict.detail;
    if (!verdict.ok) continue;
    store.keepProof(from, wallet, at);
    return true;
  }
  return refusal(`The PROOF line does not hold for ${from}. ${detail}`);
}
