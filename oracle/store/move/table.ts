// Copies one table from SQLite to PostgreSQL, and reads it back. Only one batch of rows is in memory at a time.
import { isUtf8 } from "node:buffer";
import { hash } from "node:crypto";
import { CompiledQuery, sql } from "kysely";
import type { Db } from "../schema.ts";
import { type Cell, quote, type Table } from "./source.ts";

type Row = (string | null)[];

/** Equal for two tables with the same rows in any order: their count, and the sum of their hashes. */
export class Fingerprint {
  rows = 0;
  sum = 0n;

  add(row: Row): void {
    this.rows++;
    this.sum += BigInt(`0x${hash("sha256", JSON.stringify(row))}`);
  }
}

const BATCH_ROWS = 200;
const BATCH_CHARACTERS = 1_000_000;

/** Called for text that PostgreSQL cannot hold. Unless it throws, the text is copied with U+FFFD for each bad part. */
export type OnBadText = (place: { table: string; column: string; row: number }) => void;

function textOf(cell: Cell, onBadText: () => void): string | null {
  if (cell === null) return null;
  const text = cell.toString();
  if (!Buffer.isBuffer(cell) || (isUtf8(cell) && !cell.includes(0))) return text;
  onBadText();
  return text.replaceAll("\0", "\uFFFD");
}

/** Returns the fingerprint of what the table should now hold. */
export async function copyTable(
  db: Db,
  { name, columns }: Table,
  rows: Iterable<Cell[]>,
  onBadText: OnBadText,
): Promise<Fingerprint> {
  const fingerprint = new Fingerprint();
  const batch: Row[] = [];
  let characters = 0;

  async function flush(): Promise<void> {
    const values = batch.map((row, i) => `(${row.map((_, j) => `$${i * row.length + j + 1}`).join()})`);
    const insert = `insert into ${quote(name)} (${columns.map(quote).join()}) values ${values.join()}`;
    await db.executeQuery(CompiledQuery.raw(insert, batch.splice(0).flat()));
    characters = 0;
  }

  for (const cells of rows) {
    const place = { table: name, row: fingerprint.rows + 1 };
    const row = columns.map((column, i) => textOf(cells[i] as Cell, () => onBadText({ ...place, column })));
    fingerprint.add(row);
    batch.push(row);
    for (const text of row) characters += text?.length ?? 0;
    if (batch.length === BATCH_ROWS || characters > BATCH_CHARACTERS) await flush();
  }
  if (batch.length > 0) await flush();
  return fingerprint;
}

export async function readFingerprint(db: Db, { name, columns }: Table): Promise<Fingerprint> {
  const cells = columns.map((column) => `${quote(column)}::text`);
  await sql.raw(`declare copied no scroll cursor for select ${cells.join()} from ${quote(name)}`).execute(db);
  const fingerprint = new Fingerprint();
  for (;;) {
    const { rows } = await sql.raw<Record<string, string | null>>(`fetch ${BATCH_ROWS} from copied`).execute(db);
    if (rows.length === 0) break;
    for (const row of rows) fingerprint.add(columns.map((column) => row[column] ?? null));
  }
  await sql`close copied`.execute(db);
  return fingerprint;
}
