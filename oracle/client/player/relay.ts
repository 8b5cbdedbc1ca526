import type { Address, Hex } from "viem";
import { type Game, gameSchema } from "../../protocol/documents.ts";
import { type OracleClientOptions, request } from "../request.ts";

export interface SignedDeposit {
  gameId: bigint;
  wallet: Address;
  validBefore: bigint;
  /** The wallet's signature of its `depositAuthorization`. */
  signature: Hex;
}

/**
 * Asks the oracle to send a deposit at its own cost. It resolves once the oracle has stored the request, which is
 * before the deposit is mined. Asking again is safe, and throws the reason if the deposit has failed since.
 */
export function relayDeposit(
  options: OracleClientOptions,
  { gameId, wallet, validBefore, signature }: SignedDeposit,
): Promise<Game> {
  const body = { wallet, validBefore: String(validBefore), signature };
  return request(options, `/v1/games/${gameId}/deposits`, gameSchema, body);
}
