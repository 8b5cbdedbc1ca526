// The steps of a game, signed beforehand. Each is a request to the oracle, and the call that the oracle sends for it.
import { type Address, type LocalAccount, stringify, zeroHash } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { derivePayout, digestOf, parseUsdc, type Result, type Seat, typedData } from "../../../oracle/client/index.ts";
import { authorizationIn } from "../../../oracle/escrow/usdc/authorization.ts";
import { relayCall } from "../../../oracle/games/relay.ts";
import type { Invocation } from "../../../oracle/games/work.ts";
import { encodeMessage, ROUTES, type Signed, type Typed } from "../../../oracle/protocol/messages.ts";
import { approvalOf } from "../../../oracle/rules/payout.ts";
import { approver, type BusyChain, keyOf, referee, TOKEN } from "./chain.ts";

const BUY_IN = parseUsdc("1");

export interface Step {
  path: string;
  body: string;
  /** A result has none. */
  call?: Invocation;
  /** A deposit has none. */
  message?: Signed;
}

/** In the order of a game. */
export const STAGES = ["opens", "deposits", "rosters", "results", "approvals"] as const;
export type Stage = (typeof STAGES)[number];
export type Steps = Record<Stage, Step[]>;

export const newPlayers = (count: number): LocalAccount[] =>
  Array.from({ length: count }, (_, i) => privateKeyToAccount(keyOf(`player ${i}`)));

let lastGameId = 0n;

async function signGame({ chainId, escrow }: BusyChain, players: LocalAccount[]): Promise<Steps> {
  const gameId = ++lastGameId;
  const deployment = { chainId, escrow };

  async function sign(signer: LocalAccount, typed: Typed): Promise<Step & { signature: `0x${string}` }> {
    const signature = await signer.signTypedData(typedData(deployment, typed));
    const path = `/v1/games${ROUTES[typed.type].path.replace(":id", String(gameId))}`;
    const message = { ...typed, digest: digestOf(deployment, typed), signer: signer.address, signature };
    return { path, body: JSON.stringify({ message: encodeMessage(typed), signature }), message, signature };
  }

  async function authorize(player: LocalAccount): Promise<Step> {
    const request = { wallet: player.address, validBefore: BigInt(Math.floor(Date.now() / 1000) + 3600) };
    const domain = { name: "USD Coin", version: "2", chainId, verifyingContract: TOKEN };
    const signature = await player.signTypedData(
      authorizationIn(domain, { ...request, escrow, gameId, buyIn: BUY_IN }),
    );
    const call = relayCall({ ...request, gameId, signature });
    return { path: `/v1/games/${gameId}/deposits`, body: stringify({ ...request, signature }), call };
  }

  const wallets = players.map(({ address }) => address);
  const seats = wallets.map((wallet, i): Seat => ({ name: `P${i}`, kind: "player", wallet }));
  const transcript = { transcriptHash: zeroHash, transcriptUri: "" };
  const result: Result = {
    gameId,
    revision: 1,
    rules: "benchmark",
    seats,
    winners: ["P0"],
    ballots: [],
    ...transcript,
  };
  const resultHash = digestOf(deployment, { type: "Result", message: result });
  const winners: Address[] = wallets.slice(0, 1);

  const open = await sign(referee, { type: "Open", message: { gameId, buyIn: BUY_IN } });
  const roster = await sign(referee, { type: "Roster", message: { gameId, revision: 1, seats } });
  const approval = await sign(approver, approvalOf(gameId, resultHash, derivePayout(result, BUY_IN)));
  open.call = { kind: "open", functionName: "open", args: [gameId, BUY_IN, referee.address] };
  roster.call = { kind: "lock", functionName: "lock", args: [gameId, wallets] };
  approval.call = { kind: "settle", functionName: "settle", args: [gameId, winners, resultHash, approval.signature] };
  return {
    opens: [open],
    deposits: await Promise.all(players.map(authorize)),
    rosters: [roster],
    results: [await sign(referee, { type: "Result", message: result })],
    approvals: [approval],
  };
}

/** New games, with the players shared out among them. */
export async function signGames(chain: BusyChain, players: LocalAccount[], seats: number): Promise<Steps> {
  const steps: Steps = { opens: [], deposits: [], rosters: [], results: [], approvals: [] };
  for (let first = 0; first < players.length; first += seats) {
    const game = await signGame(chain, players.slice(first, first + seats));
    for (const stage of STAGES) steps[stage].push(...game[stage]);
    // The chain's beat runs in this process too.
    await new Promise(setImmediate);
  }
  return steps;
}
