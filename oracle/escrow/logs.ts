// The escrow's logs, from what a node sends to what the ledger enters.
import { type AbiEvent, type Address, type Hex, type RpcLog, toEventSelector } from "viem";
import type { EscrowEvent, Place } from "../games/ledger.ts";
import { checksummed } from "../protocol/checksum.ts";
import { escrowAbi } from "../protocol/generated/escrow.ts";

export type EventName = EscrowEvent["name"] | "Activity";

/** A log of the escrow, placed in its call but not yet decoded. */
export interface EscrowLog extends Place {
  topics: Hex[];
  data: Hex;
}

/** The contract's events, by their selectors. */
const EVENTS = new Map(
  (escrowAbi.filter((item) => item.type === "event") as AbiEvent[]).map((event) => [
    toEventSelector(event),
    {
      name: event.name as EventName,
      indexed: event.inputs.filter((input) => input.indexed),
      rest: event.inputs.filter((input) => !input.indexed),
    },
  ]),
);

export const eventNameOf = ([selector = "0x"]: Hex[]): EventName | undefined => EVENTS.get(selector)?.name;

/** In the chain's order, and each only once. */
export function inOrder(logs: EscrowLog[]): EscrowLog[] {
  const compare = (a: EscrowLog, b: EscrowLog): number => a.blockNumber - b.blockNumber || a.logIndex - b.logIndex;
  const sorted = logs.toSorted(compare);
  return sorted.filter((log, i) => i === 0 || compare(sorted[i - 1] as EscrowLog, log) !== 0);
}

/** The logs of a reply in order, or those of one `emitter`. Their serials are 0, and so is a time that was not given. */
export function logsOf(reply: RpcLog[], emitter?: Address): EscrowLog[] {
  const wanted = emitter?.toLowerCase();
  const kept = reply.filter((log) => !log.removed && (!wanted || log.address.toLowerCase() === wanted));
  return inOrder(
    kept.map((log) => ({
      serial: 0,
      blockNumber: Number(log.blockNumber),
      blockHash: log.blockHash as Hex,
      logIndex: Number(log.logIndex),
      timestamp: Number(log.blockTimestamp ?? 0),
      transactionHash: log.transactionHash as Hex,
      topics: log.topics,
      data: log.data,
    })),
  );
}

/** What an `Activity` says. Undefined for any other log. */
export function activityOf({ topics, data }: EscrowLog): { serial: number; previousBlock: number } | undefined {
  if (eventNameOf(topics) !== "Activity") return undefined;
  return { serial: Number(data.slice(0, 66)), previousBlock: Number(`0x${data.slice(66)}`) };
}

/** The game that a log is about, which is always its first indexed field. */
export function gameIdOf([selector = "0x", first = "0x0"]: Hex[]): bigint | null {
  return EVENTS.get(selector)?.indexed[0]?.name === "gameId" ? BigInt(first) : null;
}

const WORD_BYTES = 32;
const WORD_DIGITS = 2 * WORD_BYTES;

function wordAt(data: Hex, place: number): Hex {
  const digits = data.slice(2 + place * WORD_DIGITS, 2 + (place + 1) * WORD_DIGITS);
  if (digits.length < WORD_DIGITS) throw new Error("A log's data is too short for its event.");
  return `0x${digits}`;
}

function decodeWord(type: string, word: Hex): unknown {
  if (type === "address") return checksummed(word);
  return type === "bytes32" ? word : BigInt(word);
}

/** The events hold only numbers, hashes, addresses and lists of addresses. A list's word says at which byte it lies. */
function decodeField(type: string, data: Hex, place: number): unknown {
  const word = wordAt(data, place);
  if (type !== "address[]") return decodeWord(type, word);
  const start = Number(word) / WORD_BYTES;
  return Array.from({ length: Number(wordAt(data, start)) }, (_, i) => checksummed(wordAt(data, start + 1 + i)));
}

/** With viem's `decodeEventLog`, even given only the one event, a first sync takes 36% more CPU time. */
export function decodeLog(log: EscrowLog): EscrowEvent {
  const { serial, blockNumber, blockHash, logIndex, timestamp, transactionHash, topics, data } = log;
  const event = EVENTS.get(topics[0] ?? "0x");
  if (!event) throw new Error(`A log of ${transactionHash} is not one of IslandEscrow's events.`);
  const { name, indexed, rest } = event;
  const decoded: Record<string, unknown> = {
    name,
    serial,
    blockNumber,
    blockHash,
    logIndex,
    timestamp,
    transactionHash,
  };
  indexed.forEach(({ name = "", type }, i) => (decoded[name] = decodeWord(type, topics[i + 1] as Hex)));
  rest.forEach(({ name = "", type }, i) => (decoded[name] = decodeField(type, data, i)));
  return decoded as unknown as EscrowEvent;
}
