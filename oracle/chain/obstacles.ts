// Why a token would refuse a deposit by signature. Revert strings differ from one token to the next, so this asks its views.
import { type Address, encodeFunctionData, erc20Abi, type Hex, parseAbi } from "viem";
import type { DepositAuthorization } from "./authorization.ts";
import { chainErrorOf, isContractsFault } from "./errors.ts";
import type { Chain } from "./rpc.ts";

const abi = parseAbi([
  "function paused() view returns (bool)",
  "function isBlacklisted(address account) view returns (bool)",
  "function authorizationState(address authorizer, bytes32 nonce) view returns (bool)",
  "function isValidSignature(bytes32 hash, bytes signature) view returns (bytes4)",
]);
const ERC1271_VALID = "0x1626ba7e";

/** Whether a call failed by the code that it ran, rather than by the provider. Nodes report running out of gas as a refusal. */
export function failsInEvm(error: unknown): boolean {
  const cause = chainErrorOf(error);
  return isContractsFault(error) || (cause?.fault === "refused" && /gas|EVM|opcode|jump|stack/i.test(cause.message));
}

export interface Obstacles {
  paused: boolean;
  /** The wallet or the escrow, if the token has frozen either. */
  frozen: Address | undefined;
  used: boolean;
  balance: bigint;
}

/** A token on `local` need not have these views. */
function absent(error: unknown): false {
  if (failsInEvm(error)) return false;
  throw error;
}

/** Whether the wallet has used or cancelled the authorization's nonce, by that block or else by the latest. */
export function isUsed(
  { client }: Chain,
  { domain, message }: DepositAuthorization,
  blockHash?: Hex,
): Promise<boolean> {
  const token = { address: domain.verifyingContract, abi, blockHash };
  return client
    .readContract({ ...token, functionName: "authorizationState", args: [message.from, message.nonce] })
    .catch(absent);
}

export async function readObstacles(
  chain: Chain,
  authorization: DepositAuthorization,
  blockHash: Hex,
): Promise<Obstacles> {
  const { client } = chain;
  const { from, to } = authorization.message;
  const token = { address: authorization.domain.verifyingContract, abi, blockHash };
  const [paused, walletFrozen, escrowFrozen, used, balance] = await Promise.all([
    client.readContract({ ...token, functionName: "paused" }).catch(absent),
    client.readContract({ ...token, functionName: "isBlacklisted", args: [from] }).catch(absent),
    client.readContract({ ...token, functionName: "isBlacklisted", args: [to] }).catch(absent),
    isUsed(chain, authorization, blockHash),
    client.readContract({ ...token, abi: erc20Abi, functionName: "balanceOf", args: [from] }),
  ]);
  return { paused, frozen: walletFrozen ? from : escrowFrozen ? to : undefined, used, balance };
}

/** Asks a wallet that has code, as the token does (ERC-1271). Unlike the escrow, USDC asks an EIP-7702 account's delegate too. */
export async function walletAccepts(
  { client }: Chain,
  { domain, message }: DepositAuthorization,
  { digest, signature }: { digest: Hex; signature: Hex },
  gas: Hex,
): Promise<boolean> {
  const data = encodeFunctionData({ abi, functionName: "isValidSignature", args: [digest, signature] });
  try {
    const call = { from: domain.verifyingContract, to: message.from, data, gas };
    return (await client.request({ method: "eth_call", params: [call, "latest"] })).startsWith(ERC1271_VALID);
  } catch (error) {
    if (failsInEvm(error)) return false;
    throw error;
  }
}
