// Gives each game that is not done a table of the table kit's, and sees it through to its end.
import { Problem } from "island-escrow";
import { openTable, type Table, type TableEvent } from "island-escrow/table";
import { BOT_NAMES } from "../game/names.ts";
import { rulesOf } from "../game/stages.ts";
import { type Game, SEATS } from "../game/state.ts";
import { HOUR_MS, MINUTE_MS, TURN_MS } from "../game/time.ts";
import { type Context, repeat, RETRY_MS } from "./context.ts";
import { applyEvent } from "./events.ts";
import { timeLostToJoining } from "./holds.ts";
import { playGame } from "./turns.ts";

/** A table that nobody joins is cancelled after this long. */
const OPEN_MS = 7 * 24 * HOUR_MS;

function descriptionOf({ address }: Context, { terms }: Game): string {
  const sentences = [
    "Pay the buy-in on this game's page, or with the escrow's deposit call. A plain transfer is lost.",
    `Then mail ${address} a line JOIN and a line WALLET: with your wallet's address.`,
  ];
  if (terms.joinProof === "required") sentences.push("Add a line PROOF: with your wallet's Join proof.");
  if (terms.signedBallots === "required") sentences.push("Every ballot must be signed.");
  return sentences.join(" ");
}

async function hear(context: Context, event: TableEvent, table: Table): Promise<void> {
  const { store, log } = context;
  await store.update(table.gameId, (game) => applyEvent(context, game, event, table.standing()));
  log[event.type === "rejected" ? "warn" : "info"](
    { game: String(table.gameId), event: event.type },
    "a table's event",
  );
}

/** The last letter has been posted, so the players' addresses are of no more use. */
function markDone(game: Game): [] {
  game.isDone = true;
  game.addresses = {};
  return [];
}

async function runToEnd(context: Context, table: Table): Promise<void> {
  const { store, tables, madeUpFor } = context;
  void playGame(context, table);
  await table.ended();
  await repeat(
    context,
    () => !store.game(table.gameId)?.isDone,
    () => store.update(table.gameId, markDone),
  );
  tables.delete(table.gameId);
  madeUpFor.delete(table.gameId);
  table.stop();
}

async function openTableOf(context: Context, game: Game): Promise<void> {
  const { store, host, clock, signal, onError } = context;
  const table = await openTable({
    referee: context.oracle,
    gameId: game.id,
    buyIn: game.terms.buyIn,
    // The referee demands the proof itself, since it remembers earlier ones.
    joinProof: "optional",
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
    downtimeMs: () => timeLostToJoining(context),
    onError,
    clock,
    signal,
  }).catch((error: unknown) => {
    // The oracle has refused the game, so its id is not used up.
    if (error instanceof Problem && game.lastEvent === 0) store.remove(game.id);
    throw error;
  });
  context.tables.set(game.id, table);
  runToEnd(context, table).catch(onError);
}

/** Resolves once the game takes deposits, or is past that. After a failure, it can be called again. */
export function takeUp(context: Context, game: Game): Promise<void> {
  const { tables, takingUp } = context;
  if (tables.has(game.id)) return Promise.resolve();
  const opening = takingUp.get(game.id) ?? openTableOf(context, game).finally(() => takingUp.delete(game.id));
  takingUp.set(game.id, opening);
  return opening;
}

/** Takes up each game that has no table, as after a fault at its opening. It runs until the referee stops. */
export function tendTables(context: Context): Promise<void> {
  const { store, clock, signal, onError } = context;
  function tend(): Promise<void> {
    for (const game of store.live()) takeUp(context, game).catch(onError);
    return clock.sleep(RETRY_MS, signal);
  }
  return repeat(context, () => true, tend);
}
