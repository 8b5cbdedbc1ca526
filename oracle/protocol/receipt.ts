// A game's receipt. Receipts are published and kept, so version 1 is frozen: a change of any kind is a new version,
// and this one stays readable beside it.
import { z } from "zod";
import { address, bytes32, object, signature, uint256, uint32 } from "./fields.ts";
import { messageSchemas, type MessageType } from "./messages.ts";
import { Problem } from "./problems.ts";

export const RECEIPT_VERSION = 1;

const listOf = <Item extends z.ZodType>(item: Item): z.ZodArray<Item> => z.array(item, "must be a list");
const oneOf = <const Names extends string[]>(...names: Names): z.ZodEnum<{ [Name in Names[number]]: Name }> =>
  z.enum(names, `must be one of ${names.join(", ")}`);

const signed = <Type extends MessageType>(type: Type) =>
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

/** Reads a receipt's JSON. A field that the schema lacks is refused, since it would look checked and not be. */
export function parseReceipt(json: unknown): Receipt {
  const parsed = receiptSchema.safeParse(json);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw invalid(z.core.toDotPath(issue?.path ?? []) || "it", issue?.message ?? "");
  }
  const [unknown] = unknownFields(json, parsed.data, []);
  if (unknown) throw invalid(unknown, "is not a field of a receipt");
  return parsed.data;
}

function invalid(field: string, complaint: string): Problem {
  return new Problem("invalid_message", `The receipt is not valid: ${field} ${complaint}.`, {
    field,
    hint: "Use the answer of GET /v1/games/{id}/receipt as it is.",
  });
}

function unknownFields(given: unknown, read: unknown, path: PropertyKey[]): string[] {
  if (typeof given !== "object" || given === null) return [];
  return Object.entries(given).flatMap(([key, value]) => {
    const inner = [...path, Array.isArray(given) ? Number(key) : key];
    return Object.hasOwn(read as object, key)
      ? unknownFields(value, (read as Record<string, unknown>)[key], inner)
      : [z.core.toDotPath(inner)];
  });
}
