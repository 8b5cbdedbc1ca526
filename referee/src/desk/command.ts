// One thing that the operator can ask of the running referee.
import { parseUsdc } from "island-escrow";
import { z } from "zod";
import type { Game } from "../game/state.ts";
import type { Context } from "../service/context.ts";

/** `lines` are for a person, and `json` is for `--json`. With `hasFailed`, the command exits with 1. */
export interface Answer {
  lines: string[];
  json: object;
  hasFailed?: boolean;
}

export type Command = (context: Context, given: unknown) => Answer | Promise<Answer>;

/** `shape` has the command's arguments and flags, as they were typed. */
export function command<Shape extends z.ZodRawShape>(
  shape: Shape,
  run: (context: Context, input: z.output<z.ZodObject<Shape>>) => Answer | Promise<Answer>,
): Command {
  return (context, given) => {
    const { data, error } = z.object(shape).safeParse(given);
    if (error) throw new Error(error.issues.map(({ message }) => message).join(" "));
    return run(context, data);
  };
}

export const usdc = z.string().transform((text) => parseUsdc(text));

export const gameId = z
  .string()
  .regex(/^\d{1,78}$/, "A game's id is a whole number.")
  .transform(BigInt);

/** It must fit the message that cancels a game. */
const REASON_LENGTH = 200;
export const reason = z
  .string()
  .trim()
  .min(1, "The reason is empty. The players are told it.")
  .max(REASON_LENGTH, `The reason may have ${REASON_LENGTH} characters.`)
  .refine((text) => !/\p{Cc}/u.test(text) && text.isWellFormed(), "The reason must be one line of text.");

export function gameOf({ store }: Context, id: bigint): Game {
  const game = store.game(id);
  if (!game) throw new Error(`This referee has no game ${id}.`);
  return game;
}
