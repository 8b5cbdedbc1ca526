// Whether a contract's code is that of a released IslandEscrow. That is half of the question: creation.ts has the rest.
import {
  type Address,
  concat,
  domainSeparator,
  getAddress,
  type Hex,
  hexToBytes,
  keccak256,
  pad,
  size,
  slice,
  toHex,
} from "viem";
import { getCode } from "viem/actions";
import { RELEASES } from "../../protocol/generated/releases.ts";
import type { ContractRelease } from "../../protocol/release.ts";
import { domainOf } from "../../protocol/typed-data.ts";
import type { Chain } from "../../rpc/connection.ts";
import type { Escrow } from "../contract.ts";

const WORD = 32;
/** The token, the fee recipient, the operator and the approver. */
export const ARGUMENTS_SIZE = 4 * WORD;

/** The contract is not a released IslandEscrow. Send it nothing. */
export class BytecodeMismatch extends Error {
  override readonly name = "BytecodeMismatch";
}

export interface Identity {
  release: ContractRelease;
  token: Address;
  feeRecipient: Address;
}

/** A contract whose code is a release's. */
export interface Subject extends Identity {
  chain: Chain;
  escrow: Address;
}

/** Compares the deployed code, immutables included, with every release. Throws `BytecodeMismatch` where none fits. */
export async function checkBytecode({ client, address }: Escrow, chainId: number): Promise<Identity> {
  const code = await getCode(client, { address });
  if (!code) throw new BytecodeMismatch(`There is no contract at ${address} on chain ${chainId}.`);

  const differences: string[] = [];
  for (const release of RELEASES) {
    const difference = differenceFrom(release, code);
    if (!difference) return checkImmutables(release, code, address, chainId);
    differences.push(`against release ${release.version}, ${difference}`);
  }
  throw new BytecodeMismatch(`The bytecode at ${address} is no released IslandEscrow: ${differences.join("; ")}.`);
}

function differenceFrom({ runtimeCode, immutables }: ContractRelease, code: Hex): string | undefined {
  if (size(code) !== size(runtimeCode)) return `it has ${size(code)} bytes and not ${size(runtimeCode)}`;
  const [deployed, released] = [hexToBytes(code), hexToBytes(runtimeCode)];
  for (const offset of Object.values(immutables).flat()) deployed.fill(0, offset, offset + WORD);
  const at = deployed.findIndex((byte, i) => byte !== released[i]);
  if (at < 0) return undefined;
  return `byte ${at} is ${slice(code, at, at + 1)} and not ${slice(runtimeCode, at, at + 1)}`;
}

/** OpenZeppelin's ShortString: the text on the left, and its length in the last byte. */
const shortString = (text: string): Hex => concat([toHex(text, { size: WORD - 1 }), toHex(text.length, { size: 1 })]);

/** Every copy counts: `token()` could answer USDC while a transfer goes to another token. */
function checkImmutables(release: ContractRelease, code: Hex, escrow: Address, chainId: number): Identity {
  const copiesOf = (name: string): Hex[] => (release.immutables[name] ?? []).map((at) => slice(code, at, at + WORD));
  const addressOf = (name: string): Address => getAddress(slice(copiesOf(name)[0] as Hex, WORD - 20));
  const [token, feeRecipient] = [addressOf("token"), addressOf("feeRecipient")];
  const domain = domainOf({ chainId, escrow });
  const expected: Record<string, Hex> = {
    token: pad(token),
    feeRecipient: pad(feeRecipient),
    _cachedDomainSeparator: domainSeparator({ domain }),
    _cachedChainId: toHex(chainId, { size: WORD }),
    _cachedThis: pad(escrow),
    _hashedName: keccak256(toHex(domain.name)),
    _hashedVersion: keccak256(toHex(domain.version)),
    _name: shortString(domain.name),
    _version: shortString(domain.version),
  };

  for (const name of Object.keys(release.immutables)) {
    const wanted = expected[name]?.toLowerCase();
    const forged = copiesOf(name).find((copy) => copy !== wanted);
    if (forged) {
      throw new BytecodeMismatch(
        `The bytecode at ${escrow} has a forged immutable: a copy of ${name} is ${forged}, and not ${wanted}.`,
      );
    }
  }
  return { release, token, feeRecipient };
}
