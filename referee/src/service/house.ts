// The seats that the referee plays itself: the house bots and the host. They vote once a stage, and send no messages.
import { randomInt } from "node:crypto";
import { type Chain, createPlayer, signVote } from "island-escrow";
import type { Address, LocalAccount } from "viem";
import { HOST_NAME } from "../game/names.ts";
import { voteOf } from "../game/reply.ts";
import { currentStage, type Stage, votersIn } from "../game/stages.ts";
import type { FiledBallot, Game } from "../game/state.ts";
import { Lines } from "../store/lines.ts";
import type { Context, HouseTurn } from "./context.ts";

export const voteAtRandom = ({ candidates }: HouseTurn): string => candidates[randomInt(candidates.length)] as string;

export function hostWith(account: LocalAccount, chain: Chain, escrow: Address, referee: Address): Context["host"] {
  const player = createPlayer({ chain, escrow, account, referees: [referee] });
  // Two deposits at once would share one nonce and one allowance.
  const lines = new Lines<Address>();
  const deposit: typeof player.deposit = (terms) => lines.run(player.wallet, () => player.deposit(terms));
  return { account, seat: { name: HOST_NAME, player: { wallet: player.wallet, deposit } } };
}

/** At the start of a stage, before any player can have voted. */
export async function fileHouseBallots({ houseVote, host, oracle }: Context, game: Game, now: number): Promise<void> {
  const held = currentStage(game) as Stage;
  const { stage } = held;
  const voters = votersIn(game, held);
  for (const { name, kind, wallet } of game.seats) {
    if (kind === "player" || !voters.includes(name)) continue;
    const target = houseVote({ name, stage, candidates: held.candidates.filter((other) => other !== name) });
    const ballot: FiledBallot = { stage, pass: 1, voter: name, target, at: now };
    if (kind === "host") {
      // Without its key, the host is silent, like any player who is away.
      if (host?.account.address !== wallet) continue;
      ballot.number = 1;
      ballot.signature = await signVote(oracle.deployment, host.account, voteOf(game, ballot));
    }
    game.ballots.push(ballot);
  }
}
