// The feed's entries as server-sent events, and which of them a subscriber is sent.
import type { Address, Hex } from "viem";
import * as z from "zod";
import { HEARTBEAT, type StreamEvent, streamEventSchema } from "../protocol/events.ts";
import { printableJson } from "../protocol/text.ts";
import type { Members } from "../store/feed-pages.ts";
import type { FeedEntry } from "../store/feed.ts";

/** A place in the feed: just after one entry, or at 0 before them all. */
export type Place = Pick<FeedEntry, "id" | "createdAt">;

export const BEGINNING: Place = { id: 0, createdAt: 0 };

/** A database that is restored from a backup gives its ids out again. With the time in it, an old id is told from a new. */
export const eventIdOf = ({ id, createdAt }: Place): string => (id === 0 ? "0" : `${id}-${createdAt}`);

export const EVENT_ID = /^(0|[1-9]\d{0,14}-\d{1,15})$/;

export function placeOf(eventId: string): Place {
  const [id = 0, createdAt = 0] = eventId.split("-").map(Number);
  return { id, createdAt };
}

const frameOf = (event: StreamEvent): string =>
  `id: ${event.id}\ndata: ${printableJson(z.encode(streamEventSchema, event))}\n\n`;

export function entryFrame(entry: FeedEntry): string {
  const { kind, code, gameId, wallet, blockNumber, text, cause, createdAt } = entry;
  return frameOf({
    id: eventIdOf(entry),
    kind,
    code,
    gameId: gameId === null ? null : BigInt(gameId),
    wallet,
    blockNumber,
    transactionHash: kind === "event" ? (cause.split(":")[0] as Hex) : null,
    text,
    time: Math.floor(createdAt / 1000),
  });
}

const OPENINGS = {
  ready: "Every change from here on follows.",
  reset: "This oracle does not know that event id, as after a restore from a backup. Read the games again.",
};

/** The first event of a stream that does not go on from an earlier one. */
export function openingFrame(code: keyof typeof OPENINGS, place: Place): string {
  const none = { gameId: null, wallet: null, blockNumber: null, transactionHash: null };
  const time = Math.floor(Date.now() / 1000);
  return frameOf({ id: eventIdOf(place), kind: "stream", code, ...none, text: OPENINGS[code], time });
}

/** It keeps proxies from closing a quiet stream, and spares a subscriber that resumes the entries that it skipped. */
export const heartbeatFrame = (place: Place): string => `event: ${HEARTBEAT}\nid: ${eventIdOf(place)}\ndata: {}\n\n`;

export interface Filter {
  gameId?: bigint | undefined;
  wallet?: Address | undefined;
}

/** A wallet is concerned by what names it, by its games from its first deposit on, and by every reorg. */
export function isWanted({ gameId, wallet }: Filter, entry: FeedEntry, members: Members): boolean {
  if (gameId !== undefined && entry.gameId !== String(gameId)) return false;
  if (wallet === undefined || entry.wallet === wallet) return true;
  if (entry.gameId === null) return entry.kind === "reorg";
  return entry.id >= (members.get(entry.gameId)?.get(wallet) ?? Infinity);
}
