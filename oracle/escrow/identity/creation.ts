// Whether an escrow began as it should. The right code can sit on storage that another constructor prepared, with a credit
// in it for a thief. Calldata alone proves nothing, since a contract is free to ignore it.
import { keccak256 as fastKeccak256 } from "js-sha3";
import {
  type Address,
  concat,
  encodeAbiParameters,
  getAddress,
  getCreateAddress,
  type Hex,
  hexToBytes,
  isAddressEqual,
  keccak256,
  pad,
  parseAbiParameters,
  type RpcLog,
  size,
  slice,
  toEventSelector,
  zeroAddress,
} from "viem";
import type { ContractRelease } from "../../protocol/release.ts";
import { type MinedTransaction, readOldReceipt, readTransaction } from "../../rpc/mined.ts";
import { eventNameOf } from "../logs.ts";
import { ARGUMENTS_SIZE, BytecodeMismatch, type Identity, type Subject } from "./bytecode.ts";
import { checkStorage } from "./storage.ts";

const WORD = 32;
/** What a Safe's CreateCall emits, from the address that did the creating. */
const CONTRACT_CREATION = toEventSelector("ContractCreation(address)");
const APPROVAL = toEventSelector("Approval(address,address,uint256)");

/** By `address`, the release's constructor ran. By `storage`, whichever ran left nothing behind in the escrow. */
export type CreationProof = { by: "address" } | { by: "storage"; creator: Address; calls: number };

/** Checks the creation in transaction `hash`, whose `block` is optional. Throws `BytecodeMismatch` where it fails. */
export async function proveCreation(subject: Subject, hash: Hex, block?: number): Promise<CreationProof> {
  const { chain, escrow, release, token } = subject;
  const transaction = await readTransaction(chain, hash, block);
  if (followsFromCode(escrow, release, transaction)) return { by: "address" };
  if (!transaction.to) throw notCreated(escrow, release, hash);

  // What is left is a contract's plain CREATE, whose address says nothing of the code. Nor does a genuine Safe around it:
  // a Safe can swap its own implementation for one transaction, and leave no trace. So the result is checked instead.
  const { logs, blockNumber } = await readOldReceipt(chain, hash, block);
  const first = logs.find(({ address }) => isAddressEqual(address, escrow));
  const isOffered =
    first && transaction.input.includes(concat([release.creationCode, argumentsOf(subject, first)]).slice(2));
  const creator = isOffered && (await findCreator(subject, logs));
  if (!creator) throw notCreated(escrow, release, hash);

  const owner = pad(escrow).toLowerCase();
  if (
    logs.some(({ address, topics }) => isAddressEqual(address, token) && topics[0] === APPROVAL && topics[1] === owner)
  )
    throw new BytecodeMismatch(`In ${hash}, ${escrow} gave an allowance over its tokens, which no release does.`);
  return { by: "storage", creator, calls: await checkStorage(subject, hash, Number(blockNumber)) };
}

/**
 * Proves from the escrow's address that `transaction` made it with the release's own constructor: directly, or by
 * CREATE2. Throws `BytecodeMismatch` otherwise.
 */
export function checkCreation(escrow: Address, release: ContractRelease, transaction: MinedTransaction): void {
  if (!followsFromCode(escrow, release, transaction)) throw notCreated(escrow, release, transaction.hash);
}

/** The constructor's arguments, from the immutables and from the first event, which names the first keys. */
export function argumentsOf({ token, feeRecipient }: Identity, { topics }: { topics: Hex[] }): Hex {
  if (eventNameOf(topics) !== "Rotated")
    throw new BytecodeMismatch(
      "The contract's first event is not the constructor's, so its storage may have been prepared.",
    );
  const immutables = encodeAbiParameters(parseAbiParameters("address, address"), [token, feeRecipient]);
  return concat([immutables, ...topics.slice(1)]);
}

const notCreated = (escrow: Address, { version }: ContractRelease, hash: Hex): BytecodeMismatch =>
  new BytecodeMismatch(
    `Transaction ${hash} did not create ${escrow} with the constructor of release ${version}, so its storage may have been prepared.`,
  );

function followsFromCode(escrow: Address, { creationCode }: ContractRelease, transaction: MinedTransaction): boolean {
  const { from, to, nonce, input } = transaction;
  const length = size(creationCode) + ARGUMENTS_SIZE;
  if (!to) {
    const isRelease = input.startsWith(creationCode) && size(input) === length;
    return isRelease && isAddressEqual(getCreateAddress({ from, nonce: BigInt(nonce) }), escrow);
  }

  // A CREATE2 address commits to the code, so a wrong guess at the creator or the salt can never pass.
  const copies = offsetsOf(creationCode, input).filter((at) => at + length <= size(input));
  const creators = [to, ...addressesIn(input)];
  return copies.some((at) => {
    const bytecodeHash = keccak256(slice(input, at, at + length));
    // A bare factory has the salt just before the code. In an ABI's encoding, the code's length stands between them.
    const salts = [at - WORD, at - 2 * WORD]
      .filter((start) => start >= 0)
      .map((start) => slice(input, start, start + WORD));
    return salts.some((salt) => isCreate2Address(escrow, creators, salt, bytecodeHash));
  });
}

/** EIP-1014. A Safe's transaction has hundreds of candidates, and viem would checksum two addresses for each. */
function isCreate2Address(address: Address, creators: Address[], salt: Hex, bytecodeHash: Hex): boolean {
  const digits = address.slice(2).toLowerCase();
  const preimage = hexToBytes(concat(["0xff", zeroAddress, salt, bytecodeHash]));
  return creators.some((creator) => {
    preimage.set(hexToBytes(creator), 1);
    return fastKeccak256.hex(preimage).endsWith(digits);
  });
}

/** The offsets, in bytes, of each copy of `part`. */
function offsetsOf(part: Hex, data: Hex): number[] {
  const digits = part.slice(2);
  const offsets: number[] = [];
  for (let at = data.indexOf(digits); at >= 0; at = data.indexOf(digits, at + 1))
    if (at % 2 === 0) offsets.push(at / 2 - 1);
  return offsets;
}

/** Whatever may be an address: an ABI pads one on the left, and MultiSend packs one just before an amount of ETH. */
function addressesIn(data: Hex): Set<Address> {
  const matches = [...data.matchAll(/(?<=0{24})(?=(\w{40}))|(?=(\w{40})0{32})/g)];
  const onWholeBytes = matches.filter(({ index }) => index >= 2 && index % 2 === 0);
  return new Set(onWholeBytes.map(([, padded, packed]): Address => `0x${padded ?? packed}`));
}

/** The contract that reported a creation, and from whose address and one of whose nonces the escrow's follows. */
async function findCreator({ chain, escrow }: Subject, logs: RpcLog[]): Promise<Address | undefined> {
  const reporters = logs
    .filter(({ topics }) => topics[0] === CONTRACT_CREATION)
    .map(({ address }) => getAddress(address));
  for (const from of new Set(reporters)) {
    // From the count itself, in case the node that answers is a block behind.
    for (let nonce = BigInt(await chain.client.getTransactionCount({ address: from })); nonce >= 0n; nonce--)
      if (isAddressEqual(getCreateAddress({ from, nonce }), escrow)) return from;
  }
  return undefined;
}
