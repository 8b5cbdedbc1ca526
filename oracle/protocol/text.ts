import { stringify } from "viem";

const INVISIBLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/**
 * Someone else's text, made safe to show. Control codes, line breaks, direction overrides and other invisible
 * characters are spelled out, so that a name cannot move the cursor, forge a line or reverse an amount.
 */
export function printable(text: string): string {
  return text.replace(INVISIBLE, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/** JSON with the same characters spelled out in its own escapes, so that it still parses to `value`. */
export function printableJson(value: unknown, indent?: number): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  // A line break in a string is escaped already, so any that is left is the indentation's.
  return stringify(value, null, indent).replace(INVISIBLE, (character) =>
    character === "\n" ? character : character.split("").map(escape).join(""),
  );
}

/** Text from outside that may hold a URL or a private key, with those hidden. */
export const withoutSecrets = (text: string): string =>
  text.replace(/\w+:\/\/[^\s']+|(0x)?[0-9a-f]{64,}/gi, "[hidden]");

/** "A", "A and B", "A, B, and C". */
export const inWords = (items: readonly string[]): string => new Intl.ListFormat("en").format(items);
