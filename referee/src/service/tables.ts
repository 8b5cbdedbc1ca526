// Gives each game that is not done a table of the table kit's, and sees it through to its end.
import { Problem } from "island-escrow";
import { openTable, type Table, type TableEvent, type TableOptions } from "island-escrow/table";
import { formatOf, TITLES } from "../game/formats.ts";
import { BOT_NAMES } from "../game/names.ts";
import { rulesOf } from "../game/stages.ts";
import { type Game, SEATS } from "../game/state.ts";
import { HOUR_MS, MINUTE_MS } from "../game/time.ts";
import { type Context, repeat, RETRY_MS } from "./context.ts";
import { applyEvent } from "./events.ts";
import { timeLostToJoining } from "./holds.ts";
import { followHostStake, HostRests, withinLimit } from "./host.ts";
import { commitToHouse } from "./house.ts";
import { sendResult } from "./result.ts";
import { playGame } from "./turns.ts";

/** A table that nobody joins is cancelled after this long. */
const OPEN_MS = 7 * 24 * HOUR_MS;

function howToJoin({ mail, publicUrl }: Context, game: Game): string[] {
  const { invitationHash, joinProof } = game.terms;
  if (invitationHash !== null) return ["This table is private. Do not pay unless you have its invitation."];
  const byApi = `A person joins at ${publicUrl()}/join and an agent starts from ${publicUrl()}/llms.txt`;
  if (!mail) return [byApi];
  if (!formatOf(game).takesMail) return ["A quick game, which takes no mail.", byApi];
  return [
    `Pay the buy-in on this game's page, and never by a plain transfer. Then mail ${mail.address} a line JOIN and a line WALLET: with your wallet's address.`,
    ...(joinProof === "required" ? ["Add a line PROOF: with your wallet's Join proof."] : []),
    `You can also play without mail. ${byApi}`,
  ];
}

function announcementOf(context: Context, game: Game): NonNullable<TableOptions["announcement"]> {
  // An announcement links only to https: addresses.
  const link = (path: string): string => (context.publicUrl().startsWith("https:") ? context.publicUrl() + path : "");
  const signing = game.terms.signedBallots === "required" ? ["Every ballot must be signed."] : [];
  return {
    title: TITLES[game.terms.format],
    description: [...signing, ...howToJoin(context, game)].join(" "),
    rulesUrl: link("/rules.txt"),
    joinUrl: context.mail && formatOf(game).takesMail ? `mailto:${context.mail.address}` : link("/join"),
  };
}

async function hear(context: Context, event: TableEvent, table: Table): Promise<void> {
  const { store, log } = context;
  const { gameId } = table;
  followHostStake(context, gameId, event);
  if (event.type === "verified" || event.type === "seated") store.trace.notePlace({ gameId, ...event });
  if ("handle" in event) {
    const outcome = event.type === "turned_away" ? event.detail : `${event.name} is ${event.type}.`;
    store.trace.note({ kind: "seat", gameId, handle: event.handle, outcome });
  }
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
  game.lastMoves = {};
  return [];
}

async function runToEnd(context: Context, table: Table): Promise<void> {
  const { store, tables, madeUpFor } = context;
  void playGame(context, table.gameId).then(() => sendResult(context, table));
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
  const { answerMs, joinWindowMs, hasHost } = formatOf(game);
  /** The oracle has refused the game, so its id is not used up. */
  function forgetIfRefused(error: unknown): never {
    if (error instanceof Problem && game.lastEvent === 0) store.remove(game.id);
    throw error;
  }

  await commitToHouse(context, game).catch(forgetIfRefused);
  const table = await openTable({
    referee: context.oracle,
    gameId: game.id,
    buyIn: game.terms.buyIn,
    // The referee demands the proof itself, since it remembers earlier ones.
    joinProof: "optional",
    rules: rulesOf(game),
    seats: SEATS,
    house:
      host && hasHost && game.terms.invitationHash === null
        ? [withinLimit(context, game, host.seat), ...BOT_NAMES]
        : BOT_NAMES,
    openMs: OPEN_MS,
    answerMs,
    joinWindowMs,
    topUpMs: 10 * MINUTE_MS,
    announcement: announcementOf(context, game),
    database: context.databaseFile,
    onEvent: (event, table) => hear(context, event, table),
    downtimeMs: () => timeLostToJoining(context, game.terms.format),
    onError: (error) => error instanceof HostRests || onError(error),
    clock,
    signal,
  }).catch(forgetIfRefused);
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
