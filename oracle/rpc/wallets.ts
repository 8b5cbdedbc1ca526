// What kind of wallet an address is, and what it says of a signature. The escrow, USDC and a Join each ask differently.
import { SignatureErc6492 } from "ox/erc6492";
import { type Address, type Client, encodeDeployData, encodeFunctionData, type Hex, parseAbi, size, toHex } from "viem";
import { getCode } from "viem/actions";
import { isWrapped, recoverSigner, unwrapSignature } from "../protocol/signatures.ts";
import { isContractsFault } from "./errors.ts";

/** `codeless` is a plain key, or a smart wallet that is not deployed. `delegated` is a key with code, by EIP-7702. */
export type WalletKind = "codeless" | "delegated" | "contract";

/** A claim that `wallet` signed `digest`. */
export interface SignedDigest {
  wallet: Address;
  digest: Hex;
  signature: Hex;
}

/** An EIP-7702 account's code is three bytes and its delegate's address. */
const DELEGATION_SIZE = 23;
/** Enough to deploy a wallet and check a passkey. A stranger's code runs in these calls, and could use all it is given. */
const CHECK_GAS = toHex(2_000_000);

export const erc1271Abi = parseAbi(["function isValidSignature(bytes32 hash, bytes signature) view returns (bytes32)"]);
export const ERC1271_VALID = `0x1626ba7e${"0".repeat(56)}`;

export async function readWalletKind(client: Client, address: Address): Promise<WalletKind> {
  const bytes = size((await getCode(client, { address })) ?? "0x");
  if (bytes === 0) return "codeless";
  return bytes > DELEGATION_SIZE ? "contract" : "delegated";
}

/** What a call returns, or nothing where its code fails. A provider's failure is thrown, since it is not a no. */
async function tryCall(client: Client, call: { from?: Address; to?: Address; data: Hex }): Promise<Hex> {
  try {
    return await client.request({ method: "eth_call", params: [{ ...call, gas: CHECK_GAS }, "latest"] });
  } catch (error) {
    if (isContractsFault(error)) return "0x";
    throw error;
  }
}

/** Asks the wallet's code, or its delegate's, as the contract `asker` would (ERC-1271). */
export async function codeAccepts(
  client: Client,
  asker: Address,
  { wallet, digest, signature }: SignedDigest,
): Promise<boolean> {
  const data = encodeFunctionData({ abi: erc1271Abi, args: [digest, signature] });
  return (await tryCall(client, { from: asker, to: wallet, data })).startsWith(ERC1271_VALID);
}

/**
 * Whether the wallet would accept a wrapped signature after the wrapper's call, which deploys or updates it (ERC-6492).
 * Nothing is sent. viem's `verifyHash` runs the same validator, but takes a provider's failure for a no.
 */
export async function acceptsOnceSetUp(client: Client, { wallet, digest, signature }: SignedDigest): Promise<boolean> {
  if (!isWrapped(signature)) return false;
  const data = encodeDeployData({
    abi: SignatureErc6492.universalSignatureValidatorAbi,
    bytecode: SignatureErc6492.universalSignatureValidatorBytecode,
    args: [wallet, digest, signature],
  });
  return (await tryCall(client, { data })) === "0x01";
}

/** Whether the signature is a smart wallet's that has no code yet. No contract can check such a signature. */
export async function awaitsDeployment(
  client: Client,
  { wallet, signature }: Omit<SignedDigest, "digest">,
): Promise<boolean> {
  return isWrapped(signature) && (await readWalletKind(client, wallet)) === "codeless";
}

/** Whether the wallet's owner signed, in any way that a wallet can. Without a client, only a key's signature passes. */
export async function provesOwner(client: Client | undefined, asker: Address, claim: SignedDigest): Promise<boolean> {
  const bare = unwrapSignature(claim.signature);
  if ((await recoverSigner(claim.digest, bare))?.signer === claim.wallet) return true;
  if (!client) return false;
  return (await codeAccepts(client, asker, { ...claim, signature: bare })) || acceptsOnceSetUp(client, claim);
}
