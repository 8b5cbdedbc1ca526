// At each start, the database is compared with what the oracle holds for this referee's key. It may be an old copy.
import { type Game as OracleGame, type GameStatus, Problem } from "island-escrow";
import { TITLES } from "../game/formats.ts";
import { callOff, isOn } from "../game/holds.ts";
import { countOf } from "../game/stages.ts";
import { type Game, newGame } from "../game/state.ts";
import type { Context } from "./context.ts";
import { LOST_MOVES } from "./events.ts";
import { callOffGame } from "./holds.ts";
import { DEADLINE_LABELS } from "./turns.ts";

const WITHOUT_RESULT: GameStatus[] = ["opening", "open", "locking", "locked"];
const PAGE = 100;

async function listOwn({ oracle, account }: Context, status: GameStatus, after?: number): Promise<OracleGame[]> {
  const own: OracleGame[] = [];
  do {
    const { games, next } = await oracle.games({ status, after, limit: PAGE });
    own.push(...games.filter(({ referee }) => referee === account.address));
    after = next ?? undefined;
  } while (after !== undefined);
  return own;
}

/** Nothing where the oracle has no such game. */
export function gameAtOracle({ oracle }: Context, id: bigint): Promise<OracleGame | undefined> {
  return oracle.game(id).catch((error: unknown) => {
    if (error instanceof Problem && error.code === "unknown_game") return undefined;
    throw error;
  });
}

/** The result has the seats and the counted ballots, which is enough to tell how the game went. */
function adoptResult(game: Game, { pot }: OracleGame, proposal: NonNullable<OracleGame["proposal"]>): [] {
  game.resultHash = proposal.resultHash;
  if (!isOn(game)) return [];

  const { seats, winners } = proposal.result.message;
  Object.assign(game, { phase: "over", turn: null, seats, pot });
  if (winners.length === 0) {
    callOff(game, "Its result names no winner.");
  } else {
    game.ballots = (proposal.ballotBox?.ballots ?? []).map((ballot) => ({ ...ballot, pass: 1, at: 0 }));
    game.stageIndex = countOf(game).stages.length;
  }
  return [];
}

/** Each deadline in play is saved before it is announced. So the oracle knows a later one only of an old database. */
function isAhead({ announcement }: OracleGame, { dueAt }: Game): boolean {
  const isInPlay = Object.values(DEADLINE_LABELS).includes(announcement?.deadlineLabel ?? "");
  return isInPlay && (announcement?.deadline ?? 0) * 1000 > dueAt;
}

async function compare(context: Context, game: Game, held: OracleGame, isCopy: boolean): Promise<void> {
  const { store, log } = context;
  const { proposal, status, deposits } = held;
  // The operator has called it off after the rejection, and that is yet to be sent.
  if (game.callOff !== null && status === "rejected") return;
  if (proposal) {
    if (isOn(game)) log.warn({ game: String(game.id) }, "the database is older than a game's result, which stands");
    return store.update(game.id, (draft) => adoptResult(draft, held, proposal));
  }
  const hasStakes = deposits.some((deposit) => deposit.status !== "refunded");
  const mayLackMoves = isAhead(held, game) || (isCopy && hasStakes);
  if (mayLackMoves && isOn(game) && WITHOUT_RESULT.includes(status)) await callOffGame(context, game.id, LOST_MOVES);
}

/** A game that is announced with another way to join is another program's, which shares the key. */
function isOwn({ mail }: Context, { announcement }: OracleGame): boolean {
  if (!announcement) return true;
  const { joinUrl, title } = announcement;
  if (mail && joinUrl === `mailto:${mail.address}`) return true;
  return Object.values(TITLES).includes(title) && !joinUrl.startsWith("mailto:");
}

function callOffUnknown({ store, log }: Context, { gameId, buyIn }: OracleGame): void {
  const game = newGame(gameId, { buyIn, signedBallots: "optional", joinProof: "required" });
  callOff(game, LOST_MOVES);
  store.add(game);
  log.warn({ game: String(gameId) }, "the database lacks a game of this referee's");
}

/** It throws where the oracle cannot be asked, and is safe to call again. No game may be taken up before it. */
export async function compareWithOracle(context: Context): Promise<void> {
  const { store, account } = context;
  const isCopy = store.life.read().isCopy === 1;
  const listed = new Map<bigint, OracleGame>();
  // In the order of a game's life, so that one which moves on meanwhile is not missed.
  for (const status of WITHOUT_RESULT) for (const held of await listOwn(context, status)) listed.set(held.gameId, held);

  for (const game of store.live().filter(({ resultHash }) => resultHash === null)) {
    const held = listed.get(game.id) ?? (await gameAtOracle(context, game.id));
    if (held?.referee === account.address) await compare(context, game, held, isCopy);
  }
  for (const held of listed.values())
    if (!store.game(held.gameId) && isOwn(context, held)) callOffUnknown(context, held);
  store.life.noteCompared();
}
