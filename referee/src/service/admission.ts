// Whom the referee takes as a new player.
import type { Table } from "island-escrow/table";
import type { Address } from "viem";
import { inboxOf } from "../game/handles.ts";
import type { Context } from "./context.ts";

export const PAUSED = "The referee takes no new players for now.";
const BANNED = "The operator has banned you from this referee's games.";
const REFUNDED = "Any deposit without a seat goes back in full.";

interface Player {
  handle: string;
  wallet: Address;
}

/** Its message is for the player. */
export class NotAdmitted extends Error {
  readonly code: "paused" | "banned" | "no_seat";

  constructor(code: NotAdmitted["code"], why: string) {
    super(`${why} ${REFUNDED}`);
    this.code = code;
  }
}

const isBanned = ({ store }: Context, { handle, wallet }: Player): boolean =>
  [inboxOf(handle), wallet.toLowerCase()].some((who) => store.controls.isBanned(who));

/** Throws `NotAdmitted`, unless the player has a place at the table already or may ask for one. */
export function requireAdmission(context: Context, table: Table | undefined, player: Player): void {
  const entrants = table?.standing().entrants ?? [];
  if (entrants.some(({ handle, wallet }) => handle === player.handle && wallet === player.wallet)) return;
  if (isBanned(context, player)) throw new NotAdmitted("banned", BANNED);
  if (context.store.controls.isPaused()) throw new NotAdmitted("paused", PAUSED);
  if (entrants.some(({ handle }) => handle !== player.handle && inboxOf(handle) === inboxOf(player.handle)))
    throw new NotAdmitted(
      "no_seat",
      `${inboxOf(player.handle)} has a place at this table, by another of its addresses.`,
    );
}

/** At each table that is still filling. Resolves with how many have lost their place. */
export async function dismissBanned(context: Context): Promise<number> {
  let dismissed = 0;
  for (const table of context.tables.values()) {
    const banned = table.standing().entrants.filter((entrant) => isBanned(context, entrant));
    for (const { handle } of banned) if (await table.dismiss(handle, `${BANNED} ${REFUNDED}`)) dismissed += 1;
  }
  return dismissed;
}
