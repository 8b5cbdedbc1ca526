// A Roster or a Result, from the file that a referee wrote.
import { z } from "zod";
import { decode, uint256 } from "../protocol/fields.ts";
import { messageSchemas } from "../protocol/messages.ts";
import { readJson, UsageError } from "./files.ts";

export interface MessageFile {
  /** Not checked yet. The referee's client does that before it signs. */
  fields: Record<string, unknown>;
  /** The names in the file that the message has no field for. */
  unknown: string[];
}

/** Editors store an accent in two ways, which would hash as two messages. A URL must stay as it is. */
const composeAccents = (key: string, value: unknown): unknown =>
  typeof value === "string" && key !== "transcriptUri" ? value.normalize() : value;

export function readMessageFile(type: "Roster" | "Result", path: string, gameId: bigint): MessageFile {
  const json: unknown = JSON.parse(JSON.stringify(readJson(path, "The file")), composeAccents);
  const fields = Array.isArray(json)
    ? { seats: json }
    : decode(z.looseObject({ gameId: uint256.optional() }, "must hold a JSON object"), json, "The file");
  if ("gameId" in fields && fields.gameId !== gameId)
    throw new UsageError(`The file is for game ${fields.gameId}, not game ${gameId}.`);
  const unknown = Object.keys(fields).filter((key) => !Object.hasOwn(messageSchemas[type].shape, key));
  return { fields: { ...fields, gameId }, unknown };
}
