// All that commands print or ask. Every line is made printable here, so no name or reason can drive the terminal.
import { confirm, isCancel, password, text } from "@clack/prompts";
import { printable, printableJson } from "../protocol/text.ts";

export const hasTerminal = (): boolean => Boolean(process.stdin.isTTY && process.stdout.isTTY);

let spokeAt = Date.now();

/** How long ago the command last printed a line. */
export const silentMs = (): number => Date.now() - spokeAt;

export function say(...lines: string[]): void {
  spokeAt = Date.now();
  console.log(lines.map(printable).join("\n"));
}

/** For what is not the command's result: progress, and what went wrong. */
export function note(...lines: string[]): void {
  spokeAt = Date.now();
  console.error(lines.map(printable).join("\n"));
}

/** Prints a command's result: `data` with --json, and `lines` for a person. */
export function report({ json }: { json?: boolean }, data: unknown, lines: string[]): void {
  if (!json) return say(...lines);
  console.log(printableJson(data, 2));
}

/** Rows with their columns lined up, and indented. */
export function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const width = (column: number): number =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0);
  const widths = (cells[0] ?? []).map((_, column) => width(column));
  return cells.map((row) => `  ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ")}`.trimEnd());
}

/** A table under a title, after an empty line. With no rows, it is left out. */
export const section = (title: string, rows: string[][]): string[] =>
  rows.length > 0 ? ["", title, ...table(rows)] : [];

/** The person said no, or pressed Ctrl-C. */
export class Declined extends Error {
  constructor() {
    super("Stopped. Nothing was signed or sent.");
  }
}

/** Goes on only after an explicit yes: Enter alone is a no. */
export async function requireYes(question: string, signal?: AbortSignal): Promise<void> {
  if ((await confirm({ message: printable(question), initialValue: false, signal })) !== true) throw new Declined();
}

function answered(answer: string | symbol): string {
  if (isCancel(answer)) throw new Declined();
  return (answer as string | undefined) ?? "";
}

export const ask = async (question: string, signal?: AbortSignal): Promise<string> =>
  answered(await text({ message: printable(question), signal })).trim();

export const askSecret = async (question: string): Promise<string> => answered(await password({ message: question }));

/** Resolves at the first SIGINT or SIGTERM. Later ones are ignored, since npm passes on what the terminal also sends. */
export function untilSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => resolve());
  });
}
