// Requests whose answer can be large: lists, receipts and most GraphQL queries that are not for one entity.
import type { FastifyRequest } from "fastify";
import * as z from "zod";
import { Problem } from "../protocol/problems.ts";
import type { Service } from "../service/context.ts";
import { withIndex } from "../service/freshness.ts";
import { clientOf } from "./client-of.ts";
import type { Gate } from "./gate.ts";

/** Runs `work` behind the gate, unless its client has hung up by then. */
export function passGate<Value>(request: FastifyRequest, work: () => Value | Promise<Value>): Promise<Value> {
  return request.server.gate.admit(clientOf(request), () => {
    if (request.socket.destroyed) throw new Problem("invalid_message", "The client hung up.");
    return work();
  });
}

/** A wait for the index would block the gate, so it comes before. */
export const awaitIndex = (service: Service): Promise<void> => withIndex(service, "read", () => Promise.resolve());

/** Runs work that reads the index behind the gate. */
export async function answerCostly<Value>(
  service: Service,
  request: FastifyRequest,
  work: () => Promise<Value>,
): Promise<Value> {
  await awaitIndex(service);
  return passGate(request, async () => {
    const answer = await work();
    // It is written as JSON next, which cannot be done in parts.
    await request.server.gate.nextStep();
    return answer;
  });
}

/** Gives what `z.encode` does, but lets others have the thread between the items of a list. */
export async function encodeInSteps(gate: Gate, schema: z.core.$ZodType, value: unknown): Promise<unknown> {
  if (schema instanceof z.ZodObject) {
    const encoded: Record<string, unknown> = {};
    for (const [key, field] of Object.entries<z.ZodType>(schema.shape))
      encoded[key] = await encodeInSteps(gate, field, (value as Record<string, unknown>)[key]);
    return encoded;
  }
  if (!(schema instanceof z.ZodArray)) return z.encode(schema, value);
  const items: unknown[] = [];
  for (const item of value as unknown[]) {
    items.push(z.encode(schema.element, item));
    await gate.nextStepIfDue();
  }
  return items;
}
