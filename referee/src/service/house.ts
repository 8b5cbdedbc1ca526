// The seats that the referee plays itself: the house bots and the host.
import { randomInt } from "node:crypto";
import { type Chain, createPlayer, Problem, signVote } from "island-escrow";
import type { Address, LocalAccount } from "viem";
import { houseMove, houseVoters } from "../game/house/rules.ts";
import { commitmentOf } from "../game/house/seed.ts";
import type { HouseMove } from "../game/house/view.ts";
import { HOST_NAME } from "../game/names.ts";
import { voteOf } from "../game/reply.ts";
import { currentStage, type Stage } from "../game/stages.ts";
import type { FiledBallot, Game, Turn } from "../game/state.ts";
import { Lines } from "../store/lines.ts";
import type { Context, HouseTurn } from "./context.ts";

export function hostWith(account: LocalAccount, chain: Chain, escrow: Address, referee: Address): Context["host"] {
  const player = createPlayer({ chain, escrow, account, referees: [referee] });
  // Two deposits at once would share one nonce and one allowance.
  const lines = new Lines<Address>();
  const deposit: typeof player.deposit = (terms) => lines.run(player.wallet, () => player.deposit(terms));
  return { account, seat: { name: HOST_NAME, player: { wallet: player.wallet, deposit } } };
}

/** Before the game is opened, so before anybody can join it. It is safe to call again. */
export async function commitToHouse({ oracle, store }: Context, { id, phase, house }: Game): Promise<void> {
  if (phase !== "opening" || !house) return;
  try {
    const { hash, signature } = await oracle.commit({ gameId: id, hash: commitmentOf(house) });
    await store.update(id, (game) => {
      game.commitment = { hash, signature };
      return [];
    });
  } catch (error) {
    // The id has a game already. The Open that follows shows whose it is.
    if (!(error instanceof Problem && error.code === "wrong_status")) throw error;
  }
}

/** The rule lets no house seat be silent. So where ballots must be signed, the game cannot go on without the host's key. */
export const canHostVote = ({ host }: Context, game: Game): boolean =>
  game.terms.signedBallots === "optional" ||
  houseVoters(game).every(({ kind, wallet }) => kind !== "host" || wallet === host?.account.address);

const voteAtRandom = ({ candidates }: HouseTurn): string => candidates[randomInt(candidates.length)] as string;

/** A seat that follows no rule votes once a stage, and says nothing. */
function moveOf({ houseVote }: Context, game: Game, name: string): HouseMove | undefined {
  if (game.house && !houseVote) return houseMove(game, game.house, name);
  if (game.turn?.pass !== 1) return undefined;
  const { stage, candidates } = currentStage(game) as Stage;
  const turn = { name, stage, candidates: candidates.filter((other) => other !== name) };
  return { ballot: (houseVote ?? voteAtRandom)(turn), messages: [] };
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
