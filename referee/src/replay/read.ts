// Reads a transcript that may be anything. What is read here is safe to name in a sentence, but for a message's text.
import { SIGNED_RULES } from "island-escrow";
import type { Address, Hex } from "viem";
import * as z from "zod/mini";
import { SEATS } from "../game/state.ts";

/** Of ballots, and of messages. It is several times what six seats may file in a round. */
const MOST_IN_A_STAGE = 2_000;
/** Four rounds, the finale and the jury. */
const MOST_STAGES = 6;

const matching = <Text extends string>(pattern: RegExp): z.ZodMiniType<Text> =>
  z.string().check(z.regex(pattern)) as unknown as z.ZodMiniType<Text>;
const name = matching(/^[A-Z0-9]{1,16}$/);
const listOf = <Item extends z.ZodMiniType>(item: Item, most: number): z.ZodMiniArray<Item> =>
  z.array(item).check(z.maxLength(most));

const message = z.object({ pass: z.int(), from: name, to: name, text: z.string() });
const ballot = z.object({
  pass: z.int(),
  voter: name,
  target: name,
  at: z.iso.datetime(),
  number: z.optional(z.int()),
  signature: z.optional(matching<Hex>(/^0x[0-9a-f]*$/)),
});
const stage = z.object({
  stage: z.string(),
  messages: listOf(message, MOST_IN_A_STAGE),
  ballots: listOf(ballot, MOST_IN_A_STAGE),
  summary: z.string(),
});
const seat = z.object({
  name,
  kind: z.enum(["player", "host", "house"]),
  wallet: matching<Address>(/^0x[0-9a-fA-F]{40}$/),
});

const common = {
  gameId: matching(/^\d{1,78}$/),
  rules: z.enum(Object.values(SIGNED_RULES)),
  seats: z.array(seat).check(z.length(SEATS)),
  stages: listOf(stage, MOST_STAGES),
  winners: listOf(name, SEATS),
  conclusion: z.string(),
};
const house = z.object({ rule: z.literal("house-v1"), secret: matching<Hex>(/^0x[0-9a-f]{64}$/) });
const schema = z.discriminatedUnion("version", [
  z.object({ version: z.literal(1), house: z.optional(z.undefined()), ...common }),
  z.object({ version: z.literal(2), house, ...common }),
]);

export type ReadTranscript = z.output<typeof schema>;
export type ReadStage = ReadTranscript["stages"][number];

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message would quote the text.
    throw new Error("It is not JSON.");
  }
}

export function readTranscript(text: string): ReadTranscript {
  const { data, error } = schema.safeParse(parseJson(text));
  if (data) return data;
  const place = error.issues[0]?.path.join(".");
  throw new Error(`It is no transcript of The Island that this release knows${place ? `: see its ${place}` : ""}.`);
}
