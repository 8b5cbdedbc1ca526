// What a game asks of a player. All of it is read from the chain, and nothing is taken on the oracle's word.
import type { Address } from "viem";
import { checkBytecode } from "../chain/bytecode.ts";
import { readGame } from "../chain/escrow.ts";
import { readReferee } from "../chain/opening.ts";
import type { Chain } from "../chain/rpc.ts";
import { requireUsdc } from "../chain/token.ts";
import { formatUsdc } from "../protocol/amounts.ts";

export interface OfferPins {
  chain: Chain;
  escrow: Address;
  /** The referees that the player trusts. Without a list, any will do, and the offer says which it is. */
  referees?: readonly Address[] | undefined;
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

/** Checks the bytecode, the token, and the game's status, buy-in and referee. Throws at the first that is wrong. */
export async function checkOffer({ chain, escrow, referees }: OfferPins, { gameId, maxBuyIn }: Terms): Promise<Offer> {
  // Every comparison with a missing maximum is false, which would read as "no limit".
  if (typeof maxBuyIn !== "bigint") throw new TypeError('maxBuyIn must be a bigint, such as parseUsdc("1") gives.');

  const contract = { client: chain.client, address: escrow };
  const { token, release } = await checkBytecode(contract, chain.network.chainId);
  await requireUsdc(chain, token);

  const { status, buyIn, deadline } = await readGame(contract, gameId);
  if (status === "none") throw new Error(`There is no game ${gameId}.`);
  if (status !== "open") throw new Error(`Game ${gameId} is ${status}, and takes no deposits.`);
  if (buyIn > maxBuyIn)
    throw new Error(`The buy-in is ${formatUsdc(buyIn)}, more than your maximum of ${formatUsdc(maxBuyIn)}.`);

  const referee = await readReferee(chain, escrow, gameId, deadline);
  if (referees && !referees.some((trusted) => trusted.toLowerCase() === referee.toLowerCase()))
    throw new Error(`The referee of game ${gameId} is ${referee}, which is not among those that you trust.`);
  return { gameId, buyIn, referee, deadline, token, release: release.version };
}
