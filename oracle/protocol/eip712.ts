// EIP-712's digest. Anyone may post a Result, whose signature cannot be checked without it. For the largest, viem's
// `hashTypedData` holds the oracle's one thread four times as long as this does, and every verdict waits meanwhile.
import { keccak256 } from "js-sha3";
import { hashType } from "ox/TypedData";
import { type Address, bytesToHex, encodeAbiParameters, type Hex, hexToBytes, stringToBytes } from "viem";

export interface Domain {
  name: string;
  version: string;
  chainId: number;
  verifyingContract: Address;
}

export type Field = { name: string; type: string };

export interface TypedData {
  domain: Domain;
  /** The fields of each struct, by its name. */
  types: Record<string, readonly Field[]>;
  primaryType: string;
  message: object;
}

/** Reads a struct's fields from the way that EIP-712 itself spells them. */
export function struct(fields: string): Field[] {
  return fields.split(",").map((field) => {
    const [type = "", name = ""] = field.split(" ");
    return { name, type };
  });
}

export const DOMAIN_FIELDS = struct("string name,string version,uint256 chainId,address verifyingContract");

const PREFIX = hexToBytes("0x1901");

type Bytes = Uint8Array | number[];

function hash(...parts: Bytes[]): Bytes {
  const hasher = keccak256.create();
  for (const part of parts) hasher.update(part);
  return hasher.array();
}

/** A field may be a string, a struct, a list, or a value that fits one word. A value of another type than its own throws. */
export function hashTypedData({ domain, types, primaryType, message }: TypedData): Hex {
  const structs: TypedData["types"] = { ...types, EIP712Domain: DOMAIN_FIELDS };
  const typeHashes = new Map(
    Object.keys(structs).map((name) => [name, hexToBytes(hashType({ primaryType: name, types: structs }))]),
  );

  /** The 32 bytes that stand for a value. */
  function encode(type: string, value: unknown): Bytes {
    if (type === "string") {
      if (typeof value !== "string") throw new TypeError(`A string was expected, and not ${String(value)}.`);
      return hash(stringToBytes(value));
    }
    if (type.endsWith("[]")) return hash(...(value as unknown[]).map((item) => encode(type.slice(0, -2), item)));

    const fields = structs[type];
    if (!fields) return hexToBytes(encodeAbiParameters([{ type }], [value]));
    const words = fields.map((field) => encode(field.type, (value as Record<string, unknown>)[field.name]));
    return hash(typeHashes.get(type) as Bytes, ...words);
  }

  const digest = hash(PREFIX, encode("EIP712Domain", domain), encode(primaryType, message));
  return bytesToHex(Uint8Array.from(digest));
}
