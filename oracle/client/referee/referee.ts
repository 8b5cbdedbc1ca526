import { type Address, type Hex, zeroAddress, zeroHash } from "viem";
import * as z from "zod";
import { type Announcement, announcementSchema, completeAnnouncement } from "../../protocol/announcement.ts";
import { type Commitment, commitmentSchema, type SignedCommitment } from "../../protocol/commitment.ts";
import { type Game, gameSchema } from "../../protocol/documents.ts";
import type { Messages, MessageType } from "../../protocol/messages.ts";
import type { Seat } from "../../protocol/seats.ts";
import { type Deployment, typedData } from "../../protocol/typed-data.ts";
import type { Chain } from "../../rpc/connection.ts";
import { ballotsToSign, type Collected } from "../../rules/sets/island-v1.ts";
import { checkJoin, type JoinCheck, type JoinClaim } from "../join.ts";
import { createOracleClient, type OracleClient, type OracleClientOptions } from "../oracle.ts";
import { request } from "../request.ts";
import { asOtherDeployment, signAndSubmit, type Signer } from "../signer.ts";

export interface RefereeOptions extends OracleClientOptions, Deployment {
  account: Signer;
  /** Lets `checkJoin` ask a smart wallet about its signature. Nothing else needs it. */
  chain?: Chain;
}

export interface ResultOptions extends Collected {
  gameId: bigint;
  /** 1 by default. A higher one replaces the proposal, until that is approved. */
  revision?: number;
  /** `island-v0` is recounted from its ballots. Any other label is taken on the referee's word. */
  rules: string;
  seats: readonly Seat[];
  /** Names of seats. With none, the game is void and everyone is refunded. */
  winners: readonly string[];
  /** The SHA-256 of the published transcript. */
  transcriptHash?: Hex;
  transcriptUri?: string;
}

/** What is left out is empty. `revision` is by default one more than the oracle has. */
export type AnnouncementOptions = Pick<Announcement, "gameId" | "title"> & Partial<Announcement>;

/** A call that sends a message resolves once the oracle has stored it, and throws a `Problem` where it is refused. */
export interface Referee extends OracleClient {
  deployment: Deployment;
  /** Opens a game. It takes deposits once it is `open`. */
  open(message: Messages["Open"]): Promise<Game>;
  /** Binds the referee to a secret. The oracle takes it only before `open`. Give each player what this resolves with. */
  commit(message: Commitment): Promise<SignedCommitment>;
  /** Tells the public what the game is and how to join it. It replaces the whole of the last announcement. */
  announce(message: AnnouncementOptions): Promise<Game>;
  /** Whether `wallet` signed `Join` for this handle. Pass the handle that you heard from, not one that the JOIN states. */
  checkJoin(claim: JoinClaim): Promise<JoinCheck>;
  /** Gives one deposit back while the game is open. `depositTransaction` is the `transactionHash` in its verdict. */
  release(message: { gameId: bigint; wallet: Address; depositTransaction: Hex }): Promise<Game>;
  /** Sends the Roster, revision 1 by default. Start play once the game is `locked`. */
  lock(message: { gameId: bigint; revision?: number; seats: readonly Seat[] }): Promise<Game>;
  /** Sends the Result. Announce the `resultHash` of its proposal, so that the approver can compare it. */
  result(message: ResultOptions): Promise<Game>;
  /** Cancels a game that is not locked yet. Everyone is refunded. */
  cancel(message: { gameId: bigint; reason: string }): Promise<Game>;
}

export function createReferee(options: RefereeOptions): Referee {
  const oracle = createOracleClient(options);
  const send = (type: MessageType, message: object): Promise<Game> =>
    signAndSubmit(oracle, options, options.account, type, message);
  function explainRefusal(error: unknown): never {
    throw asOtherDeployment(error, options) ?? error;
  }

  async function announce({ revision, ...given }: AnnouncementOptions): Promise<Game> {
    revision ??= ((await oracle.game(given.gameId)).announcement?.revision ?? 0) + 1;
    const message = completeAnnouncement({ ...given, revision });
    const signature = await options.account.signTypedData(typedData(options, { type: "Announcement", message }));
    const body = { message: z.encode(announcementSchema, message), signature };
    return request(options, `/v1/games/${message.gameId}/announcement`, gameSchema, body).catch(explainRefusal);
  }

  async function commit(message: Commitment): Promise<SignedCommitment> {
    const signature = await options.account.signTypedData(typedData(options, { type: "Commitment", message }));
    const body = { message: z.encode(commitmentSchema, message), signature };
    await request(options, `/v1/games/${message.gameId}/commitment`, commitmentSchema, body).catch(explainRefusal);
    return { ...message, signature };
  }

  async function result({ ballots, keys, ...given }: ResultOptions): Promise<Game> {
    const { revision = 1, transcriptHash = zeroHash, transcriptUri = "" } = given;
    const entries = ballotsToSign(given.rules, { ballots, keys });
    return send("Result", { ...given, revision, ballots: entries, transcriptHash, transcriptUri });
  }

  return {
    ...oracle,
    deployment: { chainId: options.chainId, escrow: options.escrow },
    commit,
    announce,
    open: (message) => send("Open", message),
    checkJoin: (claim) => checkJoin(options, claim),
    release: (message) => send("Release", message),
    lock: ({ revision = 1, ...message }) => send("Roster", { revision, ...message }),
    result,
    cancel: (message) => send("Cancel", message),
  };
}

export const houseBot = (name: string): Seat => ({ name, kind: "house", wallet: zeroAddress });

/** The hash of a settled game's `settle` transaction: the one to announce. */
export function settlementHash({ transactions }: Game): Hex | null {
  return transactions.find(({ kind, hash }) => kind === "settle" && hash)?.hash ?? null;
}
