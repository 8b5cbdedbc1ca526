// The lobby: it opens new games, and keeps the tables on offer.
import { FORMAT_NAMES, type FormatName } from "../game/formats.ts";
import { type Game, newGame, type NewTerms } from "../game/state.ts";
import { type Context, repeat } from "./context.ts";
import { gameAtOracle } from "./restore.ts";
import { openTables } from "./seating.ts";
import { takeUp } from "./tables.ts";

const WITHDRAWN = "The table was withdrawn before anybody sat down.";

export const buyInOf = ({ store, lobby }: Context, format: FormatName): bigint =>
  store.controls.amount(`buy-in ${format}`, lobby.buyIns[format]);

export function termsOnOffer(context: Context, format: FormatName): NewTerms {
  const { signedBallots, joinProof } = context.lobby;
  return { format, buyIn: buyInOf(context, format), signedBallots, joinProof };
}

const takesPlayers = ({ phase }: Game): boolean => phase === "opening" || phase === "filling";

/** The first id after this referee's last that no game on the escrow has. */
async function freeId(context: Context): Promise<bigint> {
  const { store, lobby } = context;
  const next = (store.newest()?.id ?? 0n) + 1n;
  let id = next > lobby.firstId ? next : lobby.firstId;
  while (store.game(id) || (await gameAtOracle(context, id))) id += 1n;
  return id;
}

/** Resolves with the new game's id once it takes deposits. */
export async function openGame(context: Context, terms: NewTerms): Promise<bigint> {
  const id = await freeId(context);
  // Another call has been quicker.
  if (context.store.game(id)) return openGame(context, terms);
  // Under signed ballots, a seat is of no use to anyone but the wallet's owner.
  const joinProof = terms.signedBallots === "required" ? "required" : terms.joinProof;
  const game = newGame(id, { ...terms, joinProof });
  // A house that a test steers follows no rule, so it claims none.
  if (context.houseVote) game.house = null;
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

/** Takes at most one step: it withdraws an empty table that is no longer on offer, or opens one that is lacking. */
async function tendFormat(context: Context, format: FormatName): Promise<boolean> {
  const { store, lobby } = context;
  const terms = termsOnOffer(context, format);
  const wanted = lobby.formats.includes(format) && !store.controls.isPaused() ? lobby.tables : 0;
  const isPublic = ({ terms }: Game): boolean => terms.format === format && terms.invitationHash === null;
  const isCurrent = (game: Game): boolean =>
    game.terms.buyIn === terms.buyIn && game.terms.signedBallots === terms.signedBallots;

  const withRoom = openTables(context).filter(({ game, seatsFree }) => isPublic(game) && seatsFree > 0);
  const empty = withRoom.filter(({ table }) => table.standing().entrants.length === 0);
  const unwanted = empty.find(({ game }) => !isCurrent(game)) ?? empty[wanted];
  const opening = store.live().filter((game) => isPublic(game) && game.phase === "opening");

  if (unwanted) await unwanted.table.cancel(WITHDRAWN);
  else if (withRoom.length + opening.length < wanted) await openGame(context, terms);
  else return false;
  return true;
}

/** It runs until the referee stops. */
export function keepTablesOpen(context: Context): Promise<void> {
  async function tend(): Promise<void> {
    for (const format of FORMAT_NAMES) if (await tendFormat(context, format)) return;
    await context.clock.sleep(1_000, context.signal);
  }
  return repeat(context, () => true, tend);
}
