// Opens new games.
import type { FormatName } from "../game/formats.ts";
import { type Game, newGame, type NewTerms, type Terms } from "../game/state.ts";
import { type Context, repeat } from "./context.ts";
import { gameAtOracle } from "./restore.ts";
import { openTables } from "./seating.ts";
import { takeUp } from "./tables.ts";

export interface Lobby extends Pick<Terms, "signedBallots" | "joinProof"> {
  /** Those on offer. */
  formats: FormatName[];
  buyIns: Record<FormatName, bigint>;
  /** How many public tables of each format have room at any time. */
  tables: number;
  firstId: bigint;
}

const takesPlayers = ({ phase }: Game): boolean => phase === "opening" || phase === "filling";

/** The first id after this referee's last that no game on the escrow has. */
async function freeId(context: Context, first: bigint): Promise<bigint> {
  const { store } = context;
  const next = (store.newest()?.id ?? 0n) + 1n;
  let id = next > first ? next : first;
  while (store.game(id) || (await gameAtOracle(context, id))) id += 1n;
  return id;
}

/** Resolves with the new game's id once it takes deposits. */
export async function openGame(context: Context, terms: NewTerms, firstId = 1n): Promise<bigint> {
  const id = await freeId(context, firstId);
  // Another call has been quicker.
  if (context.store.game(id)) return openGame(context, terms, firstId);
  // Under signed ballots, a seat is of no use to anyone but the wallet's owner.
  const joinProof = terms.signedBallots === "required" ? "required" : terms.joinProof;
  const game = newGame(id, { ...terms, joinProof });
  context.store.add(game);
  await takeUp(context, game);
  return id;
}

/** A table that is open already gets the demand too, since it protects each deposit that is yet to come. */
export async function demandProofs({ store }: Context): Promise<void> {
  const isLenient = (game: Game): boolean => takesPlayers(game) && game.terms.joinProof === "optional";
  for (const { id } of store.live().filter(isLenient)) {
    await store.update(id, (game) => {
      game.terms.joinProof = "required";
      return [];
    });
  }
}

/** Opens a new table whenever one is full or cancelled. It runs until the referee stops. */
export function keepTablesOpen(context: Context, { tables, formats, buyIns, firstId, ...terms }: Lobby): Promise<void> {
  const { store, clock, signal } = context;

  function tend(): Promise<unknown> {
    const withRoom = openTables(context).flatMap(({ game, seatsFree }) => (seatsFree > 0 ? game : []));
    const opening = store.live().filter(({ phase }) => phase === "opening");
    const offered = [...withRoom, ...opening].filter((game) => game.terms.invitationHash === null);
    const format = formats.find((name) => offered.filter((game) => game.terms.format === name).length < tables);
    return format
      ? openGame(context, { ...terms, format, buyIn: buyIns[format] }, firstId)
      : clock.sleep(1_000, signal);
  }
  return repeat(context, () => true, tend);
}
