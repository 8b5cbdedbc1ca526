// The messages that were parsed last are kept. Each verdict and each plan of the sender reads those of the games that are
// on, and the largest Result takes 10 ms to parse.
import { LRUCache } from "lru-cache";
import type { z } from "zod";
import { withdrawalSchema } from "../protocol/exits.ts";
import * as v1 from "../protocol/v1/messages.ts";
import type { Tables } from "./schema.ts";

const kept = new LRUCache<string, { body: string; message: object }>({
  max: 1_024,
  // In characters.
  maxSize: 8 * 2 ** 20,
  sizeCalculation: ({ body }) => body.length,
});

/** The form in which a message is stored. */
export const schemaOf = (type: Tables["messages"]["type"]): z.ZodObject =>
  type === "Withdrawal" ? withdrawalSchema : v1.messageSchemas[type];

/** Throws if the row is damaged. Others may be given the same object, so it must not be changed. */
export function parseMessage({ type, body, digest }: Tables["messages"]): object {
  const key = type + digest;
  const known = kept.get(key);
  if (known?.body === body) return known.message;
  const message = schemaOf(type).parse(JSON.parse(body));
  kept.set(key, { body, message });
  return message;
}
