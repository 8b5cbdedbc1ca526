// Values as a spreadsheet must get them.
import { printable } from "../protocol/text.ts";

/** A spreadsheet rounds a number that has more digits. */
const EXACT_DIGITS = 15;

/**
 * A spreadsheet would run `=1+1`, and turn `007` or `MAR1` into a number or a date, so every name gets an apostrophe.
 * So does what follows a semicolon, where spreadsheets in many countries begin a new cell.
 */
export const textCell = (text: string): string => printable(text).replace(/^|;/g, "$&'");

export const idCell = (gameId: string): string => (gameId.length > EXACT_DIGITS ? textCell(gameId) : gameId);

export const timeCell = (seconds: number): string =>
  new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");
