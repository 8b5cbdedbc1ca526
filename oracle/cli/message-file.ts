// A Roster or a Result, from the file that a referee wrote.
import * as z from "zod";
import { decode, uint256 } from "../protocol/fields.ts";
import { messageSchemas } from "../protocol/messages.ts";
import { UsageError } from "../settings/files.ts";
import { readJson } from "../settings/json-files.ts";
import { hashIn } from "./hashes.ts";

export interface MessageFile {
  /** Not checked yet. The referee's client does that before it signs. */
  fields: Record<string, unknown>;
  /** The names in the file that the message has no field for. */
  unknown: string[];
}

/** Editors store an accent in two ways, which would hash as two messages, and tools print a hash with no 0x. A URL must stay as it is. */
function canonical(key: string, value: unknown): unknown {
  if (typeof value !== "string" || key === "transcriptUri") return value;
  return (key === "transcriptHash" && hashIn(value)) || value.normalize();
}

export async function readMessageFile(type: "Roster" | "Result", path: string, gameId: bigint): Promise<MessageFile> {
  const json: unknown = JSON.parse(JSON.stringify(await readJson(path, "The file")), canonical);
  const fields = Array.isArray(json)
    ? { seats: json }
    : decode(z.looseObject({ gameId: uint256.optional() }, "must hold a JSON object"), json, "The file");
  if ("gameId" in fields && fields.gameId !== gameId)
    throw new UsageError(`The file is for game ${fields.gameId}, not game ${gameId}.`);
  // The referee's client puts a Result's game keys among its ballots.
  const known = [...Object.keys(messageSchemas[type].shape), ...(type === "Result" ? ["keys"] : [])];
  const unknown = Object.keys(fields).filter((key) => !known.includes(key));
  return { fields: { ...fields, gameId }, unknown };
}
