// The EIP-712 digest of a Result, in steps. For 2,048 ballots, viem holds the thread for 150 ms at a stretch.
import { keccak256 } from "js-sha3";
import { concat, type Hex, hashDomain, numberToBytes } from "viem";
import type { Result } from "../protocol/messages.ts";
import { type Deployment, DOMAIN_FIELDS, domainOf, TYPES } from "../protocol/typed-data.ts";
import { takeTurn } from "./turns.ts";

const ITEMS_IN_A_STEP = 64;

const hash = (bytes: string | Uint8Array): Buffer => Buffer.from(keccak256.arrayBuffer(bytes));
const fieldsOf = (struct: string): { name: string; type: string }[] => TYPES.Result[struct] ?? [];

function spell(struct: string): string {
  const fields = fieldsOf(struct).map(({ type, name }) => `${type} ${name}`);
  return `${struct}(${fields.join(",")})`;
}

const TYPE_HASHES: Record<string, Buffer> = {
  // The structs that one refers to follow it, in the order of their names.
  Result: hash(spell("Result") + spell("Ballot") + spell("Seat")),
  Ballot: hash(spell("Ballot")),
  Seat: hash(spell("Seat")),
};

/** The 32 bytes that stand for a value. */
async function wordOf(type: string, value: unknown): Promise<Uint8Array> {
  if (type === "string") return hash(value as string);
  const typeHash = TYPE_HASHES[type];
  const words: Uint8Array[] = [];
  if (typeHash) {
    words.push(typeHash);
    const struct = value as Record<string, unknown>;
    for (const field of fieldsOf(type)) words.push(await wordOf(field.type, struct[field.name]));
  } else if (Array.isArray(value)) {
    for (const item of value) {
      words.push(await wordOf(type.replace("[]", ""), item));
      if (words.length % ITEMS_IN_A_STEP === 0) await takeTurn();
    }
  } else {
    // A number, an address or a bytes32.
    return numberToBytes(BigInt(value as bigint | number | Hex), { size: 32 });
  }
  return hash(Buffer.concat(words));
}

export async function digestInSteps(deployment: Deployment, result: Result): Promise<Hex> {
  const domain = hashDomain<Record<string, unknown>>({
    domain: domainOf(deployment),
    types: { EIP712Domain: DOMAIN_FIELDS },
  });
  const prefix = Buffer.from(concat(["0x1901", domain]).slice(2), "hex");
  return `0x${keccak256(Buffer.concat([prefix, await wordOf("Result", result)]))}`;
}
