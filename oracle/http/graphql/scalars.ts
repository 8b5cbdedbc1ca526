// The Graph's scalars. Each takes any unambiguous spelling, and gives one canonical value.
import { GraphQLError, GraphQLScalarType, Kind } from "graphql";

function toBigInt(value: unknown): bigint {
  if (typeof value === "string" && /^-?\d{1,100}$/.test(value)) return BigInt(value);
  if (Number.isSafeInteger(value)) return BigInt(value as number);
  throw new GraphQLError(
    Number.isInteger(value)
      ? "A JSON number past 2^53 may have been rounded: send it as a string."
      : "A BigInt is a whole number of at most 100 decimal digits.",
  );
}

export const BigIntScalar = new GraphQLScalarType<bigint, string>({
  name: "BigInt",
  description: "A whole number, as a decimal string.",
  serialize: String,
  parseValue: toBigInt,
  parseLiteral: (node) => toBigInt(node.kind === Kind.INT || node.kind === Kind.STRING ? node.value : undefined),
});

export const BytesScalar = new GraphQLScalarType<string, string>({
  name: "Bytes",
  description: "Bytes in hex. Any case is accepted, and lower case is returned.",
  serialize: String,
  parseValue(value) {
    const digits = typeof value === "string" ? /^(?:0x)?((?:[0-9a-f]{2}){0,32})$/i.exec(value)?.[1] : undefined;
    if (digits === undefined) throw new GraphQLError("Bytes are 0x and at most 32 pairs of hex digits.");
    return `0x${digits.toLowerCase()}`;
  },
});
