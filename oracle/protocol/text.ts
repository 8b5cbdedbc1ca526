/**
 * Someone else's text, made safe to show. Control codes, line breaks, direction overrides and other invisible
 * characters are spelled out, so that a name cannot move the cursor, forge a line or reverse an amount.
 */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

const AND = new Intl.ListFormat("en");

/** "A", "A and B", "A, B, and C". */
export const inWords = (items: readonly string[]): string => AND.format(items);
