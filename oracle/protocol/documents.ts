// What the oracle answers. The server encodes with these schemas and the client decodes with them.
import * as z from "zod";
import { announcementSchema } from "./announcement.ts";
import { ballotBoxSchema } from "./ballot-box.ts";
import { signedCommitmentSchema } from "./commitment.ts";
import { address, big, bytes32, oneOfSoFar, signature, small } from "./fields.ts";
import { messageSchemas, seatSchema } from "./messages.ts";

export const GAME_STATUSES = [
  "opening",
  "open",
  "locking",
  "locked",
  "awaiting_approval",
  "rejected",
  "settling",
  "settled",
  "cancelling",
  "cancelled",
  "expired",
] as const;
export type GameStatus = (typeof GAME_STATUSES)[number];

export const isFinished = (status: GameStatus): boolean =>
  status === "settled" || status === "cancelled" || status === "expired";

/** Whether every deposit goes back. No result of such a game counts, whatever the referee sent. */
export const isCalledOff = (status: GameStatus): boolean =>
  status === "cancelling" || status === "cancelled" || status === "expired";

export const WARNING_CODES = [
  "ballots_disagree",
  "invalid_ballot",
  "players_silent",
  "not_recounted",
  "revised",
  "host_wins",
  "house_bot_wins",
  "no_transcript",
  // Only an approver's own tools raise these, from what they remember.
  "rejected",
  "not_received",
  // And these from their own replay of the transcript.
  "replay_failed",
  "not_replayed",
] as const;
export type WarningCode = (typeof WARNING_CODES)[number];

const finality = oneOfSoFar(["pending", "latest", "safe", "finalized"]);
export type Finality = z.output<typeof finality>;

const warning = z.object({ code: oneOfSoFar(WARNING_CODES), detail: z.string() });
export type Warning = z.output<typeof warning>;

const deposit = z.object({
  gameId: big,
  wallet: address,
  amount: big,
  status: oneOfSoFar(["held", "seated", "refunded"]),
  transactionHash: bytes32,
  finality,
});
export type DepositDocument = z.output<typeof deposit>;

const transaction = z.object({
  kind: oneOfSoFar(["open", "lock", "settle", "cancel", "refund", "deposit"]),
  finality,
  hash: bytes32.nullable().describe("Null until it is mined, since a replacement has another hash."),
  blockNumber: small.nullable(),
});
export type TransactionDocument = z.output<typeof transaction>;

const typedData = z.object({
  domain: z.object({ name: z.string(), version: z.string(), chainId: z.number(), verifyingContract: address }),
  types: z.record(z.string(), z.array(z.object({ name: z.string(), type: z.string() }))),
  primaryType: z.string(),
  message: z.record(z.string(), z.unknown()),
});

const share = z.object({ cast: small, due: small });

const proposal = z.object({
  resultHash: bytes32,
  revision: small,
  outcome: z.enum(["settle", "void"]),
  payouts: z.array(z.object({ name: z.string(), wallet: address, amount: big })),
  fee: big,
  warnings: z.array(warning),
  turnout: z
    .object({ player: share, host: share, house: share })
    .nullable()
    .describe("Ballots cast and due, by kind of seat. Null under rules that this oracle cannot recount."),
  ballots: z
    .object({ ofPlayers: small, signed: small, ofBots: small })
    .nullable()
    .describe("How many count, and how many of the players' are signed. Null under rules with no signatures."),
  ballotBox: ballotBoxSchema
    .nullable()
    .describe("The ballots with their signatures, and the game keys. Null under rules with no signatures."),
  rejection: z.object({ reason: z.string() }).nullable(),
  result: z.object({ message: messageSchemas.Result, signature }),
  typedData: typedData.describe("The approval for eth_signTypedData_v4. A careful approver builds their own."),
});
export type ProposalDocument = z.output<typeof proposal>;

export const gameSchema = z.object({
  gameId: big,
  referee: address,
  buyIn: big,
  status: oneOfSoFar(GAME_STATUSES),
  deadline: small.nullable().describe("Unix time of the last second before the game expires. Null while opening."),
  pot: big.describe("Seats times the buy-in, and so 0 until the lock."),
  deposits: z.array(deposit),
  seats: z.array(seatSchema),
  proposal: proposal.nullable(),
  payouts: z.array(
    z.object({
      name: z.string().nullable(),
      wallet: address,
      amount: big,
      kind: oneOfSoFar(["prize", "fee", "refund"]),
      delivered: z.boolean().describe("False while it waits in the escrow as a credit."),
      transactionHash: bytes32,
    }),
  ),
  problem: z.object({ code: z.string(), detail: z.string(), wallets: z.array(address) }).nullable(),
  transactions: z.array(transaction),
  waitingSince: small.nullable().describe("When the result came, in Unix seconds. Null unless it awaits approval."),
  cancellation: z
    .object({ by: oneOfSoFar(["referee", "approver"]), reason: z.string() })
    .nullable()
    .describe("Who has called the game off, and why. Null unless it is cancelling or cancelled."),
  announcement: announcementSchema
    .extend({ signature })
    .nullable()
    .describe("What the referee says of the game, or null. It decides nothing about money."),
  commitment: signedCommitmentSchema
    .nullable()
    .describe("The hash of a secret, which the referee signed before the game was opened. Null where it gave none."),
});
export type Game = z.output<typeof gameSchema>;

/** What narrows a list of games. */
export interface GameFilters {
  status?: GameStatus | undefined;
  /** Leaves out the games whose referee says that every seat is taken. */
  seats?: "free" | undefined;
  /** The name that a game was made from, or a part of its title. */
  search?: string | undefined;
}

export const gamePageSchema = z.object({
  games: z.array(gameSchema),
  next: small.nullable().describe("Pass it as `after` for the next page. Null on the last page."),
});
export type GamePage = z.output<typeof gamePageSchema>;

export const boardSchema = z.object({
  chainId: small,
  escrow: address,
  token: address,
  time: small.describe("The oracle's clock, in Unix seconds."),
  games: z.array(
    announcementSchema.extend({
      status: gameSchema.shape.status,
      referee: address,
      buyIn: big,
      secondsLeft: small.nullable().describe("The countdown to `deadline`, or null where there is none."),
    }),
  ),
});
export type Board = z.output<typeof boardSchema>;

export const walletGamesSchema = z.object({
  wallet: address,
  credit: big.describe("All that waits for the wallet to claim it, from every game."),
  games: z.array(
    z.object({
      gameId: big,
      title: z.string().nullable(),
      status: gameSchema.shape.status,
      buyIn: big,
      deposit: deposit.pick({ status: true, transactionHash: true }).describe("The wallet's latest."),
      paid: big,
      won: big.describe("Its prize. Where a house bot has won, that is its share of the pot."),
      refunded: big,
      credit: big.describe("The part of `won` and `refunded` that the token refused, and that waits to be claimed."),
      refundable: big.describe("What the wallet can take back now."),
    }),
  ),
  next: gamePageSchema.shape.next,
});
export type WalletGames = z.output<typeof walletGamesSchema>;

export const claimAnswerSchema = z.object({ wallet: address, credit: big });

export const verdictSchema = z.object({
  ok: z.boolean(),
  reason: oneOfSoFar(["refunded", "game_not_open", "other_game", "no_deposit"]).nullable(),
  detail: z.string().describe("A sentence to pass on to the player."),
  deposits: z.array(deposit).describe("The deposits that the answer rests on."),
  arriving: big.optional().describe("Only with no_deposit: the game to which the relay is still bringing one."),
  asOfBlock: small,
});
export type Verdict = z.output<typeof verdictSchema>;

export const preparedDepositSchema = z.object({
  validBefore: big,
  typedData: typedData.describe("For eth_signTypedData_v4. Check `to` and `value` before you sign."),
});

export const statusSchema = z.object({
  network: z.string(),
  chainId: small,
  escrow: address,
  token: address,
  feeRecipient: address,
  operator: address,
  approver: address,
  referees: z.array(address),
  minBuyIn: big,
  maxBuyIn: big,
  readOnly: z.boolean(),
  relay: z.boolean(),
  ready: z.boolean(),
  index: z.object({ activityCount: small, block: small, timestamp: small, safeBlock: small, finalizedBlock: small }),
  pendingTransactions: small,
});
export type OracleStatus = z.output<typeof statusSchema>;
