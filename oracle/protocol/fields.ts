// The values that messages and documents are made of. Each is a codec: decoding takes any unambiguous spelling and
// gives one canonical value, so that `===` compares them; encoding gives the form that travels.
import type { Address, Hex } from "viem";
import * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { checksummed } from "./checksum.ts";
import { Problem } from "./problems.ts";

const expecting = (what: string): { error: (issue: { input: unknown }) => string } => ({
  error: ({ input }) => (input === undefined ? "is missing" : `must be ${what}`),
});

function refuse(context: z.core.ParsePayload, message: string): never {
  context.issues.push({ code: "custom", message, input: context.value });
  return z.NEVER;
}

const WHOLE = "a whole number, 0 or more, in decimal digits";
const digits = z.string(expecting(WHOLE)).regex(/^\d{1,100}$/, expecting(WHOLE));
// JSON Schema cannot be read from a function, so `meta` tells it what the functions here check.
const exactNumber = z.number().meta({ type: "integer", minimum: 0, maximum: Number.MAX_SAFE_INTEGER });
const digitsOrNumber = z.union([digits, exactNumber], expecting(WHOLE));

function toUnsigned(value: string | number, bits: number, context: z.core.ParsePayload): bigint {
  if (typeof value === "number") {
    if (value < 0 || !Number.isInteger(value)) return refuse(context, `must be ${WHOLE}`);
    if (!Number.isSafeInteger(value)) {
      return refuse(context, "is a JSON number past 2^53, which may have been rounded: send it as a string");
    }
  }
  return BigInt(value) >> BigInt(bits) === 0n ? BigInt(value) : refuse(context, `must be below 2^${bits}`);
}

export const uint256 = z.codec(digitsOrNumber, z.bigint(expecting("a bigint")), {
  decode: (value, context) => toUnsigned(value, 256, context),
  encode: String,
});

export const uint32 = z.codec(digitsOrNumber, z.number(expecting("a number")), {
  decode: (value, context) => Number(toUnsigned(value, 32, context)),
  encode: String,
});

/** An amount or an id in a document. */
export const big = z.codec(digits, z.bigint(), { decode: BigInt, encode: String });

/** A block number, a count or a Unix time in a document. */
export const small = z.codec(digits, z.number(), { decode: Number, encode: String });

function hexText(pattern: string, what: string): z.ZodString {
  return z.string(expecting(what)).regex(new RegExp(`^0[xX]${pattern}$`), expecting(what));
}

function hex(pattern: string, what: string): z.ZodCodec<z.ZodString, z.ZodCustom<Hex, Hex>> {
  return z.codec(hexText(pattern, what), z.custom<Hex>(), {
    decode: (text) => text.toLowerCase() as Hex,
    encode: (text) => text,
  });
}

export const bytes32 = hex("[0-9a-fA-F]{64}", "0x and 64 hex digits");

/** A key's signature has 64 or 65 bytes; a contract's can be longer, or empty. */
export const signature = hex("(?:[0-9a-fA-F]{2}){0,8192}", "0x and at most 8,192 bytes in hex");

export const address = z.codec(hexText("[0-9a-fA-F]{40}", "an address: 0x and 40 hex digits"), z.custom<Address>(), {
  decode(text, context) {
    const typed = text.slice(2);
    const right = checksummed(typed);
    const mixedCase = /[a-f]/.test(typed) && /[A-F]/.test(typed);
    return mixedCase && typed !== right.slice(2)
      ? refuse(context, "has mixed case with a wrong checksum, so it may hold a typing error")
      : right;
  },
  encode: (text) => text,
});

/** Text of `min` to `max` characters. Half a surrogate pair is refused, since languages hash it differently. */
export function text(min: number, max: number): z.ZodString {
  return z
    .string(expecting("a string"))
    .refine((value) => value.length >= min, "must not be empty")
    .refine((value) => value.length <= 2 * max && [...value].length <= max, `must be at most ${max} characters`)
    .refine((value) => value.isWellFormed(), "must be valid Unicode")
    .meta({ minLength: min, maxLength: max });
}

export function list<Item extends z.ZodType>(item: Item, max: number): z.ZodArray<Item> {
  return z.array(item, expecting("a list")).max(max, `must have at most ${max} entries`);
}

export function object<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape> {
  return z.object(shape, expecting("a JSON object"));
}

/** Decodes what a user sent, or throws `invalid_message` with the first field that is wrong. */
export function decode<Schema extends z.ZodType>(schema: Schema, input: unknown, name = "body"): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const field = toDotPath(issue?.path ?? []) || name;
  throw new Problem("invalid_message", `${field} ${issue?.message}.`, { field });
}

export function parseJson(text: string, name: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message can quote the input, and a file given by mistake may hold a key.
    const place = /line \d+ column \d+/.exec((error as Error).message)?.[0];
    const start = /^\s*[[{]/.test(text) ? "" : text.trim() ? ": it must begin with { or [" : ": it is empty";
    throw new Problem("invalid_message", `${name} is not valid JSON${start || (place ? ` (${place})` : "")}.`, {
      field: name,
      hint: "JSON takes no comments, code fences, single quotes, trailing commas or NaN.",
    });
  }
}

/**
 * One of a list that a later oracle may lengthen. Its description and its type have today's values, and any other text
 * is let through, so that one new value does not make a whole answer unreadable.
 */
export const oneOfSoFar = <const Value extends string>(values: readonly Value[]): z.ZodType<Value, Value> =>
  z.string().meta({ enum: [...values] }) as unknown as z.ZodType<Value, Value>;
