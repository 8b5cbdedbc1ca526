// The escrow's calls, each with what the escrow said (its events) and what the token did (its transfers).
import { type Address, getAddress, type Hex, isAddressEqual, type RpcLog, slice } from "viem";
import type { Link } from "../escrow/contract.ts";
import { decodeLog, type EscrowLog, eventNameOf } from "../escrow/logs.ts";
import { readAllLogs } from "../escrow/walk.ts";
import { TRANSFER } from "../escrow/whole.ts";
import type { EscrowEvent } from "../games/ledger.ts";
import { type Block, readBlock } from "../rpc/blocks.ts";
import { ChainError } from "../rpc/errors.ts";
import { LogWindow } from "../rpc/log-window.ts";
import { readTransactionReceipt } from "../rpc/mined.ts";
import type { Subject } from "./contract.ts";

export interface TokenTransfer {
  from: Address;
  to: Address;
  amount: bigint;
}

export interface MinedCall {
  serial: number;
  transactionHash: Hex;
  blockHash: Hex;
  /** The ends of its transaction. `to` is the escrow only where no other contract stood between. */
  from: Address;
  to: Address | null;
  events: EscrowEvent[];
  /** Those into or out of the escrow during this call. A donation beside it is none of them. */
  transfers: TokenTransfer[];
}

/** Every event up to the call at `top`, the latest as of `head`. */
export async function readLogs(
  { chain, escrow }: Subject,
  head: Block,
  top: Link,
  onProgress?: (callsLeft: number) => void,
): Promise<EscrowLog[]> {
  const logs = await readAllLogs({ chain, escrow, window: new LogWindow(), finalizedBlock: 0 }, top, onProgress);
  if ((await readBlock(chain, head.number)).hash !== head.hash) throw reorganised(head.number);
  return logs;
}

export const reorganised = (block: number): ChainError =>
  new ChainError("behind", `Block ${block} changed while the history was being read. Try again.`);

/** The escrow's calls in one transaction. Without the time of its block, that is read too. */
export async function readCalls({ chain, escrow, token }: Subject, hash: Hex, time?: number): Promise<MinedCall[]> {
  const receipt = await readTransactionReceipt(chain, hash);
  const { blockHash } = receipt;
  const blockNumber = Number(receipt.blockNumber);
  const timestamp = time ?? (await readBlock(chain, blockNumber)).timestamp;
  const ends = { from: getAddress(receipt.from), to: receipt.to ? getAddress(receipt.to) : null };

  // Every call emits an event before it moves a token, and ends with its Activity.
  const calls: MinedCall[] = [];
  let [logs, transfers]: [RpcLog[], TokenTransfer[]] = [[], []];
  for (const log of receipt.logs) {
    if (!isAddressEqual(log.address, escrow)) {
      const transfer = logs.length > 0 && isAddressEqual(log.address, token) && transferIn(log);
      if (transfer && (transfer.from === escrow || transfer.to === escrow)) transfers.push(transfer);
    } else if (eventNameOf(log.topics) !== "Activity") {
      logs.push(log);
    } else {
      const place = { serial: Number(slice(log.data, 0, 32)), transactionHash: hash, blockHash };
      const events = logs.map(({ topics, data, logIndex }) =>
        decodeLog({ ...place, blockNumber, timestamp, logIndex: Number(logIndex), topics, data }),
      );
      calls.push({ ...place, ...ends, events, transfers });
      [logs, transfers] = [[], []];
    }
  }
  return calls;
}

function transferIn({ topics: [selector, from, to], data }: RpcLog): TokenTransfer | undefined {
  if (selector !== TRANSFER || !from || !to) return undefined;
  return { from: getAddress(slice(from, 12)), to: getAddress(slice(to, 12)), amount: BigInt(data) };
}

/** The events of one name. */
export function eventsNamed<Name extends EscrowEvent["name"]>(
  calls: MinedCall[],
  name: Name,
): (EscrowEvent & { name: Name })[] {
  return calls.flatMap(({ events }) => events.filter((event) => event.name === name)) as (EscrowEvent & {
    name: Name;
  })[];
}

/** The game that a call is about. No call touches two. */
export const gameOf = ({ events: [first] }: MinedCall): bigint | undefined =>
  first && "gameId" in first ? first.gameId : undefined;
