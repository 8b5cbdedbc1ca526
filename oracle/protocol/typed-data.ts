import { type Address, type Hex, stringify, type TypedDataDefinition } from "viem";
import type { Announcement } from "./announcement.ts";
import type { Commitment } from "./commitment.ts";
import { type Domain, DOMAIN_FIELDS, type Field, hashTypedData, struct } from "./eip712.ts";
import type { Claim, Withdrawal } from "./exits.ts";
import type { Messages } from "./messages.ts";
import type { Return } from "./returns.ts";
import type { GameKey, Vote } from "./votes.ts";

/** One escrow on one chain. A signature for one deployment means nothing to another. */
export interface Deployment {
  chainId: number;
  escrow: Address;
}

/** Everything that is signed in the escrow's domain: the messages of a game's receipt, and those that are in none. */
export interface Signables extends Messages {
  Announcement: Announcement;
  Commitment: Commitment;
  Withdrawal: Withdrawal;
  Claim: Claim;
  Return: Return;
  Rotation: { operator: Address; approver: Address; nonce: bigint; deadline: bigint };
  Join: { gameId: bigint; handle: string };
  GameKey: GameKey;
  Vote: Vote;
  VoteReceipt: Vote & { wallet: Address };
}

export type Signable = { [Type in keyof Signables]: { type: Type; message: Signables[Type] } }[keyof Signables];

const Seat = struct("string name,string kind,address wallet");
const Ballot = struct("string stage,string voter,string target");

/** For each message, the structs that it needs and no others, since some libraries refuse an unused one. */
export const TYPES: Record<keyof Signables, Record<string, Field[]>> = {
  Open: { Open: struct("uint256 gameId,uint256 buyIn") },
  Release: { Release: struct("uint256 gameId,address wallet,bytes32 depositTransaction") },
  Roster: { Roster: struct("uint256 gameId,uint32 revision,Seat[] seats"), Seat },
  Result: {
    Result: struct(
      "uint256 gameId,uint32 revision,string rules,Seat[] seats,string[] winners,Ballot[] ballots,bytes32 transcriptHash,string transcriptUri",
    ),
    Seat,
    Ballot,
  },
  Cancel: { Cancel: struct("uint256 gameId,string reason") },
  Settlement: { Settlement: struct("uint256 gameId,address[] winners,uint256 prize,uint256 fee,bytes32 resultHash") },
  Void: { Void: struct("uint256 gameId,bytes32 resultHash") },
  Rejection: { Rejection: struct("uint256 gameId,bytes32 resultHash,string reason") },
  Announcement: {
    Announcement: struct(
      "uint256 gameId,uint32 revision,string title,string description,string rulesUrl,string joinUrl,uint32 seatsTaken,uint32 seatsFree,uint32 deadline,string deadlineLabel,string transcriptUrl",
    ),
  },
  Commitment: { Commitment: struct("uint256 gameId,bytes32 hash") },
  Withdrawal: { Withdrawal: struct("uint256 gameId,address wallet,bytes32 depositTransaction") },
  Claim: { Claim: struct("address wallet,uint256 validBefore") },
  Return: { Return: struct("bytes32 transferHash,uint256 transferIndex,address asset,address wallet,uint256 amount") },
  Rotation: { Rotation: struct("address operator,address approver,uint256 nonce,uint256 deadline") },
  Join: { Join: struct("uint256 gameId,string handle") },
  GameKey: { GameKey: struct("uint256 gameId,address key") },
  Vote: { Vote: struct("uint256 gameId,string round,string choice,uint32 number") },
  VoteReceipt: { VoteReceipt: struct("uint256 gameId,string round,string choice,uint32 number,address wallet") },
};

export function domainOf({ chainId, escrow }: Deployment): Domain {
  return { name: "IslandEscrow", version: "1", chainId, verifyingContract: escrow };
}

/** What a viem account signs. */
export function typedData(
  deployment: Deployment,
  { type, message }: Signable,
): TypedDataDefinition<Record<string, Field[]>, string> {
  return { domain: domainOf(deployment), types: TYPES[type], primaryType: type, message };
}

/** The EIP-712 digest. For a Result, this is the `resultHash`. */
export function digestOf(deployment: Deployment, { type, message }: Signable): Hex {
  return hashTypedData({ domain: domainOf(deployment), types: TYPES[type], primaryType: type, message });
}

/** Typed data in plain JSON, as `eth_signTypedData_v4` takes it. */
export interface WalletTypedData {
  domain: Domain;
  types: Record<string, Field[]>;
  primaryType: string;
  message: Record<string, unknown>;
}

export function walletTypedData(deployment: Deployment, { type, message }: Signable): WalletTypedData {
  return {
    domain: domainOf(deployment),
    types: { EIP712Domain: DOMAIN_FIELDS, ...TYPES[type] },
    primaryType: type,
    message: JSON.parse(stringify(message)) as Record<string, unknown>,
  };
}
