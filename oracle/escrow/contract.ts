// Calls and reads of the escrow contract. Reads take any viem client, so a browser wallet serves as well as an RPC URL.
import {
  type Address,
  type Client,
  concat,
  encodeFunctionData,
  type Hex,
  isAddressEqual,
  type Log,
  TransactionReceiptNotFoundError,
} from "viem";
import { getTransactionReceipt, readContract } from "viem/actions";
import type { Invocation } from "../games/work.ts";
import { STAKES, STATUSES } from "../protocol/enums.ts";
import { escrowAbi } from "../protocol/generated/escrow.ts";
import { recoverSigner } from "../protocol/signatures.ts";
import { isContractsFault } from "../rpc/errors.ts";
import { ERC1271_VALID, erc1271Abi, readWalletKind } from "../rpc/wallets.ts";

export { escrowAbi, escrowBytecode } from "../protocol/generated/escrow.ts";

export interface Escrow {
  client: Client;
  address: Address;
}

export function calldata(call: Invocation): Hex {
  const data = encodeFunctionData({ abi: escrowAbi, ...call });
  return call.kind === "refund" && call.consent ? concat([data, call.consent]) : data;
}

export interface EscrowSetup {
  token: Address;
  feeRecipient: Address;
  operator: Address;
  approver: Address;
}

export async function readSetup({ client, address }: Escrow): Promise<EscrowSetup> {
  const read = (functionName: keyof EscrowSetup): Promise<Address> =>
    readContract(client, { address, abi: escrowAbi, functionName });
  try {
    const [token, feeRecipient, operator, approver] = await Promise.all([
      read("token"),
      read("feeRecipient"),
      read("operator"),
      read("approver"),
    ]);
    return { token, feeRecipient, operator, approver };
  } catch (error) {
    if (!isContractsFault(error)) throw error;
    throw new Error(`There is no IslandEscrow at ${address} on this chain.`, { cause: error });
  }
}

export interface GameOnChain {
  status: (typeof STATUSES)[number];
  buyIn: bigint;
  seats: number;
  deadline: number;
}

export async function readGame({ client, address }: Escrow, gameId: bigint): Promise<GameOnChain> {
  const [status, buyIn, seats, deadline] = await readContract(client, {
    address,
    abi: escrowAbi,
    functionName: "getGame",
    args: [gameId],
  });
  return { status: STATUSES[status] ?? "none", buyIn, seats: Number(seats), deadline: Number(deadline) };
}

export async function readStake(
  { client, address }: Escrow,
  gameId: bigint,
  wallet: Address,
): Promise<(typeof STAKES)[number]> {
  return (
    STAKES[await readContract(client, { address, abi: escrowAbi, functionName: "stakeOf", args: [gameId, wallet] })] ??
    "none"
  );
}

/** The escrow's logs in one transaction. Undefined where the node lacks it: it may lag, or keep no old receipts. */
export async function readTransactionLogs({ client, address }: Escrow, hash: Hex): Promise<Log[] | undefined> {
  try {
    const { logs } = await getTransactionReceipt(client, { hash });
    return logs.filter((log) => isAddressEqual(log.address, address));
  } catch (error) {
    if (error instanceof TransactionReceiptNotFoundError) return undefined;
    throw error;
  }
}

/** The serial and the block of a call: one link of the activity chain. */
export interface Link {
  serial: number;
  block: number;
}

/** The latest call as of one block. That is named by its hash, so that a node on another fork cannot answer. */
export async function readActivity({ client, address }: Escrow, blockHash: Hex | undefined): Promise<Link> {
  const [count, lastBlock] = await readContract(client, {
    address,
    abi: escrowAbi,
    functionName: "activity",
    blockHash,
  });
  return { serial: Number(count), block: Number(lastBlock) };
}

/**
 * Checks a signature as the contract does: ECDSA first, then ERC-1271 where the signer is a real contract and not an
 * EIP-7702 account. Returns the bytes that the contract will accept, or null. A contract can change its mind, as a
 * Safe does with its owners: `blockHash` asks what it said then. Like the contract, it takes no ERC-6492 wrapper off.
 */
export async function checkSignature(
  { client, address }: Escrow,
  signer: Address,
  digest: Hex,
  signature: Hex,
  blockHash?: Hex,
): Promise<Hex | null> {
  const recovered = await recoverSigner(digest, signature);
  if (recovered?.signer === signer) return recovered.signature;
  if ((await readWalletKind(client, signer)) !== "contract") return null;
  try {
    const answer = await readContract(client, {
      account: address,
      address: signer,
      abi: erc1271Abi,
      functionName: "isValidSignature",
      args: [digest, signature],
      blockHash,
    });
    return answer === ERC1271_VALID ? signature : null;
  } catch (error) {
    if (isContractsFault(error)) return null;
    throw error;
  }
}
