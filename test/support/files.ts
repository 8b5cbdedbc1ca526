import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

export const ENDINGS = JSON.parse(readFileSync(join(ROOT, "test/fixtures/endings.json"), "utf8")).games;

const scratch = mkdtempSync(join(tmpdir(), "island-escrow-test-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** A new empty folder, which goes when the process ends. */
export const tempFolder = () => mkdtempSync(join(scratch, "d"));
