// The escrow's logs, from what a node sends to what the ledger enters.
import { type AbiEvent, checksumAddress, decodeAbiParameters, type Hex, toEventSelector } from "viem";
import type { EscrowEvent, Place } from "../games/ledger.ts";
import { escrowAbi } from "./generated/escrow.ts";

export type EventName = EscrowEvent["name"] | "Activity";

/** A log of the escrow, placed in its call but not yet decoded. */
export interface EscrowLog extends Place {
  topics: Hex[];
  data: Hex;
}

// viem's decodeEventLog hashes every signature of the ABI again for each log.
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

/** The game that a log is about, which is always its first indexed field. */
export function gameIdOf([selector = "0x", first = "0x0"]: Hex[]): bigint | null {
  return EVENTS.get(selector)?.indexed[0]?.name === "gameId" ? BigInt(first) : null;
}

export function decodeLog({ topics, data, ...place }: EscrowLog): EscrowEvent {
  const event = EVENTS.get(topics[0] ?? "0x");
  if (!event) throw new Error(`A log of ${place.transactionHash} is not one of IslandEscrow's events.`);
  const decoded: Record<string, unknown> = place;
  decoded.name = event.name;
  event.indexed.forEach(({ name = "", type }, i) => {
    const topic = topics[i + 1] as Hex;
    decoded[name] = type === "address" ? checksumAddress(`0x${topic.slice(-40)}`) : BigInt(topic);
  });
  const values = event.rest.length > 0 ? decodeAbiParameters(event.rest, data) : [];
  event.rest.forEach(({ name = "" }, i) => (decoded[name] = values[i]));
  return decoded as unknown as EscrowEvent;
}
