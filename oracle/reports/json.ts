// A report as one JSON object, in pieces, since its lists can be longer than any string.
import { printableJson } from "../protocol/text.ts";
import type { Rows } from "./lists.ts";
import type { Report } from "./report.ts";
import type { SheetName } from "./sheets.ts";

const indented = (value: unknown, depth: number): string =>
  printableJson(value, 2).replaceAll("\n", `\n${"  ".repeat(depth)}`);

async function* listOf(name: string, pages: AsyncIterable<object[]>): AsyncGenerator<string> {
  let separator = "";
  yield `  "${name}": [`;
  for await (const page of pages) {
    if (page.length === 0) continue;
    // The page as a list, less its brackets.
    yield separator + indented(page, 1).slice(1, -"\n  ]".length);
    separator = ",";
  }
  yield separator ? "\n  ],\n" : "],\n";
}

async function* only(name: keyof Rows, pages: AsyncIterable<Rows>): AsyncGenerator<object[]> {
  for await (const page of pages) yield page[name];
}

/** With `list`, that is the only list. Without it, there are all that need nothing more from the node. */
export async function* toJson(report: Report, list?: SheetName): AsyncGenerator<string> {
  const { readRows, readOwed, readGames, readCalls, missingGas, ...summary } = report;
  // A function has no JSON, so any that is left in the summary is passed over.
  yield printableJson(summary, 2).replace(/\n}$/, ",\n");
  if (!list) yield* listOf("entries", only("entries", readRows(["entries"])));
  if (!list) yield* listOf("gas", only("gas", readRows(["gas"])));
  if (!list || list === "owed") yield* listOf("owed", readOwed());
  if (!list || list === "games") yield* listOf("games", readGames());
  if (list === "calls") yield* listOf("calls", readCalls());
  yield `  "missingGas": ${indented(missingGas, 1)}\n}\n`;
}
