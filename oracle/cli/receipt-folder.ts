// A period's receipts, as one file for each game.
import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { isFinished } from "../protocol/documents.ts";
import { type Receipt, receiptSchema } from "../protocol/receipt.ts";
import { printableJson } from "../protocol/text.ts";
import { UsageError } from "../settings/files.ts";

/** An earlier export may hold messages that a restored database has lost, so none is ever written over. */
export function makeReceiptFolder(folder: string): void {
  if (existsSync(folder) && !(statSync(folder).isDirectory() && readdirSync(folder).length === 0))
    throw new UsageError("--receipts must name a new or empty folder, so that nothing is written over.");
  try {
    mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw new UsageError(`The folder of --receipts cannot be made: ${(error as NodeJS.ErrnoException).code}.`);
  }
}

export interface Exported {
  written: number;
  /** How many of those games are still on. Such a receipt stops verifying once its game moves on. */
  unfinished: number;
}

export async function writeReceipts(folder: string, receipts: AsyncIterable<Receipt>): Promise<Exported> {
  const exported = { written: 0, unfinished: 0 };
  for await (const receipt of receipts) {
    const text = printableJson(z.encode(receiptSchema, receipt), 2);
    writeFileSync(join(folder, `game-${receipt.gameId}.json`), `${text}\n`, { flag: "wx" });
    exported.written += 1;
    if (!isFinished(receipt.status)) exported.unfinished += 1;
  }
  return exported;
}
