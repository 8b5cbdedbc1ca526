// Opens tables with the table kit, and takes them up again after a restart.
import { Problem } from "island-escrow";
import { openTable, type Table, type TableEvent } from "island-escrow/table";
import { BOT_NAMES } from "../game/names.ts";
import { rulesOf } from "../game/stages.ts";
import { type Game, newGame, SEATS, type Terms } from "../game/state.ts";
import { HOUR_MS, MINUTE_MS, TURN_MS } from "../game/time.ts";
import { type Context, repeat } from "./context.ts";
import { applyEvent, pingsOf } from "./events.ts";
import { playGame, repeatTurn } from "./turns.ts";

/** A table that nobody joins is cancelled after this long. */
const OPEN_MS = 7 * 24 * HOUR_MS;

function descriptionOf({ address }: Context, { terms }: Game): string {
  const sentences = [
    `Deposit the buy-in. Then mail ${address} a line JOIN and a line WALLET: with your wallet's address.`,
  ];
  if (terms.joinProof === "required") sentences.push("Add a line PROOF: with your wallet's Join proof.");
  if (terms.signedBallots === "required") sentences.push("Every ballot must be signed.");
  return sentences.join(" ");
}

async function hear(context: Context, event: TableEvent, table: Table): Promise<void> {
  const { store, clock, log } = context;
  await store.update(table.gameId, (game) => applyEvent(game, event, table.standing(), clock.now()));
  log[event.type === "rejected" ? "warn" : "info"](
    { game: String(table.gameId), event: event.type },
    "a table's event",
  );
}

async function runToEnd(context: Context, table: Table): Promise<void> {
  const { store, tables } = context;
  // A game that was paid or cancelled in play ends while `playGame` sleeps.
  void table.locked().then(() => playGame(context, table), context.onError);
  await table.ended();
  const markDone = (game: Game): [] => {
    game.isDone = true;
    return [];
  };
  await repeat(
    context,
    () => !store.game(table.gameId)?.isDone,
    () => store.update(table.gameId, markDone),
  );
  tables.delete(table.gameId);
  context.deferredAt.delete(table.gameId);
  table.stop();
}

/** Resolves once the game takes deposits, or is past that. */
async function takeUp(context: Context, game: Game): Promise<void> {
  const { store, host, clock, signal, onError } = context;
  const table = await openTable({
    referee: context.oracle,
    gameId: game.id,
    buyIn: game.terms.buyIn,
    joinProof: game.terms.joinProof,
    rules: rulesOf(game),
    seats: SEATS,
    house: host ? [host.seat, ...BOT_NAMES] : BOT_NAMES,
    openMs: OPEN_MS,
    answerMs: TURN_MS,
    joinWindowMs: HOUR_MS,
    topUpMs: 10 * MINUTE_MS,
    announcement: {
      title: "The Island",
      description: descriptionOf(context, game),
      joinUrl: `mailto:${context.address}`,
    },
    database: context.databaseFile,
    onEvent: (event, table) => hear(context, event, table),
    onError,
    clock,
    signal,
  }).catch((error: unknown) => {
    // The oracle has refused the game, so its id is not used up.
    if (error instanceof Problem && game.phase === "opening") store.remove(game.id);
    throw error;
  });
  context.tables.set(game.id, table);
  // Whoever was asked before a restart has the whole time again.
  const askAgain = (draft: Game) => [
    ...pingsOf(draft, table.standing(), clock.now()),
    ...repeatTurn(draft, clock.now()),
  ];
  await store.update(game.id, askAgain);
  runToEnd(context, table).catch(onError);
}

/** It does not wait for the oracle, so play goes on while that is away. */
export async function resumeGames(context: Context): Promise<void> {
  for (const game of context.store.live()) {
    const takingUp = takeUp(context, game);
    if (game.phase === "opening") takingUp.catch(context.onError);
    else await takingUp;
  }
}

/** The first id after this referee's last that no game on the escrow has. */
async function freeId({ store, oracle }: Context, first: bigint): Promise<bigint> {
  const isTaken = (id: bigint): Promise<boolean> =>
    oracle.game(id).then(
      () => true,
      (error: unknown) => {
        if (error instanceof Problem && error.code === "unknown_game") return false;
        throw error;
      },
    );
  const next = (store.newest()?.id ?? 0n) + 1n;
  let id = next > first ? next : first;
  while (store.game(id) || (await isTaken(id))) id += 1n;
  return id;
}

/** Resolves with the new game's id once it takes deposits. */
export async function openGame(context: Context, terms: Terms, firstId = 1n): Promise<bigint> {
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

export interface Lobby extends Terms {
  /** How many tables take players at any time. */
  tables: number;
  firstId: bigint;
}

/** Opens a new table whenever one is locked or cancelled. It runs until the referee stops. */
export function keepTablesOpen(context: Context, { tables, firstId, ...terms }: Lobby): Promise<void> {
  const { store, clock, signal } = context;
  const takesPlayers = ({ phase }: Game): boolean => phase === "opening" || phase === "filling";
  const isShort = (): boolean => store.live().filter(takesPlayers).length < tables;
  return repeat(
    context,
    () => true,
    () => (isShort() ? openGame(context, terms, firstId) : clock.sleep(1_000, signal)),
  );
}
