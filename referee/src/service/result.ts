// Sends a finished game's result to the oracle, where it waits for a person's approval.
import type { Game as OracleGame } from "island-escrow";
import type { Table } from "island-escrow/table";
import { type Hex, zeroHash } from "viem";
import { calledOffLetter } from "../game/join-letters.ts";
import { countedBallots, countOf } from "../game/stages.ts";
import type { Game } from "../game/state.ts";
import { MINUTE_MS } from "../game/time.ts";
import { keysOf, transcriptHashOf, transcriptUrlOf } from "../game/transcript.ts";
import { type Context, repeat } from "./context.ts";
import { playersOf } from "./holds.ts";

/** Where the oracle has not taken the result within a minute, this gives up, and is to be called again. */
async function sendWinners(context: Context, table: Table, game: Game): Promise<void> {
  const { store, clock, signal, log } = context;
  const url = transcriptUrlOf(context.publicUrl(), game);
  const sending = table.result({
    winners: countOf(game).winners,
    ballots: countedBallots(game),
    keys: keysOf(game),
    transcriptHash: transcriptHashOf(game),
    // A result takes only an https: address.
    transcriptUri: url.startsWith("https:") ? url : "",
  });
  const resultHash = await Promise.race([sending, clock.sleep(MINUTE_MS, signal)]);
  if (!resultHash) return;

  await store.update(game.id, (draft) => {
    draft.resultHash = resultHash;
    return [];
  });
  log.info({ game: String(game.id), resultHash }, "a result waits for the approver");
}

async function sendCallOff(context: Context, table: Table, reason: string): Promise<void> {
  await context.store.update(table.gameId, (game) => playersOf(context, game).map((to) => calledOffLetter(game, to)));
  // After the lock it is a result with no winners, which has no words of its own. So this tells the approver why.
  await table.announce({ description: `This game is called off. ${reason}` });
  await table.cancel(reason);
  context.log.warn({ game: String(table.gameId), reason }, "a game is called off");
}

interface Rejected {
  table: Table;
  proposal: NonNullable<OracleGame["proposal"]>;
}

/** Throws unless the approver has rejected the game's latest result. */
async function requireRejected({ tables, oracle }: Context, id: bigint): Promise<Rejected> {
  const table = tables.get(id);
  const { status, proposal } = await oracle.game(id);
  if (table && proposal && status === "rejected") return { table, proposal };
  throw new Error(`Game ${id} is ${status.replace("_", " ")}. Only after a rejection can its result be changed.`);
}

export async function resendRejected(context: Context, id: bigint): Promise<Hex> {
  const { table } = await requireRejected(context, id);
  const resultHash = await table.resend();
  await context.store.update(id, (game) => {
    Object.assign(game, { resultHash, reason: null });
    return [];
  });
  return resultHash;
}

/** A restart can come between a resend and the note of it. The game would then show the result that was rejected. */
export async function followResent({ store, oracle }: Context): Promise<void> {
  for (const { id, resultHash } of store.live().filter(({ phase, reason }) => phase === "over" && reason !== null)) {
    const { status, proposal } = await oracle.game(id);
    if (!proposal || proposal.resultHash === resultHash) continue;
    await store.update(id, (game) => {
      if (game.phase !== "over" || game.reason === null) return [];
      game.resultHash = proposal.resultHash;
      if (status !== "rejected") game.reason = null;
      return [];
    });
  }
}

/** Its transcript stays as it was. With no result hash, it is sent again after a crash, like any other call-off. */
export async function callOffRejected(context: Context, id: bigint, reason: string): Promise<void> {
  const { table, proposal } = await requireRejected(context, id);
  const { winners, transcriptHash } = proposal.result.message;
  if (winners.length === 0 && transcriptHash === zeroHash)
    throw new Error(
      `The approver has rejected the call-off of game ${id}. \`island-referee resend ${id}\` asks again.`,
    );
  await context.store.update(id, (game) => {
    if (game.phase === "over") Object.assign(game, { callOff: reason, reason: null, resultHash: null });
    return [];
  });
  await sendCallOff(context, table, reason);
}

/** Resolves once the oracle has the result, the table kit has the call-off, or the game has ended otherwise. */
export function sendResult(context: Context, table: Table): Promise<void> {
  const game = (): Game => context.store.game(table.gameId) as Game;
  let isHandedOver = false;

  async function send(): Promise<void> {
    await table.announce({ deadline: 0, deadlineLabel: "" });
    const { callOff, resultHash } = game();
    if (resultHash === null && callOff === null) return sendWinners(context, table, game());
    if (resultHash === null && callOff !== null) await sendCallOff(context, table, callOff);
    isHandedOver = true;
  }
  return repeat(context, () => game().phase === "over" && !isHandedOver, send);
}
