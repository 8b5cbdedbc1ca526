// All that the referee remembers of one game. The table kit remembers the rest: who waits for a seat, and the money.
import type { Seat } from "island-escrow";
import type { Address, Hex } from "viem";
import type { FormatName } from "./formats.ts";
import { newHouseSecret } from "./house/seed.ts";

export const SEATS = 6;
export const PASSES = 3;

export interface Terms {
  format: FormatName;
  buyIn: bigint;
  /** Whether a staked seat must sign its ballots. */
  signedBallots: "optional" | "required";
  /** Whether a JOIN must prove that the wallet is the sender's. */
  joinProof: "optional" | "required";
  /** Only a private table has one. */
  invitationHash: string | null;
  isPractice: boolean;
}

/** What is left out is that of a public, paid, standard table. */
export type NewTerms = Pick<Terms, "buyIn" | "signedBallots" | "joinProof"> & Partial<Terms>;

/** How a game's bots and host play. */
export interface House {
  rule: "house-v1";
  /** Whoever knows it knows their every move. Only the transcript may show it. */
  secret: Hex;
}

export interface FiledBallot {
  /** "1" to "4", "finale" or "jury". */
  stage: string;
  pass: number;
  voter: string;
  target: string;
  at: number;
  /** A signed ballot has both. */
  number?: number;
  signature?: Hex;
}

export interface Message {
  to: string;
  text: string;
}

export interface DeliveredMessage extends Message {
  from: string;
  stage: string;
  pass: number;
  turnNumber: number;
}

/** Where a mail comes among its sender's others. */
export interface Place {
  /** The start of the referee at which it came, and how many mails had come since then. */
  start: number;
  arrival: number;
  /** By its own Date header. */
  writtenAt?: number | undefined;
}

export interface Turn {
  pass: number;
  /** By player, the messages of their latest valid reply. They are delivered when the turn closes. */
  replies: Record<string, Message[]>;
  /** By player, the places of that reply, and of the latest one with a valid ballot. */
  places: Record<string, { reply: Place; ballot?: Place | undefined }>;
  /** For how long outages have held it. */
  heldMs: number;
  /** Whether those who were silent have been sent it once more, without the other players' words. */
  isReminded?: boolean;
}

export interface Payment {
  transactionHash: Hex;
  prizes: { name: string | null; amount: bigint }[];
  /** The winners whose wallets the token refused, so that their prizes became credits in the escrow. */
  credited: (string | null)[];
}

export interface Game {
  id: bigint;
  terms: Terms;
  /** Null for a game that was opened before the house had a rule. Its house seats vote at random. */
  house: House | null;
  /** The hash of `house` and the referee's signature of it, once the oracle has taken them. */
  commitment: { hash: Hex; signature: Hex } | null;
  /** An `over` game waits for the approver. */
  phase: "opening" | "filling" | "playing" | "over" | "paid" | "cancelled";
  /** The id of the last event of the table kit's that was dealt with. */
  lastEvent: number;
  /** By wallet, the game key that it named and its signature of that. */
  keys: Record<Address, { key: Address; signature: Hex }>;
  /** By wallet, why it has lost the place that its token played. */
  turnedAway: Record<Address, string>;

  seats: Seat[];
  /** By player's name, the model that they say plays for them. It is private until the game is over. */
  models: Record<string, string>;
  /** By player's name, their handle. They are private, and are erased when the game is done. */
  addresses: Record<string, string>;
  pot: bigint;
  /** Which of the game's stages is under way, or -1 before the first. A round lasts until its results are out. */
  stageIndex: number;
  /** Counts the turns through the whole game. */
  turnNumber: number;
  /** Null before the start, and between a round's vote and its results. */
  turn: Turn | null;
  /** The turn's deadline, or else when the next stage begins. */
  dueAt: number;
  /** Every ballot that was filed, oldest first. */
  ballots: FiledBallot[];
  messages: DeliveredMessage[];
  /** By player, their last move through the API and its answer. The same move again gets the same answer. */
  lastMoves: Record<string, { fingerprint: string; answer: object }>;
  /** For how long outages have held it, in all. */
  heldMs: number;
  /** While the operator holds it from the desk. */
  operatorHold: { reason: string; since: number } | null;
  /** The last turn in which its players were written that an outage holds it. */
  toldOfOutageIn: number | null;
  /** Why the referee has called it off. It is then `over`, with no winner, until the deposits go back. */
  callOff: string | null;

  /** The exact text that the result commits to. */
  transcript: string | null;
  resultHash: Hex | null;
  /** Why the game was cancelled, or its result rejected. */
  reason: string | null;
  payment: Payment | null;
  /** Nothing is left to do for it. */
  isDone: boolean;
}

export const newGame = (id: bigint, terms: NewTerms): Game => ({
  id,
  terms: { format: "standard", invitationHash: null, isPractice: false, ...terms },
  house: { rule: "house-v1", secret: newHouseSecret() },
  commitment: null,
  phase: "opening",
  lastEvent: 0,
  keys: {},
  turnedAway: {},
  seats: [],
  models: {},
  addresses: {},
  pot: 0n,
  stageIndex: -1,
  turnNumber: 0,
  turn: null,
  dueAt: 0,
  ballots: [],
  messages: [],
  lastMoves: {},
  heldMs: 0,
  operatorHold: null,
  toldOfOutageIn: null,
  callOff: null,
  transcript: null,
  resultHash: null,
  reason: null,
  payment: null,
  isDone: false,
});

export const nameAt = ({ addresses }: Game, address: string): string | undefined =>
  Object.keys(addresses).find((name) => addresses[name] === address);
