// What one wallet has in one game. Its own node says so: the oracle only points to the transaction that paid it.
import { type Address, type Hex, parseEventLogs } from "viem";
import { readCredit } from "../../client/player/holdings.ts";
import { escrowAbi, type GameOnChain, readGame, readStake, readTransactionLogs } from "../../escrow/contract.ts";
import type { Game } from "../../protocol/documents.ts";
import type { Chain } from "../../rpc/connection.ts";
import { shareOf } from "../../rules/payout.ts";
import { chainOf } from "../wallet/chain.ts";
import type { Connection } from "../wallet/connection.ts";

export interface Payment {
  kind: "prize" | "refund";
  wallet: Address;
  amount: bigint;
  transactionHash: Hex;
  /** USDC refused the transfer in that transaction, so it became a credit. */
  wasCredited: boolean;
  /** False where the node lacks the transaction, so that the rest is the oracle's word. */
  isConfirmed: boolean;
}

export interface Position extends GameOnChain {
  stake: Awaited<ReturnType<typeof readStake>>;
  /** From this game or any other. */
  credit: bigint;
  /** Whether the wallet's ETH would pay for a deposit or a refund. */
  hasGas: boolean;
  /** Whether the wallet has a transaction that is not mined yet. It may be from before a reload, or from another tab. */
  isSending: boolean;
  /** How its latest deposit left the escrow. "lost" is into a pot that others won. */
  payment: Payment | "lost" | undefined;
}

/** An approval and a deposit, with room to spare. */
const GAS_NEEDED = 200_000n;

async function readHasGas(chain: Chain, account: Address): Promise<boolean> {
  const balance = await chain.client.getBalance({ address: account });
  return balance > 0n && balance >= GAS_NEEDED * (await chain.client.getGasPrice());
}

async function readIsSending(chain: Chain, address: Address): Promise<boolean> {
  const sent = await chain.client.getTransactionCount({ address, blockTag: "pending" });
  return sent > (await chain.client.getTransactionCount({ address }));
}

/** Where to look for the transaction that paid the wallet. */
export interface Leads {
  gameId: bigint;
  game: Game | undefined;
  /** What this page has sent last, which may be a refund. The oracle may be down, and know nothing of it. */
  lastSent: Hex | undefined;
}

export async function readPosition(connection: Connection, address: Address, leads: Leads): Promise<Position> {
  const { account } = connection;
  const chain = chainOf(connection);
  const { gameId } = leads;
  const escrow = { client: chain.client, address };
  // First, or a deposit that is mined between the two reads would show in neither.
  const isSending = await readIsSending(chain, account).catch(() => false);
  const [onChain, stake, credit, hasGas] = await Promise.all([
    readGame(escrow, gameId),
    readStake(escrow, gameId, account),
    readCredit(escrow, account),
    // Where the node will not say, the wallet's own transaction is offered: the way out must stay open.
    readHasGas(chain, account).catch(() => true),
  ]);

  const isSpent = stake === "seated" && onChain.status === "settled";
  const kind = isSpent ? "prize" : "refund";
  const hasLeft = isSpent || stake === "none";
  const payment = hasLeft ? await readPayment(connection, address, leads, kind) : undefined;
  return { ...onChain, stake, credit, hasGas, isSending, payment };
}

async function readPayment(
  connection: Connection,
  address: Address,
  { gameId, game, lastSent }: Leads,
  kind: Payment["kind"],
): Promise<Position["payment"]> {
  const [chain, wallet] = [chainOf(connection), connection.account];
  const told = game?.payouts.findLast((payout) => payout.kind === kind && payout.wallet === wallet);
  const settlement = game?.transactions.findLast((transaction) => transaction.kind === "settle")?.hash;
  const transactionHash = kind === "prize" ? settlement : (told?.transactionHash ?? lastSent);
  if (!transactionHash) return undefined;

  // The way out must stay open, whatever the node makes of an old transaction.
  const logs = await readTransactionLogs({ client: chain.client, address }, transactionHash).catch(() => undefined);
  if (!logs) {
    if (!told) return undefined;
    return { kind, wallet, amount: told.amount, transactionHash, wasCredited: !told.delivered, isConfirmed: false };
  }

  const ofGame = { abi: escrowAbi, logs };
  const credits = parseEventLogs({ ...ofGame, eventName: "Credited", args: { gameId, account: wallet } });
  const found = { kind, wallet, transactionHash, wasCredited: credits.length > 0, isConfirmed: true };
  if (kind === "refund") {
    const [refunded] = parseEventLogs({ ...ofGame, eventName: "Refunded", args: { gameId, wallet } });
    return refunded && { ...found, amount: refunded.args.amount };
  }
  const [settled] = parseEventLogs({ ...ofGame, eventName: "Settled", args: { gameId } });
  if (!settled) return undefined;
  const { prize, winners } = settled.args;
  return winners.includes(wallet)
    ? { ...found, amount: shareOf(prize, winners.length, winners.indexOf(wallet)) }
    : "lost";
}
