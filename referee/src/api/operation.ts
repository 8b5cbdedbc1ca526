// One thing that an agent can ask. The JSON API and MCP both offer each, so a rule is written once.
import type { Address } from "viem";
import type { z } from "zod";
import type { Context } from "../service/context.ts";
import type { Practice } from "../service/practice.ts";
import type { Challenges } from "./challenges.ts";

/** What the operations share. */
export interface Api {
  context: Context;
  practice: Practice;
  challenges: Challenges;
}

export interface Caller {
  /** The network that the request came from. */
  client: string;
  /** Aborts when the client has gone. */
  signal: AbortSignal;
}

/** The seat that a token plays. `context` is the practice table's for a practice game. */
export interface Seat {
  context: Context;
  gameId: bigint;
  wallet: Address;
  /** The same for each of the seat's tokens. */
  key: string;
  /** Throws where the token has been replaced since the request began. */
  requireToken: () => void;
}

interface Description<Input extends z.ZodObject, Output extends z.ZodObject> {
  /** As an MCP tool. */
  name: string;
  method: "GET" | "POST";
  path: string;
  summary: string;
  input: Input;
  output: Output;
  /** How many requests it counts as. */
  weight?: number;
}

type Answer<Output extends z.ZodObject> = z.input<Output> | Promise<z.input<Output>>;

export type Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodObject = z.ZodObject> = Description<
  Input,
  Output
> &
  (
    | { needsToken: false; run(api: Api, input: z.output<Input>, caller: Caller): Answer<Output> }
    | { needsToken: true; run(api: Api, input: z.output<Input>, caller: Caller & { seat: Seat }): Answer<Output> }
  );

/** Infers the types of `run` from the schemas. */
export const operation = <Input extends z.ZodObject, Output extends z.ZodObject>(
  definition: Operation<Input, Output>,
): Operation => definition;
