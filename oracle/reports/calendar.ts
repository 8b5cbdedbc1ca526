import type { Span } from "./gaps.ts";

const dateOf = ([year = 0, month = 1, day = 1]: number[]): Date => new Date(Date.UTC(year, month - 1, day));

/** A year, a month or a day in UTC. The year comes first, since 01/02 is a different day in different countries. */
export function parseSpan(text: string): Span {
  const match = /^([2-9]\d{3})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?$/.exec(text);
  if (!match) throw new RangeError("It must be a day, a month or a year, written as 2026-12-31, 2026-12 or 2026.");
  const parts = match.slice(1).filter(Boolean).map(Number);
  const first = dateOf(parts);
  const found = [first.getUTCFullYear(), first.getUTCMonth() + 1, first.getUTCDate()];
  if (parts.some((part, i) => part !== found[i])) throw new RangeError("The calendar has no such date.");
  const next = dateOf(parts.map((part, i) => (i === parts.length - 1 ? part + 1 : part)));
  return { start: first.getTime() / 1000, end: next.getTime() / 1000 };
}
