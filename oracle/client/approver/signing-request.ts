// A message for a signer that is not in this process: what its screen should show, and the check of what it gives back.
import { type Address, type Client, concat, hashStruct, type Hex, keccak256, parseAbi } from "viem";
import { readContract } from "viem/actions";
import { checkSignature } from "../../escrow/contract.ts";
import { recoverSigner, unwrapSignature } from "../../protocol/signatures.ts";
import { struct } from "../../protocol/eip712.ts";
import { type Deployment, type Signable, type WalletTypedData, walletTypedData } from "../../protocol/typed-data.ts";
import { isContractsFault } from "../../rpc/errors.ts";
import { awaitsDeployment } from "../../rpc/wallets.ts";

type TypedDataJson = Omit<WalletTypedData, "domain"> & { domain: object };

/** Typed data, and the hashes that a hardware wallet shows for it. `finalHash` is the one that is signed. */
export interface Hashed {
  typedData: TypedDataJson;
  domainHash: Hex;
  messageHash: Hex;
  finalHash: Hex;
}

export interface SigningRequest extends Hashed {
  signer: Address;
  /** Where the signer is a Safe: the message that its owners sign instead, and how many of them must. */
  safe: (Hashed & { threshold: number; owners: readonly Address[] }) | null;
}

export type Connected = Deployment & { client: Client };

const safeAbi = parseAbi([
  "function domainSeparator() view returns (bytes32)",
  "function getThreshold() view returns (uint256)",
  "function getOwners() view returns (address[])",
]);

export function withHashes(typedData: TypedDataJson): Hashed {
  const { types, domain, primaryType, message } = typedData;
  const domainHash = hashStruct({ types, primaryType: "EIP712Domain", data: { ...domain } });
  const messageHash = hashStruct({ types, primaryType, data: message });
  return { typedData, domainHash, messageHash, finalHash: keccak256(concat(["0x1901", domainHash, messageHash])) };
}

export const signingRequest = (pins: Connected, signer: Address, signable: Signable): Promise<SigningRequest> =>
  typedDataRequest(pins, signer, walletTypedData(pins, signable));

/** The same for typed data in any domain. */
export async function typedDataRequest(
  pins: Connected,
  signer: Address,
  typedData: TypedDataJson,
): Promise<SigningRequest> {
  const hashed = withHashes(typedData);
  return { signer, ...hashed, safe: await safeRequest(pins, signer, hashed.finalHash) };
}

/** A Safe's fallback handler wraps the hash that it is asked about in a `SafeMessage`, in the Safe's own domain. */
async function safeRequest(
  { client, chainId }: Connected,
  address: Address,
  digest: Hex,
): Promise<SigningRequest["safe"]> {
  const wrapped = withHashes({
    domain: { chainId, verifyingContract: address },
    types: { EIP712Domain: struct("uint256 chainId,address verifyingContract"), SafeMessage: struct("bytes message") },
    primaryType: "SafeMessage",
    message: { message: digest },
  });
  try {
    const [domainHash, threshold, owners] = await Promise.all([
      readContract(client, { address, abi: safeAbi, functionName: "domainSeparator" }),
      readContract(client, { address, abi: safeAbi, functionName: "getThreshold" }),
      readContract(client, { address, abi: safeAbi, functionName: "getOwners" }),
    ]);
    return domainHash === wrapped.domainHash ? { ...wrapped, threshold: Number(threshold), owners } : null;
  } catch (error) {
    // A key answers these calls with nothing, and another kind of contract reverts.
    if (isContractsFault(error)) return null;
    throw error;
  }
}

/**
 * Returns the bytes that the escrow will accept, or throws. For a Safe, `given` is its whole signature, or one from
 * each owner in any order.
 */
export async function checkSignatures(
  { client, escrow }: Connected,
  request: SigningRequest,
  given: Hex[],
  role = "approver",
): Promise<Hex> {
  const { signer, finalHash, safe } = request;
  if (!safe && given.length > 1)
    throw new Error(`${signer} is not a Safe, so it gives one signature. Nothing was sent.`);
  const bare = given.map(unwrapSignature);
  const joined = safe && bare.length > 1 ? await joinOwners(safe, bare) : concat(bare);
  const accepted = await checkSignature({ client, address: escrow }, signer, finalHash, joined);
  if (accepted) return accepted;

  if (await awaitsDeployment(client, { wallet: signer, signature: concat(given) })) {
    throw new Error(
      `The ${role} ${signer} is not deployed, so the escrow cannot check a smart wallet's signature for it. Any transaction from the wallet deploys it. Nothing was sent.`,
    );
  }
  const why = safe
    ? `The Safe ${signer} does not accept this signature: ${safe.threshold} of its owners must sign ${safe.finalHash}`
    : `Over ${finalHash}, this signature recovers to ${(await recoverSigner(finalHash, joined))?.signer ?? "nobody"}, not to the ${role} ${signer}`;
  throw new Error(`${why}. Nothing was sent.`);
}

/** A Safe reads its owners' signatures in ascending order of address. */
async function joinOwners({ finalHash, owners }: NonNullable<SigningRequest["safe"]>, given: Hex[]): Promise<Hex> {
  const byOwner = new Map<bigint, Hex>();
  for (const [i, signature] of given.entries()) {
    const recovered = await recoverSigner(finalHash, signature);
    if (!recovered || !owners.includes(recovered.signer))
      throw new Error(`Signature ${i + 1} is not that of an owner of the Safe over ${finalHash}. Nothing was sent.`);
    byOwner.set(BigInt(recovered.signer), recovered.signature);
  }
  return concat([...byOwner].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, signature]) => signature));
}
