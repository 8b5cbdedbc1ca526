// The version of the receipt that is written today, and the reading of one.
import * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { Problem } from "./problems.ts";
import { type Receipt, receiptSchema } from "./v1/receipt.ts";

export * from "./v1/receipt.ts";

/** Reads a receipt's JSON. A field that the schema lacks is refused, since it would look checked and not be. */
export function parseReceipt(json: unknown): Receipt {
  const parsed = receiptSchema.safeParse(json);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw invalid(toDotPath(issue?.path ?? []) || "it", issue?.message ?? "");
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
      : [toDotPath(inner)];
  });
}

/** How many games' messages can be asked for at once. Even with the longest ids, the URL passes any proxy. */
export const GAMES_AT_ONCE = 50;

export const messageListSchema = z.object({
  games: z
    .array(receiptSchema.pick({ gameId: true, messages: true }))
    .describe("In the order asked. The list ends early where the games are large, so ask again for the rest."),
});
export type GameMessages = z.output<typeof messageListSchema>["games"][number];
