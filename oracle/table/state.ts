// All that the kit remembers of one table. It is saved before anything is sent, so a crash loses no decision.
// This is a stored format: a change of any kind is a new `version`.
import * as z from "zod";
import { address, big, bytes32 } from "../protocol/fields.ts";
import * as v1 from "../protocol/v1/messages.ts";
import type { Terms } from "./terms.ts";

const person = { handle: z.string(), name: z.string(), wallet: address };

const REASONS = [
  "bad_claim",
  "wallet_taken",
  "handle_taken",
  "no_deposit",
  "silent",
  "dismissed",
  "withdrew",
  "table_full",
  "closed",
] as const;
export type Reason = (typeof REASONS)[number];

const prizeSchema = z.object({
  name: z.string().nullable(),
  wallet: address,
  amount: big,
  /** False where the token refused the transfer, so that it waits in the escrow as a credit. */
  delivered: z.boolean().default(true),
});

const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("opened") }),
  z.object({ type: z.literal("verified"), ...person }),
  z.object({ type: z.literal("seated"), ...person }),
  z.object({
    type: z.literal("turned_away"),
    handle: z.string(),
    name: z.string(),
    reason: z.enum(REASONS),
    detail: z.string(),
  }),
  z.object({ type: z.literal("locked"), seats: z.array(v1.seatSchema), pot: big }),
  z.object({ type: z.literal("rejected"), resultHash: bytes32, reason: z.string() }),
  z.object({ type: z.literal("cancelled"), reason: z.string() }),
  z.object({
    type: z.literal("paid"),
    transactionHash: bytes32,
    prizes: z.array(prizeSchema),
  }),
]);
type News = z.output<typeof eventSchema>;

/** `id` counts a table's events from 1. After a crash, the last one can come again with the same `id`. */
export type TableEvent = News & { id: number };

const entrantSchema = z.object({
  ...person,
  /** `in_line` has paid, and waits for those ahead. `pinged` holds a seat until it answers. */
  stage: z.enum(["unpaid", "in_line", "pinged", "seated"]),
  /** Whether the claim came with a Join proof. In version 1, all did. */
  isProven: z.boolean().default(true),
  claimedAt: z.number(),
  /** When the referee had dealt with its `verified` event. The time to answer runs from then. */
  pingedAt: z.number().nullable(),
  depositTransaction: bytes32.nullable(),
});
export type Entrant = z.output<typeof entrantSchema>;

export const stateSchema = z.object({
  version: z.literal([1, 2, 3]),
  buyIn: big,
  seats: z.number(),
  phase: z.enum(["opening", "filling", "locked", "ended"]),
  isPaid: z.boolean(),
  closesAt: z.number(),
  isToppedUp: z.boolean(),
  /** Since when the lock has waited for a host's deposit. */
  hostsCalledAt: z.number().nullable(),
  /** In the order of their claims, which is that of the seats. One who is turned away leaves the list. */
  entrants: z.array(entrantSchema),
  /** The deposits to give back, until they have gone. */
  releases: z.array(z.object({ wallet: address, depositTransaction: bytes32 })),
  /** The revision of the last Roster, and its seats unless it has failed. While it has seats, nobody comes or goes. */
  revision: z.number(),
  roster: z.array(v1.seatSchema).nullable(),
  /** The Roster is sent only once the referee has heard the event `id`. `since` is when that wait began. */
  lockAfter: z.object({ id: z.number(), since: z.number() }).nullable().default(null),
  cancelReason: z.string().nullable(),
  result: v1.messageSchemas.Result.nullable(),
  lastRejected: bytes32.nullable(),
  /** What the referee has announced since the table opened. */
  said: z.record(z.string(), z.union([z.string(), z.number()])),
  /** The table has ended, and its announcement does not say so yet. */
  owesAnnouncement: z.boolean().default(false),
  /** How much of this process's downtime has been added to the deadlines. */
  downtimeMs: z.number().default(0),
  /** The events that the referee has not dealt with yet, and how many it has. */
  outbox: z.array(eventSchema),
  told: z.number(),
});
export type State = z.output<typeof stateSchema>;
export type ReleasedDeposit = State["releases"][number];

export const newState = ({ buyIn, seats, openMs }: Terms, now: number): State => ({
  version: 3,
  buyIn,
  seats,
  phase: "opening",
  isPaid: false,
  closesAt: now + openMs,
  isToppedUp: false,
  hostsCalledAt: null,
  entrants: [],
  releases: [],
  revision: 0,
  roster: null,
  lockAfter: null,
  cancelReason: null,
  result: null,
  lastRejected: null,
  said: {},
  owesAnnouncement: false,
  downtimeMs: 0,
  outbox: [],
  told: 0,
});

export const seatedIn = ({ entrants }: State): Entrant[] => entrants.filter(({ stage }) => stage === "seated");

/** Whether players can still come and go. */
export const isFilling = ({ phase, roster, cancelReason }: State): boolean =>
  (phase === "opening" || phase === "filling") && roster === null && cancelReason === null;

/** Whether nothing is left to do or to tell. */
export const isDone = ({ phase, outbox, owesAnnouncement }: State): boolean =>
  phase === "ended" && outbox.length === 0 && !owesAnnouncement;

/** Whether the referee has heard of everything that happened before the Roster was drawn up. */
export const hasHeardRoster = ({ told, lockAfter }: State): boolean => told >= (lockAfter?.id ?? 0);
