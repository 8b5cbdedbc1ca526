// What a game asks of a player. All of it is read from the chain, and nothing is taken on the oracle's word.
import type { Address, Hex } from "viem";
import { readGame } from "../../escrow/contract.ts";
import { checkBytecode } from "../../escrow/identity/bytecode.ts";
import { requireSoundCreation } from "../../escrow/identity/origin.ts";
import { readReferee } from "../../escrow/opening.ts";
import { requireUsdc } from "../../escrow/usdc/token.ts";
import { formatUsdc } from "../../protocol/amounts.ts";
import type { Chain } from "../../rpc/connection.ts";

export interface OfferPins {
  chain: Chain;
  escrow: Address;
  /** The referees that the player trusts. Without a list, any will do, and the offer says which it is. */
  referees?: readonly Address[] | undefined;
  /** The transaction that created the escrow. It saves a search, and is checked rather than believed. */
  deploymentTransaction?: Hex | undefined;
}

export interface Terms {
  gameId: bigint;
  /** The most that the player will pay, in base units. */
  maxBuyIn: bigint;
}

export interface Offer {
  gameId: bigint;
  buyIn: bigint;
  referee: Address;
  /** Unix time of the last second before the game expires, unless it is locked first. */
  deadline: number;
  token: Address;
  /** The release of IslandEscrow that the contract's bytecode is. */
  release: number;
}

/** Checks the bytecode, the token, the game's terms and the constructor. Throws at the first that is wrong. */
export async function checkOffer(pins: OfferPins, { gameId, maxBuyIn }: Terms): Promise<Offer> {
  const { chain, escrow, referees, deploymentTransaction } = pins;
  // Every comparison with a missing maximum is false, which would read as "no limit".
  if (typeof maxBuyIn !== "bigint") throw new TypeError('maxBuyIn must be a bigint, such as parseUsdc("1") gives.');

  const contract = { client: chain.client, address: escrow };
  const identity = await checkBytecode(contract, chain.network.chainId);
  const { token, release } = identity;
  await requireUsdc(chain, token);

  const { status, buyIn, deadline } = await readGame(contract, gameId);
  if (status === "none") throw new Error(`There is no game ${gameId}.`);
  if (status !== "open") throw new Error(`Game ${gameId} is ${status}, and takes no deposits.`);
  if (buyIn > maxBuyIn)
    throw new Error(`The buy-in is ${formatUsdc(buyIn)}, more than your maximum of ${formatUsdc(maxBuyIn)}.`);

  const referee = await readReferee(chain, escrow, gameId, deadline);
  if (referees && !referees.some((trusted) => trusted.toLowerCase() === referee.toLowerCase()))
    throw new Error(`The referee of game ${gameId} is ${referee}, which is not among those that you trust.`);

  // Last, as it takes the most calls.
  await requireSoundCreation({ ...identity, chain, escrow }, { gameId, deploymentTransaction });
  return { gameId, buyIn, referee, deadline, token, release: release.version };
}
