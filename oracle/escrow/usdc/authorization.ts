// A deposit by signature: the EIP-3009 authorization that a player signs, so that someone else can pay the gas.
import { type Address, type Client, encodeAbiParameters, type Hex, keccak256, parseAbi } from "viem";
import { readContract } from "viem/actions";
import { type Domain, struct } from "../../protocol/eip712.ts";
import { absentView } from "./transferable.ts";

/** A `Chain` will do, and so will a browser wallet's client with the network that it is on. */
interface Reader {
  client: Client;
  network: { chainId: number };
}

export interface DepositTerms {
  escrow: Address;
  token: Address;
  gameId: bigint;
  wallet: Address;
  buyIn: bigint;
  /** The Unix time from which the signature is void. */
  validBefore: bigint;
}

/** What a viem account signs. */
export interface DepositAuthorization {
  domain: Domain;
  types: Record<string, { name: string; type: string }[]>;
  primaryType: "ReceiveWithAuthorization";
  message: { from: Address; to: Address; value: bigint; validAfter: bigint; validBefore: bigint; nonce: Hex };
}

export const AUTHORIZATION_TYPES = {
  ReceiveWithAuthorization: struct(
    "address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce",
  ),
};

const domainAbi = parseAbi(["function name() view returns (string)", "function version() view returns (string)"]);

/** The token's own EIP-712 domain. Its name differs between Base and Base Sepolia. */
export async function readTokenDomain({ client, network }: Reader, token: Address): Promise<Domain> {
  const read = (functionName: "name" | "version"): Promise<string> =>
    readContract(client, { address: token, abi: domainAbi, functionName });
  const [name, version] = await Promise.all([read("name"), read("version")]);
  return { name, version, chainId: network.chainId, verifyingContract: token };
}

/** The escrow fixes the nonce, so a signature fits one game, and a wallet can use only one there. */
export function depositNonce(escrow: Address, gameId: bigint): Hex {
  return keccak256(encodeAbiParameters([{ type: "address" }, { type: "uint256" }], [escrow, gameId]));
}

const stateAbi = parseAbi(["function authorizationState(address authorizer, bytes32 nonce) view returns (bool)"]);

/** Whether the wallet has used or cancelled the authorization's nonce, by that block or else by the latest. */
export function isUsed(
  { client }: Reader,
  { domain, message }: DepositAuthorization,
  blockHash?: Hex,
): Promise<boolean> {
  return readContract(client, {
    address: domain.verifyingContract,
    abi: stateAbi,
    functionName: "authorizationState",
    args: [message.from, message.nonce],
    blockHash,
  }).catch(absentView);
}

export function authorizationIn(
  domain: Domain,
  { escrow, gameId, wallet, buyIn, validBefore }: Omit<DepositTerms, "token">,
): DepositAuthorization {
  const nonce = depositNonce(escrow, gameId);
  return {
    domain,
    types: AUTHORIZATION_TYPES,
    primaryType: "ReceiveWithAuthorization",
    message: { from: wallet, to: escrow, value: buyIn, validAfter: 0n, validBefore, nonce },
  };
}

export async function depositAuthorization(chain: Reader, terms: DepositTerms): Promise<DepositAuthorization> {
  return authorizationIn(await readTokenDomain(chain, terms.token), terms);
}
