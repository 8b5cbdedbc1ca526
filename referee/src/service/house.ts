// The seats that the referee plays itself: the house bots and the host.
import { randomInt } from "node:crypto";
import { type Chain, createPlayer, signVote } from "island-escrow";
import type { Address, LocalAccount } from "viem";
import { houseMove, houseVoters } from "../game/house/rules.ts";
import { type HouseMove, type HouseView, viewFor } from "../game/house/view.ts";
import { HOST_NAME } from "../game/names.ts";
import { voteOf } from "../game/reply.ts";
import { currentStage, type Stage } from "../game/stages.ts";
import type { FiledBallot, Game, Turn } from "../game/state.ts";
import { Lines } from "../store/lines.ts";
import type { Context } from "./context.ts";

export function hostWith(account: LocalAccount, chain: Chain, escrow: Address, referee: Address): Context["host"] {
  const player = createPlayer({ chain, escrow, account, referees: [referee] });
  // Two deposits at once would share one nonce and one allowance.
  const lines = new Lines<Address>();
  const deposit: typeof player.deposit = (terms) => lines.run(player.wallet, () => player.deposit(terms));
  return { account, seat: { name: HOST_NAME, player: { wallet: player.wallet, deposit } } };
}

/** The rule lets no house seat be silent. So where ballots must be signed, the game cannot go on without the host's key. */
export const canHostVote = ({ host }: Context, game: Game): boolean =>
  game.terms.signedBallots === "optional" ||
  houseVoters(game).every(({ kind, wallet }) => kind !== "host" || wallet === host?.account.address);

const voteAtRandom = ({ candidates }: HouseView): string => candidates[randomInt(candidates.length)] as string;

/** A seat that follows no rule votes once a stage, and says nothing. */
function moveOf({ houseVote }: Context, game: Game, name: string): HouseMove | undefined {
  if (game.house && !houseVote) return houseMove(game, game.house, name);
  const view = viewFor(game, name);
  return view.pass === 1 ? { ballot: (houseVote ?? voteAtRandom)(view), messages: [] } : undefined;
}

/** As a turn opens, before any player can have moved in it. */
export async function fileHouseMoves(context: Context, game: Game, now: number): Promise<void> {
  const { host, oracle } = context;
  const { stage } = currentStage(game) as Stage;
  const { pass, replies } = game.turn as Turn;
  for (const { name, wallet } of houseVoters(game)) {
    const move = moveOf(context, game, name);
    if (!move) continue;
    const ballot: FiledBallot = { stage, pass, voter: name, target: move.ballot, at: now };
    if (host?.account.address === wallet) {
      ballot.number = pass;
      ballot.signature = await signVote(oracle.deployment, host.account, voteOf(game, ballot));
    }
    game.ballots.push(ballot);
    replies[name] = move.messages;
  }
}
