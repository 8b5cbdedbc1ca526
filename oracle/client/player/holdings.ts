// All that the escrow holds for one wallet, found with an RPC alone.
import type { Address } from "viem";
import { readContract } from "viem/actions";
import { type Escrow, escrowAbi, type GameOnChain, readActivity, readGame, readStake } from "../../escrow/contract.ts";
import { decodeLog } from "../../escrow/logs.ts";
import { readAllLogs } from "../../escrow/walk.ts";
import { emptyLedger, enter } from "../../games/ledger.ts";
import { readBlock } from "../../rpc/blocks.ts";
import type { Chain } from "../../rpc/connection.ts";
import { outlastLag } from "../../rpc/lag.ts";
import { LogWindow } from "../../rpc/log-window.ts";

/** A deposit that has been neither refunded nor paid out. */
export interface HeldDeposit {
  gameId: bigint;
  amount: bigint;
  /** The game's. */
  status: GameOnChain["status"];
  /** False for a seat in a locked game, up to and including `deadline`. */
  refundable: boolean;
  deadline: number;
}

export interface Holdings {
  deposits: HeldDeposit[];
  /** Payments that the token refused at the time. */
  credit: bigint;
}

export function readCredit({ client, address }: Escrow, account: Address): Promise<bigint> {
  return readContract(client, { address, abi: escrowAbi, functionName: "creditOf", args: [account] });
}

export async function readDeposit(escrow: Escrow, gameId: bigint, wallet: Address): Promise<HeldDeposit | null> {
  const [{ status, buyIn, deadline }, stake] = await Promise.all([
    readGame(escrow, gameId),
    readStake(escrow, gameId, wallet),
  ]);
  if (stake === "none" || (stake === "seated" && status === "settled")) return null;
  return { gameId, amount: buyIn, status, refundable: stake === "held" || status !== "locked", deadline };
}

/** The contract keeps no list of a wallet's games, so this reads its whole history, in which no call can be missing. */
export async function findHoldings(chain: Chain, address: Address, wallet: Address): Promise<Holdings> {
  const escrow = { client: chain.client, address };
  const top = await readActivity(escrow, (await readBlock(chain, "latest")).hash);
  const ledger = emptyLedger();
  const walker = { chain, escrow: address, window: new LogWindow(), finalizedBlock: 0 };
  for (const log of await outlastLag(() => readAllLogs(walker, top))) enter(ledger, decodeLog(log));

  const deposits: HeldDeposit[] = [];
  for (const { gameId, status, wallet: owner } of ledger.deposits.values()) {
    const spent = status === "seated" && ledger.games.get(gameId)?.status === "settled";
    if (owner !== wallet || status === "refunded" || spent) continue;
    // No event marks an expiry, so the contract has the last word.
    const deposit = await readDeposit(escrow, gameId, wallet);
    if (deposit) deposits.push(deposit);
  }
  return { deposits, credit: await readCredit(escrow, wallet) };
}
