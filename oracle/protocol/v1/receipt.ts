// A game's receipt. Receipts are published and kept, so this is frozen: a change of any kind is a new version.
import * as z from "zod";
import { address, bytes32, object, signature, uint256, uint32 } from "../fields.ts";
import { messageSchemas } from "./messages.ts";

export const RECEIPT_VERSION = 1;

const listOf = <Item extends z.ZodType>(item: Item): z.ZodArray<Item> => z.array(item, "must be a list");
const oneOf = <const Names extends string[]>(...names: Names): z.ZodEnum<{ [Name in Names[number]]: Name }> =>
  z.enum(names, `must be one of ${names.join(", ")}`);

const signed = <Type extends keyof typeof messageSchemas>(type: Type) =>
  object({ type: z.literal(type), message: messageSchemas[type], digest: bytes32, signer: address, signature });

const message = z.discriminatedUnion(
  "type",
  [
    signed("Open"),
    signed("Release"),
    signed("Roster"),
    signed("Result"),
    signed("Cancel"),
    signed("Settlement"),
    signed("Void"),
    signed("Rejection"),
  ],
  `must be one of ${Object.keys(messageSchemas).join(", ")}`,
);

export const receiptSchema = object({
  version: z.literal(RECEIPT_VERSION, {
    error: ({ input }) =>
      input === undefined
        ? "is missing, so this is not a receipt"
        : `must be the number ${RECEIPT_VERSION}. A later version needs a newer island-escrow`,
  }),
  chainId: uint32,
  escrow: address,
  token: address,
  gameId: uint256,
  referee: address,
  buyIn: uint256,
  status: oneOf("opening", "open", "locked", "settled", "cancelled", "expired"),
  pot: uint256,
  resultHash: bytes32.nullable().describe("That of the settlement. Null without one."),
  deposits: listOf(object({ wallet: address, amount: uint256, transactionHash: bytes32 })),
  payouts: listOf(
    object({
      kind: oneOf("prize", "fee", "refund"),
      name: z.string("must be a string or null").nullable(),
      wallet: address,
      amount: uint256,
      credited: z.boolean("must be true or false").describe("The token refused the transfer, so it became a credit."),
      transactionHash: bytes32,
    }),
  ),
  messages: listOf(message).describe("In the order of their acceptance."),
  transactions: listOf(object({ kind: oneOf("open", "deposit", "lock", "settle", "cancel", "refund"), hash: bytes32 })),
  keys: listOf(object({ operator: address, approver: address, transactionHash: bytes32 }))
    .min(1, "must begin with the deployment")
    .describe("The deployment, and then each rotation."),
});
export type Receipt = z.output<typeof receiptSchema>;
