// Stray transfers: tokens that came to the escrow by a plain `transfer`, outside any of its calls. The oracle, the
// approver and the auditor each find them here, on a connection of their own.
import {
  type Address,
  BlockNotFoundError,
  type Client,
  type Hex,
  isAddressEqual,
  keccak256,
  type Log,
  size,
  slice,
  TransactionReceiptNotFoundError,
  zeroAddress,
} from "viem";
import { getBlock, getTransactionReceipt, readContract } from "viem/actions";
import { usdcGrouped } from "../protocol/amounts.ts";
import { checksummed } from "../protocol/checksum.ts";
import { Problem } from "../protocol/problems.ts";
import type { Return } from "../protocol/returns.ts";
import type { Deployment } from "../protocol/typed-data.ts";
import { ChainError } from "../rpc/errors.ts";
import { networkOf, NETWORKS, USDBC } from "../rpc/networks.ts";
import { escrowAbi } from "./contract.ts";
import { checkBytecode } from "./identity/bytecode.ts";
import { eventNameOf } from "./logs.ts";
import { TRANSFER } from "./whole.ts";

type Connected = Deployment & { client: Client };
type ReceiptLog = Pick<Log, "address" | "data"> & { topics: Hex[]; logIndex: number | Hex | null };
type Receipt = { logs: ReceiptLog[]; logsBloom: Hex };

const BLOOM_BITS = 2_048n;

/** An amount of USDC or USDbC, the two tokens that `readStrays` finds. Both have 6 decimals. */
export const formatStray = ({ asset, amount }: Pick<Return, "asset" | "amount">): string =>
  `${usdcGrouped(amount)} ${asset === USDBC ? "USDbC" : "USDC"}`;

/** The bits that these logs set in a receipt's `logsBloom`: three for each address and each topic. */
function bloomOf(logs: ReceiptLog[]): bigint {
  const hashes = logs.flatMap(({ address, topics }) => [address, ...topics]).map((item) => keccak256(item));
  const bits = hashes.flatMap((hash) => [0, 2, 4].map((at) => BigInt(slice(hash, at, at + 2)) % BLOOM_BITS));
  return bits.reduce((bloom, bit) => bloom | (1n << bit), 0n);
}

/** A gap shows in the numbers of the logs. Those count through the block, so a loss at either end shows only in the bloom. */
function lacksALog({ logs, logsBloom }: Receipt): boolean {
  const hasGap = logs.some(({ logIndex }, i) => Number(logIndex) !== Number(logs[0]?.logIndex) + i);
  return hasGap || (BigInt(logsBloom) & ~bloomOf(logs)) !== 0n;
}

/** The stray transfers of any token in one receipt, each as the return that would undo it. */
export function straysIn(escrow: Address, transferHash: Hex, receipt: Receipt): Return[] {
  // A transfer is known by its place. A receipt that lacks a log would give it a second name, and so a second return.
  if (lacksALog(receipt))
    throw new ChainError("behind", `The node has left a log out of the receipt of ${transferHash}.`);

  const { logs } = receipt;
  const isEscrows = ({ address }: ReceiptLog): boolean => isAddressEqual(address, escrow);
  const endsCall = ({ topics }: ReceiptLog): boolean => eventNameOf(topics) === "Activity";

  return logs.flatMap(({ address, topics: [selector, from, to, tokenId], data }, i) => {
    // An NFT's transfer has the same selector, and one more topic.
    if (selector !== TRANSFER || !from || !to || tokenId || size(data) !== 32) return [];
    if (!isAddressEqual(checksummed(to), escrow)) return [];
    // A deposit's transfer lies between its call's event and the `Activity` that ends that call.
    const [before, after] = [logs.slice(0, i).findLast(isEscrows), logs.slice(i).find(isEscrows)];
    if ((before && !endsCall(before)) || (after && endsCall(after))) return [];

    const [wallet, amount] = [checksummed(from), BigInt(data)];
    // A mint has no sender to go back to.
    if (wallet === zeroAddress || amount === 0n) return [];
    return { transferHash, transferIndex: BigInt(i), asset: checksummed(address), wallet, amount };
  });
}

/** A transaction's stray transfers of USDC and USDbC. Throws a `Problem` unless it is final, and has at least one. */
export async function readStrays(connected: Connected, hash: Hex): Promise<Return[]> {
  const { client, chainId, escrow } = connected;
  const { release, token } = await checkBytecode({ client, address: escrow }, chainId);
  if (release.version === 1) {
    const detail = `The escrow ${escrow} is the contract's release 1, which cannot send back a plain transfer.`;
    throw new Problem("return_impossible", detail);
  }

  const receipt = await getTransactionReceipt(client, { hash }).catch((error: unknown) => {
    if (!(error instanceof TransactionReceiptNotFoundError)) throw error;
    throw new Problem("no_transfer", `The node shows no mined transaction ${hash} on chain ${chainId}.`);
  });
  const assets = chainId === NETWORKS.base.chainId ? [token, USDBC] : [token];
  const strays = straysIn(escrow, hash, receipt).filter(({ asset }) => assets.includes(asset));
  if (strays.length === 0) {
    const isDeposit = receipt.logs.some(
      ({ address, topics }) => isAddressEqual(address, escrow) && eventNameOf(topics) === "Deposited",
    );
    const detail = `Transaction ${hash} made no plain transfer of USDC or USDbC to the escrow ${escrow}.`;
    const ofDeposit = { hint: "It made a deposit. A deposit comes back by a refund." };
    throw new Problem("no_transfer", detail, isDeposit ? ofDeposit : {});
  }

  if (await isFinal(connected, receipt)) return strays;
  throw new Problem("not_final", `Transaction ${hash} is in block ${receipt.blockNumber}, which is not final yet.`);
}

/** A reorg could undo the transfer and keep its return, which others' stray money would then have paid for. */
async function isFinal(
  { client, chainId }: Connected,
  { blockNumber, blockHash }: { blockNumber: bigint; blockHash: Hex },
): Promise<boolean> {
  // A local chain makes blocks only when it has to, so nothing recent would ever be finalized there.
  const blockTag = networkOf(chainId)?.name === "local" ? "latest" : "finalized";
  try {
    if ((await getBlock(client, { blockTag })).number < blockNumber) return false;
    // The receipt may have come from a node on a fork that has lost.
    return (await getBlock(client, { blockNumber })).hash === blockHash;
  } catch (error) {
    if (error instanceof BlockNotFoundError) return false;
    throw error;
  }
}

export function isReturned({ client, escrow }: Connected, { transferHash, transferIndex }: Return): Promise<boolean> {
  const args = [transferHash, transferIndex] as const;
  return readContract(client, { address: escrow, abi: escrowAbi, functionName: "returned", args });
}
