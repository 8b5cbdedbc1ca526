// The files that commands keep between runs: a deployment record, a rotation.
import { closeSync, fsyncSync, linkSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { decode } from "../protocol/fields.ts";
import { Problem } from "../protocol/problems.ts";
import { UsageError } from "../settings/files.ts";
import { readJsonFile } from "../settings/json-files.ts";

export interface JsonFile<Value> {
  read(): Value;
  /** Fails where the file exists, so of two runs at once only one goes on. */
  create(value: Value): void;
  replace(value: Value): void;
}

/** Once a write returns, the whole file is on disk. A crash leaves the old content or the new, and never a part. */
export function jsonFile<Schema extends z.ZodType>(
  path: string,
  name: string,
  schema: Schema,
): JsonFile<z.output<Schema>> {
  function write(value: z.output<Schema>, publish: (from: string, to: string) => void): void {
    const text = JSON.stringify(z.encode(schema, value), null, 2);
    const partial = `${path}.${process.pid}.partial`;
    try {
      mkdirSync(dirname(path), { recursive: true });
      try {
        writeFileSync(partial, `${text}\n`, { flush: true });
        publish(partial, path);
      } finally {
        rmSync(partial, { force: true });
      }
      flushFolder(dirname(path));
    } catch (error) {
      const { code, syscall } = error as NodeJS.ErrnoException;
      const exists = code === "EEXIST" && syscall === "link";
      throw new Error(`${name} cannot be written: ${exists ? "that file exists already" : code}.`, { cause: error });
    }
  }

  return {
    read() {
      try {
        return decode(schema, readJsonFile(path, "It"), "It");
      } catch (error) {
        if (!(error instanceof Problem || error instanceof UsageError)) throw error;
        throw new UsageError(`${name} cannot be used. ${error.message}`);
      }
    },
    create: (value) => write(value, linkSync),
    replace: (value) => write(value, renameSync),
  };
}

/** A new name survives a power cut only once its folder is flushed. Windows has no such call. */
function flushFolder(folder: string): void {
  if (process.platform === "win32") return;
  const descriptor = openSync(folder, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
