// Each verdict on a game reads its messages, and the largest Result takes 10 ms to parse. So large ones are kept.
import { LRUCache } from "lru-cache";
import type { z } from "zod";
import { withdrawalSchema } from "../protocol/exits.ts";
import * as v1 from "../protocol/v1/messages.ts";
import type { Tables } from "./schema.ts";

/** In characters. */
const SHORTEST_KEPT = 8_192;

const kept = new LRUCache<string, { body: string; message: object }>({
  maxSize: 1_024 * SHORTEST_KEPT,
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
  if (body.length >= SHORTEST_KEPT) kept.set(key, { body, message });
  return message;
}
