// The signed messages, as databases and receipts hold them. Frozen: a change of any kind is a new version.
import { zeroAddress } from "viem";
import * as z from "zod";
import { address, bytes32, list, object, text, uint256, uint32 } from "../fields.ts";

export const LIMITS = {
  seats: 64,
  stakedSeats: 32,
  ballots: 2048,
  name: 64,
  reason: 1000,
  uri: 2048,
} as const;

const name = text(1, LIMITS.name);
const reason = text(0, LIMITS.reason);
const revision = uint32.refine((value) => value >= 1, "must be 1 or more");

export const seatSchema = object({
  name,
  kind: z.enum(["player", "host", "house"], 'must be "player", "host" or "house"'),
  wallet: address,
});

type Seat = z.output<typeof seatSchema>;

/** Which names count as one. It is spelled out here, so that a stricter rule cannot refuse a stored table. */
const nameKey = (name: string): string => name.normalize().toUpperCase().toLowerCase();

function checkTable(seats: Seat[], context: z.RefinementCtx): void {
  const refuse = (path: PropertyKey[], message: string): void => context.addIssue({ code: "custom", path, message });
  const names = seats.map((seat) => nameKey(seat.name));
  const staked = seats.filter(({ kind }) => kind !== "house");

  seats.forEach(({ name, kind, wallet }, i) => {
    if (names.indexOf(nameKey(name)) < i) refuse([i, "name"], "repeats an earlier name (case does not count)");
    if (kind === "house") {
      if (wallet !== zeroAddress) refuse([i, "wallet"], "must be the zero address, since a house bot stakes nothing");
    } else if (wallet === zeroAddress) refuse([i, "wallet"], "must be the wallet that deposited, not the zero address");
    else if (seats.findIndex((seat) => seat.wallet === wallet) < i) refuse([i, "wallet"], "repeats an earlier wallet");
  });
  if (!seats.some((seat) => seat.kind === "player")) refuse([], "must have at least one player");
  if (staked.length > LIMITS.stakedSeats) refuse([], `must have at most ${LIMITS.stakedSeats} staked seats`);
}

/** Rules across fields run only once each field is right by itself, and within its limit. */
const ONCE_VALID = { when: ({ issues }: z.core.ParsePayload): boolean => issues.length === 0 };

const seats = list(seatSchema, LIMITS.seats).superRefine(checkTable, ONCE_VALID);

function checkWinners({ seats, winners }: { seats: Seat[]; winners: string[] }, context: z.RefinementCtx): void {
  const unnamed = new Set(seats.map((seat) => nameKey(seat.name)));
  winners.forEach((winner, i) => {
    if (unnamed.delete(nameKey(winner))) return;
    context.addIssue({
      code: "custom",
      path: ["winners", i],
      message: "must be the name of a seat, and be named once",
    });
  });
}

/** By their EIP-712 names. */
export const messageSchemas = {
  Open: object({ gameId: uint256, buyIn: uint256 }),
  Release: object({ gameId: uint256, wallet: address, depositTransaction: bytes32 }),
  Roster: object({ gameId: uint256, revision, seats }),
  Result: object({
    gameId: uint256,
    revision,
    rules: text(0, LIMITS.name),
    seats,
    winners: list(name, LIMITS.seats),
    // Whether a ballot is allowed depends on the rules, and is the recount's to say.
    ballots: list(object({ stage: text(0, LIMITS.name), voter: name, target: name }), LIMITS.ballots),
    transcriptHash: bytes32,
    transcriptUri: text(0, LIMITS.uri).refine(
      (uri) => uri === "" || (/^https:\/\/\S+$/i.test(uri) && URL.canParse(uri)),
      "must be empty or an https: address",
    ),
  }).superRefine(checkWinners, ONCE_VALID),
  Cancel: object({ gameId: uint256, reason }),
  Settlement: object({
    gameId: uint256,
    winners: list(address, LIMITS.stakedSeats),
    prize: uint256,
    fee: uint256,
    resultHash: bytes32,
  }),
  Void: object({ gameId: uint256, resultHash: bytes32 }),
  Rejection: object({ gameId: uint256, resultHash: bytes32, reason }),
};
