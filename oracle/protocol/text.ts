import { stringify } from "viem";

const INVISIBLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** The Arabic letters that join the one after them. */
const JOINS_NEXT =
  /[\u0626\u0628\u062a-\u062e\u0633-\u063f\u0641-\u0647\u0649\u064a\u0678-\u0687\u069a-\u06bf\u06c1\u06c2\u06cc\u06ce\u06d0\u06d1]/u;
/** Every Arabic letter joins the one before it, but for the hamza. */
const JOINS_BACK = /[\u0622-\u064a\u0671-\u0673\u0675-\u06d3\u06d5]/u;
/** The sign that takes the vowel off a consonant, in each script from Devanagari to Sinhala. */
const VIRAMA = /\u094d|\u09cd|\u0a4d|\u0acd|\u0b4d|\u0bcd|\u0c4d|\u0ccd|\u0d4d|\u0dca/u;

/** Where an invisible character changes what is drawn, and so hides nothing. The joiners' rules follow RFC 5892's. */
const SPELLINGS = [
  // An emoji that Unicode lists, such as an astronaut: a person, a joiner and a rocket.
  String.raw`\p{RGI_Emoji}(?!\ufe0f)`,
  // A symbol, with the selector that asks for it in colour or as text.
  String.raw`\p{Extended_Pictographic}[\ufe0e\ufe0f]`,
  // A non-joiner between two letters that would join, as in Persian.
  String.raw`(?<=${JOINS_NEXT.source}[\u064b-\u0652]{0,2})\u200c(?=${JOINS_BACK.source})`,
  // Either joiner between the two consonants of an Indic cluster.
  String.raw`(?<=\p{L}\p{Mn}?(?:${VIRAMA.source}))[\u200c\u200d](?=[\p{L}&&[\u0900-\u0dff]])`,
];
/** It is built when it is first needed, since the list of emoji alone would cost each page and each command 15 ms. */
let spellingOrInvisible: RegExp | undefined;

/**
 * Someone else's text, made safe to show. Control codes, line breaks, direction overrides and other invisible
 * characters are spelled out, so that a name cannot move the cursor, forge a line or reverse an amount. Nor can it
 * pass for another by a character that leaves no trace. A joiner that is part of a word or of an emoji stays.
 */
export function printable(text: string): string {
  // The full search is slow, and most text has nothing for it to find.
  if (text.search(INVISIBLE) < 0) return text;
  spellingOrInvisible ??= new RegExp(`(${SPELLINGS.join("|")})|${INVISIBLE.source}`, "gv");
  const spellOut = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return text.replace(spellingOrInvisible, (found, spelling?: string) => spelling ?? spellOut(found));
}

/** A line break in a string is escaped already, so any that is left is the indentation's. */
const INVISIBLE_IN_JSON = new RegExp(String.raw`[${INVISIBLE.source}--\n]`, "gv");

/** JSON with every invisible character spelled out in its own escapes, so that it still parses to `value`. */
export function printableJson(value: unknown, indent?: number): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return stringify(value, null, indent).replace(INVISIBLE_IN_JSON, (character) =>
    character.split("").map(escape).join(""),
  );
}

/** Text from outside that may hold a URL or a private key, with those hidden. */
export const withoutSecrets = (text: string): string =>
  text.replace(/\w+:\/\/[^\s']+|(0x)?[0-9a-f]{64,}/gi, "[hidden]");

/** "A", "A and B", "A, B, and C". */
export const inWords = (items: readonly string[]): string => new Intl.ListFormat("en").format(items);
