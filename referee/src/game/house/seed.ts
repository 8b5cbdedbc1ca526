// Where the house's chance comes from. Each game has its own secret, which only its transcript reveals.
import type { Seat } from "island-escrow";
import { bytesToHex, type Hex, sha256, stringToBytes } from "viem";

export const newHouseSecret = (): Hex => bytesToHex(crypto.getRandomValues(new Uint8Array(32)));

const hashOfLines = (lines: (string | number)[]): Hex => sha256(stringToBytes(lines.join("\n")));

/** What the referee signs before the game. It covers the rule's name, so that neither can be changed afterwards. */
export const commitmentOf = ({ rule, secret }: { rule: string; secret: Hex }): Hex => hashOfLines([rule, secret]);

/**
 * The secret is chosen before the roster is known. What the referee could choose afterwards, unseen, is left out: the
 * order of the seats, and the host's wallet. It could try those until it liked the seed.
 */
export function seedOf(secret: Hex, seats: readonly Seat[]): Hex {
  const roster = seats.map(({ name, kind, wallet }) => (kind === "player" ? `${name} ${wallet.toLowerCase()}` : name));
  return hashOfLines([secret, ...roster.toSorted()]);
}

/** Gives a whole number from 0 up to, but without, `bound`. The same question always gets the same number. */
export type Dice = (bound: number, ...question: (string | number)[]) => number;

export const diceOf =
  (seed: Hex, seat: string): Dice =>
  (bound, ...question) =>
    Number(hashOfLines([seed, seat, ...question]).slice(0, 10)) % bound;
