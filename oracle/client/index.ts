// island-escrow: what referees, players and approvers import.
export { BytecodeMismatch } from "../escrow/identity/bytecode.ts";
export { ChainError } from "../rpc/errors.ts";
export { escrowAbi } from "../escrow/contract.ts";
export { depositAuthorization } from "../escrow/usdc/authorization.ts";
export { provesOwner } from "../rpc/wallets.ts";
export { type Network, NETWORKS, titleOfNetwork } from "../rpc/networks.ts";
export { connect, type ConnectOptions, type PublicChain as Chain } from "../rpc/connection.ts";
export { headersOf as oracleHeadersOf } from "./request.ts";
export { formatUsdc, parseUsdc } from "../protocol/amounts.ts";
export type {
  Game,
  GamePage,
  GameStatus,
  OracleStatus,
  Verdict,
  WalletGames,
  Warning,
  WarningCode,
} from "../protocol/documents.ts";
export type { Announcement } from "../protocol/announcement.ts";
export { gameIdOf } from "../protocol/game-name.ts";
export type { StreamEvent } from "../protocol/events.ts";
export type { Ballot, Messages, Result } from "../protocol/messages.ts";
export { Problem, type ProblemCode, type ProblemDocument } from "../protocol/problems.ts";
export type { Receipt } from "../protocol/receipt.ts";
export type { Return, ReturnDocument } from "../protocol/returns.ts";
export type { Seat } from "../protocol/seats.ts";
export { type Deployment, digestOf, typedData } from "../protocol/typed-data.ts";
export { derivePayout, type Division as Payout } from "../rules/payout.ts";
export { ISLAND_RULES, type Recount, recount } from "../rules/sets/island-v0.ts";
export { type Approver, type ApproverOptions, createApprover } from "./approver/approver.ts";
export {
  createGraphClient,
  type GraphClient,
  type GraphClientOptions,
  type IndexedDeposit,
  type IndexedGame,
  type IndexedPayout,
} from "./graphql.ts";
export type { HeldDeposit, Holdings } from "./player/holdings.ts";
export { checkJoin, type Join, type JoinClaim, type JoinCheck, signJoin } from "./join.ts";
export { checkOffer, type Offer, type OfferPins, type Terms } from "./player/offer.ts";
export type { EventQuery } from "./events.ts";
export { createOracleClient, type OracleClient, type OracleClientOptions } from "./oracle.ts";
export { WaitError, type WaitOptions } from "./wait.ts";
export { type Collection, createPlayer, type Player, type PlayerOptions, type Transfer } from "./player/player.ts";
export {
  type AnnouncementOptions,
  createReferee,
  houseBot,
  type Referee,
  type RefereeOptions,
  type ResultOptions,
  settlementHash,
} from "./referee/referee.ts";
export { type Pins, previewProposal, ProposalMismatch, type Review } from "./approver/review.ts";
export type { Signer } from "./signer.ts";
export type { PlayerWallet } from "./player/wallet.ts";
export { type BallotBox, packBallots, unpackBallots } from "../protocol/ballot-box.ts";
export type { GameKey, Vote, VoteReceipt } from "../protocol/votes.ts";
export { SIGNED_RULES } from "../rules/sets/island-v1.ts";
export type { Recorded, Replay, RuleSet, Tally } from "../rules/rule-set.ts";
export { type ReplayCheck, replayResult } from "./approver/replay.ts";
export { fetchTranscript, type TranscriptSource } from "./approver/transcripts.ts";
export type { Commitment, SignedCommitment } from "../protocol/commitment.ts";
export { verifyCommitment } from "./commitments.ts";
export type { Turnout } from "../rules/turnout.ts";
export { type BallotCheck, checkBallots, checkVoteReceipt, type VoteReceiptCheck } from "./ballots.ts";
export {
  signGameKey,
  signVote,
  signVoteReceipt,
  verifyGameKey,
  verifyVote,
  verifyVoteReceipt,
  type VotePins,
} from "./votes.ts";
