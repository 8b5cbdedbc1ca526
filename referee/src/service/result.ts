// Sends a finished game's result to the oracle, where it waits for a person's approval.
import { type BallotBox, packBallots, type Seat, verifyGameKey, verifyVote } from "island-escrow";
import type { Table } from "island-escrow/table";
import { voteOf } from "../game/reply.ts";
import { countedBallots, countOf } from "../game/stages.ts";
import type { Game } from "../game/state.ts";
import { MINUTE_MS } from "../game/time.ts";
import { keysOf, transcriptHashOf, transcriptUrlOf } from "../game/transcript.ts";
import type { Context } from "./context.ts";

/**
 * A smart wallet can disown what it has signed, and the oracle refuses a result with such a signature. That would let a
 * loser stop the payout. So each is checked again, and a ballot whose signature is disowned goes in unsigned.
 */
async function ballotBoxOf({ oracle, chain }: Context, game: Game): Promise<BallotBox> {
  const pins = { ...oracle.deployment, client: chain.client };
  const walletOf = (name: string) => (game.seats.find((seat) => seat.name === name) as Seat).wallet;
  const box: BallotBox = { keys: [], ballots: [] };

  for (const named of keysOf(game)) {
    if (await verifyGameKey(pins, { ...named, gameId: game.id, wallet: walletOf(named.name) })) box.keys.push(named);
  }
  for (const ballot of countedBallots(game)) {
    const { stage, voter, target, signature } = ballot;
    const claim = {
      vote: voteOf(game, ballot),
      wallet: walletOf(voter),
      key: box.keys.find(({ name }) => name === voter)?.key,
    };
    const isSigned = signature !== undefined && (await verifyVote(pins, { ...claim, signature }));
    box.ballots.push(isSigned ? ballot : { stage, voter, target });
  }
  return box;
}

/** Where the oracle has not taken the result within a minute, this gives up, and is to be called again. */
export async function sendResult(context: Context, table: Table): Promise<void> {
  const { store, clock, signal, log } = context;
  const game = store.game(table.gameId) as Game;
  const url = transcriptUrlOf(context.publicUrl(), game);
  await table.announce({ deadline: 0, deadlineLabel: "" });

  const sending = table.result({
    winners: countOf(game).winners,
    ballots: packBallots(await ballotBoxOf(context, game)),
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
