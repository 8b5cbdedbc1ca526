import { keccak256, stringToBytes } from "viem";

/**
 * The id of the game with this name: the Keccak-256 of its UTF-8. Case and spaces count. Keyboards type an accent in
 * two ways, so the name is taken in Unicode's composed form.
 */
export const gameIdOf = (name: string): bigint => BigInt(keccak256(stringToBytes(name.normalize())));
