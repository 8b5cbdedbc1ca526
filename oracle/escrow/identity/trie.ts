// The root of a contract's storage trie, as appendix D of Ethereum's Yellow Paper defines it.
import { type Hex, keccak256, size, toBytes, toRlp } from "viem";

type Node = Hex | Node[];
/** A path in hexadecimal digits, and the value at its end. All the paths are equally long. */
type Entry = [path: string, value: Hex];

const DIGITS = [..."0123456789abcdef"];

/** Takes at least one slot, as 32 bytes, with its word. */
export function storageRoot(slots: [slot: Hex, word: bigint][]): Hex {
  const entries = slots.map(([slot, word]): Entry => [
    keccak256(slot).slice(2),
    toRlp(word === 0n ? "0x" : toBytes(word)),
  ]);
  return keccak256(toRlp(nodeOf(entries, 0)));
}

/** The node above `entries`, whose paths agree in their first `depth` digits. */
function nodeOf(entries: Entry[], depth: number): Node {
  const [first] = entries;
  if (!first) return "0x";
  const [path, value] = first;
  if (entries.length === 1) return [compact(path.slice(depth), "leaf"), value];

  let fork = depth;
  while (entries.every(([other]) => other[fork] === path[fork])) fork++;
  if (fork > depth) return [compact(path.slice(depth, fork), "extension"), reference(nodeOf(entries, fork))];

  const byDigit = Map.groupBy(entries, ([other]) => other[depth]);
  return [...DIGITS.map((digit) => reference(nodeOf(byDigit.get(digit) ?? [], depth + 1))), "0x"];
}

/** A node that is shorter than a hash stands in its parent as it is. */
function reference(node: Node): Node {
  const encoded = toRlp(node);
  return size(encoded) < 32 ? node : keccak256(encoded);
}

/** A path behind a flag, which tells a leaf from an extension and an odd length from an even one. */
function compact(path: string, kind: "leaf" | "extension"): Hex {
  const flag = kind === "leaf" ? 2 : 0;
  return path.length % 2 === 1 ? `0x${flag + 1}${path}` : `0x${flag}0${path}`;
}
