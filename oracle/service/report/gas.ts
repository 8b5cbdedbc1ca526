// What the operator paid for gas. The sender's notes cover most of it. Receipts cover what they lack, as after a restore.
import { type Address, getAddress, type Hex } from "viem";
import { inBatches, readTransactionReceipt } from "../../audit/transactions.ts";
import { readBlock } from "../../chain/blocks.ts";
import { costOf } from "../../chain/cost.ts";
import type { Chain } from "../../chain/rpc.ts";
import type { EscrowEvent } from "../../games/ledger.ts";
import type { SignedAttempt } from "../../store/spending.ts";

export interface GasEntry {
  gameId: bigint | null;
  wallet: Address;
  wei: bigint;
  reverted: boolean;
  timestamp: number;
  blockNumber: number;
  transactionHash: Hex;
}

type Dated = { timestamp: number };

export async function readGas(
  chain: Chain,
  events: EscrowEvent[],
  attempts: SignedAttempt[],
  inPeriod: (dated: Dated) => boolean,
): Promise<GasEntry[]> {
  const operators = new Set(events.flatMap((event) => (event.name === "Rotated" ? [event.operator] : [])));
  const own = new Map(attempts.map((attempt) => [attempt.hash, attempt]));

  async function ofSuccess([event]: EscrowEvent[]): Promise<GasEntry | undefined> {
    if (!event) return undefined;
    const { timestamp, blockNumber, transactionHash } = event;
    const gameId = "gameId" in event ? event.gameId : null;
    const place = { gameId, reverted: false, timestamp, blockNumber, transactionHash };
    const noted = own.get(transactionHash);
    if (noted?.cost) return { wallet: noted.sender, wei: BigInt(noted.cost), ...place };
    // Most transactions are players' own deposits, and a receipt for each would take too many calls.
    if (!noted && event.name === "Deposited") return undefined;
    const receipt = await readTransactionReceipt(chain, transactionHash);
    const wallet = getAddress(receipt.from);
    return operators.has(wallet) ? { wallet, wei: costOf(receipt), ...place } : undefined;
  }

  async function ofRevert(attempt: SignedAttempt): Promise<GasEntry | undefined> {
    const { hash, sender, gameId } = attempt;
    const { blockNumber, cost } = attempt.result === "reverted" ? attempt : await findHiddenRevert(chain, hash);
    if (blockNumber === null || cost === null) return undefined;
    const place = { timestamp: (await readBlock(chain, blockNumber)).timestamp, blockNumber, transactionHash: hash };
    const game = gameId === null ? null : BigInt(gameId);
    return { wallet: sender, wei: BigInt(cost), gameId: game, reverted: true, ...place };
  }

  const transactions = Map.groupBy(events.filter(inPeriod), (event) => event.transactionHash);
  const failed = attempts.filter(
    ({ result, hash, minedHash }) => result === "displaced" || (result === "reverted" && hash === minedHash),
  );
  return [...(await inBatches([...transactions.values()], ofSuccess)), ...(await inBatches(failed, ofRevert))]
    .filter((entry) => entry !== undefined)
    .filter(inPeriod)
    .sort((a, b) => a.blockNumber - b.blockNumber);
}

/** A lagging node can make the sender take its own revert for a lost nonce. */
async function findHiddenRevert({ client }: Chain, hash: Hex): Promise<Pick<SignedAttempt, "blockNumber" | "cost">> {
  const receipt = await client.request({ method: "eth_getTransactionReceipt", params: [hash] });
  if (receipt?.status !== "0x0") return { blockNumber: null, cost: null };
  return { blockNumber: Number(receipt.blockNumber), cost: String(costOf(receipt)) };
}
