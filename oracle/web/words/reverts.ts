// The escrow's refusals of a player's own transactions, as a player would want them said.
import { STATUSES } from "../../escrow/contract.ts";
import { chainErrorOf, decodeRevert } from "../../rpc/errors.ts";

/** Undefined for any other failure, such as the token's or the node's. */
export function explainRevert(error: unknown): string | undefined {
  const revert = decodeRevert(chainErrorOf(error)?.data);
  switch (revert?.errorName) {
    case "WrongStatus":
      return `The game is ${STATUSES[revert.args[1]]} now, and takes no deposit. Your USDC is still in your wallet.`;
    case "AlreadyDeposited":
      return "This wallet has deposited already. It has paid only once.";
    case "NotRefundable":
      return "There is no deposit to take back now. It has just been refunded, or has just been given a seat.";
    case "NoCredit":
      return "There is nothing left to claim. Your credit has just been paid.";
    default:
      return undefined;
  }
}
