// A report as one JSON object, in pieces, since its lists can be longer than any string.
import { printableJson } from "../protocol/text.ts";
import type { Report, Rows } from "./report.ts";

const indented = (value: unknown, depth: number): string =>
  printableJson(value, 2).replaceAll("\n", `\n${"  ".repeat(depth)}`);

async function* listOf(pages: AsyncIterable<Rows>, name: keyof Rows): AsyncGenerator<string> {
  let separator = "";
  yield `  "${name}": [`;
  for await (const page of pages) {
    if (page[name].length === 0) continue;
    yield separator + page[name].map((row) => `\n    ${indented(row, 2)}`).join(",");
    separator = ",";
  }
  yield separator ? "\n  ],\n" : "],\n";
}

export async function* toJson({ readRows, missingGas, ...summary }: Report): AsyncGenerator<string> {
  yield printableJson(summary, 2).replace(/\n}$/, ",\n");
  yield* listOf(readRows({ withEntries: true }), "entries");
  yield* listOf(readRows({ withEntries: false }), "gas");
  yield `  "missingGas": ${indented(missingGas, 1)}\n}\n`;
}
