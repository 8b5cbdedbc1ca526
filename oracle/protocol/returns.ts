// A return undoes one plain transfer to the escrow: it sends the same amount of the same token back to its sender.
import * as z from "zod";
import { parseUsdc } from "./amounts.ts";
import { address, bytes32, object, oneOfSoFar, uint256 } from "./fields.ts";

/** What the approver signs. */
export const returnSchema = object({
  transferHash: bytes32,
  transferIndex: uint256.describe("The place of the token's `Transfer` among the logs of the receipt, from 0."),
  asset: address.describe("The token."),
  wallet: address.describe("The transfer's sender, to which it goes back."),
  amount: uint256,
});
export type Return = z.output<typeof returnSchema>;

/** The contract returns a transfer once, and knows it by these two fields. */
export const isSameTransfer = (a: Return, b: Return): boolean =>
  a.transferHash === b.transferHash && a.transferIndex === b.transferIndex;

export const isSameReturn = (a: Return, b: Return): boolean =>
  isSameTransfer(a, b) && a.asset === b.asset && a.wallet === b.wallet && a.amount === b.amount;

/** Anyone can send the escrow a millionth of a dollar. Less than this gets no place in the queue, and raises no alert. */
export const SMALLEST_RETURN = parseUsdc("0.10");

export const EXCHANGE_WARNING =
  "A return goes to the address that the transfer came from. One from an exchange goes back to the exchange, and not to the player.";

export const returnDocumentSchema = returnSchema.extend({
  status: oneOfSoFar(["awaiting_approval", "returning", "returned"]),
  transactionHash: bytes32.nullable().describe("That of the return, once it is mined."),
});
export type ReturnDocument = z.output<typeof returnDocumentSchema>;

export const returnListSchema = z.object({ returns: z.array(returnDocumentSchema) });
