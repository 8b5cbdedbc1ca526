// What every way of joining shares: the open tables, the invitation, the game key, and the claim itself.
import { verifyGameKey } from "island-escrow";
import type { Table } from "island-escrow/table";
import type { Address, Hex } from "viem";
import type { Letter } from "../game/letter.ts";
import { nameFor } from "../game/names.ts";
import { hashOfSecret } from "../game/secrets.ts";
import { type Game, SEATS } from "../game/state.ts";
import type { Mail } from "../mail/mailbox.ts";
import { requireAdmission } from "./admission.ts";
import type { Context } from "./context.ts";

export interface OpenTable {
  game: Game;
  table: Table;
  /** The seats that nobody who has paid holds. */
  seatsFree: number;
}

/** Those that take players, oldest first. */
export function openTables({ store, tables }: Context): OpenTable[] {
  return store.live().flatMap((game) => {
    const table = game.phase === "filling" ? tables.get(game.id) : undefined;
    const standing = table?.standing();
    if (!table || !standing?.isFilling) return [];
    const paid = standing.entrants.filter(({ stage }) => stage !== "unpaid").length;
    return { game, table, seatsFree: Math.max(SEATS - paid, 0) };
  });
}

/** Those that anybody may join now. */
export const publicTables = (context: Context): OpenTable[] =>
  context.store.controls.isPaused() ? [] : openTables(context).filter(({ game }) => game.terms.invitationHash === null);

export const isInvited = ({ terms }: Game, invitation: string | undefined): boolean =>
  terms.invitationHash === null || terms.invitationHash === hashOfSecret(invitation ?? "");

export interface GameKey {
  key: Address;
  /** The wallet's signature of the key. */
  signature: Hex;
}

export const isWalletsKey = (
  { oracle, chain }: Context,
  gameId: bigint,
  wallet: Address,
  key: GameKey,
): Promise<boolean> => verifyGameKey({ ...oracle.deployment, client: chain.client }, { gameId, wallet, ...key });

export interface SeatClaim {
  handle: string;
  /** What the name is made from. */
  stem: string;
  wallet: Address;
  model: string | undefined;
  /** Whether the wallet has just signed for this handle. Such a claim takes the place of any other. */
  isProven: boolean;
  key: GameKey | undefined;
}

/** A name that has been given up can go to another player, who must not get its model with it. */
function forgetOtherModels(draft: Game, table: Table): void {
  const names = table.standing().entrants.map(({ name }) => name);
  draft.models = Object.fromEntries(Object.entries(draft.models).filter(([name]) => names.includes(name)));
}

/** The table kit then checks the deposit, and its events tell the rest. `answer` gives any letters for the `cause`. */
export async function claimSeat(
  context: Context,
  table: Table,
  { handle, stem, wallet, model, isProven, key }: SeatClaim,
  mail?: { cause: Mail; answer: () => Letter[] },
): Promise<void> {
  const { store, nameDomains } = context;
  function keepKey(draft: Game): Letter[] {
    if (key && draft.phase === "filling") draft.keys[wallet] = key;
    return [];
  }
  /** It runs inside an update, so that two claims cannot pick one name, or come from one inbox. */
  async function claim(draft: Game): Promise<Letter[]> {
    requireAdmission(context, table, { handle, wallet });
    const others = table.standing().entrants.filter((entrant) => entrant.handle !== handle);
    const name = nameFor(
      stem,
      others.map((entrant) => entrant.name),
      nameDomains,
    );
    forgetOtherModels(draft, table);
    await (isProven ? table.admit({ handle, name, wallet }) : table.claim({ handle, name, wallet }));
    keepKey(draft);
    const own = table.standing().entrants.find((entrant) => entrant.handle === handle);
    if (own && model) draft.models[own.name] = model;
    return mail?.answer() ?? [];
  }
  // The kit saves the claim by itself. So the key is saved before it too, or a crash could leave a seat without its key.
  if (key) await store.update(table.gameId, keepKey);
  await store.update(table.gameId, claim, mail?.cause);
}
