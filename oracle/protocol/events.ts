// The event stream's form. Its kinds and codes are open lists: a reader skips those that it does not know.
import * as z from "zod";
import { address, big, bytes32, small } from "./fields.ts";

export const streamEventSchema = z.object({
  id: z.string().describe("Give it as Last-Event-ID to go on after this event."),
  kind: z.string().describe('"status", "message", "event", "failure", "reorg" or "stream". More may be added.'),
  code: z.string().describe("Which one of its kind: a status, a message's type, an event's name."),
  gameId: big.nullable(),
  wallet: address.nullable(),
  blockNumber: small.nullable(),
  transactionHash: bytes32.nullable(),
  text: z.string().nullable().describe("A sentence, which can hold a player's name."),
  time: small.describe("When the oracle noted it, in Unix seconds."),
});
export type StreamEvent = z.output<typeof streamEventSchema>;

/** The name of the server-sent event that carries no news, and only says how far the stream has come. */
export const HEARTBEAT = "position";
export const HEARTBEAT_MS = 15_000;
