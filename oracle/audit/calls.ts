// The escrow's calls, each with what the escrow said (its events) and what the token did (its transfers).
import type { Address, Hex } from "viem";
import type { Link } from "../escrow/contract.ts";
import { activityOf, decodeLog, type EscrowLog, inOrder, logsOf } from "../escrow/logs.ts";
import { type Page, readAllPages } from "../escrow/walk.ts";
import { TRANSFER } from "../escrow/whole.ts";
import type { EscrowEvent } from "../games/ledger.ts";
import { checksummed } from "../protocol/checksum.ts";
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
  events: EscrowEvent[];
  /** Those into or out of the escrow during this call. A donation beside it is none of them. */
  transfers: TokenTransfer[];
}

/** The history up to the call at `top`, the latest as of `head`. */
export async function readHistory(
  { chain, escrow }: Subject,
  head: Block,
  top: Link,
  onProgress?: (callsLeft: number) => void,
): Promise<Page[]> {
  const pages = await readAllPages({ chain, escrow, window: new LogWindow(), finalizedBlock: 0 }, top, onProgress);
  if ((await readBlock(chain, head.number)).hash !== head.hash) throw reorganised(head.number);
  return pages;
}

export const reorganised = (block: number): ChainError =>
  new ChainError("behind", `Block ${block} changed while the history was being read. Try again.`);

/** The escrow's calls in one transaction. Without the time of its block, that is read too. */
export async function readCalls({ chain, escrow, token }: Subject, hash: Hex, time?: number): Promise<MinedCall[]> {
  const receipt = await readTransactionReceipt(chain, hash);
  const timestamp = time ?? (await readBlock(chain, Number(receipt.blockNumber))).timestamp;
  const own = logsOf(receipt.logs, escrow).map((log) => ({ ...log, timestamp }));
  return callsIn(escrow, own, logsOf(receipt.logs, token));
}

/** Puts the token's logs into the calls of the escrow's `own`, which must be whole calls, each with its `Activity`. */
export function callsIn(escrow: Address, own: EscrowLog[], ofToken: EscrowLog[]): MinedCall[] {
  const calls: MinedCall[] = [];
  let [logs, transfers]: [EscrowLog[], TokenTransfer[]] = [[], []];
  // Every call emits an event before it moves a token, and ends with its Activity.
  for (const log of inOrder([...own, ...ofToken.filter((log) => isTransferOf(escrow, log))])) {
    const activity = activityOf(log);
    if (activity) {
      const { serial } = activity;
      const events = logs.map((event) => decodeLog({ ...event, serial }));
      calls.push({ serial, transactionHash: log.transactionHash, blockHash: log.blockHash, events, transfers });
      [logs, transfers] = [[], []];
    } else if (log.topics[0] !== TRANSFER) {
      logs.push(log);
    } else if (logs[0]?.transactionHash === log.transactionHash && logs[0].blockHash === log.blockHash) {
      transfers.push(transferIn(log));
    }
  }
  return calls;
}

function isTransferOf(escrow: Address, { topics: [selector, from, to] }: EscrowLog): boolean {
  const digits = escrow.slice(2).toLowerCase();
  return (
    selector === TRANSFER && from !== undefined && to !== undefined && [from, to].some((end) => end.endsWith(digits))
  );
}

function transferIn({ topics: [, from = "0x", to = "0x"], data }: EscrowLog): TokenTransfer {
  return { from: checksummed(from), to: checksummed(to), amount: BigInt(data) };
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
