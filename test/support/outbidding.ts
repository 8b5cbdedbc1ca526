import { toQuantity } from "ethers";

/** Puts a player's refund in the pool, with fees that get it mined ahead of the operator's transactions. */
export function withdrawAhead(chain, player, gameId) {
  const data = chain.escrow.interface.encodeFunctionData("refund", [gameId]);
  const fees = { maxFeePerGas: toQuantity(10n ** 12n), maxPriorityFeePerGas: toQuantity(10n ** 11n) };
  return chain.rpc("eth_sendTransaction", { from: player.address, to: chain.address, data, ...fees });
}
