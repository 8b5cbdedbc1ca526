// Where `receipt verify` gets its receipt. No source is believed: it only says what to look for on the chain.
import { existsSync, statSync } from "node:fs";
import { createOracleClient } from "../client/oracle.ts";
import { parseJson } from "../protocol/fields.ts";
import { Problem } from "../protocol/problems.ts";
import { parseReceipt, type Receipt } from "../protocol/receipt.ts";
import { UsageError } from "../settings/files.ts";
import { readJson } from "../settings/json-files.ts";
import { notSet } from "../settings/settings.ts";
import { Advised, type Flags, oracleOptions, settingsOf } from "./command.ts";
import { chosenGame, noSuchGame } from "./one-game.ts";

const DOWNLOAD_MS = 20_000;
const SOURCES = "Give a receipt's file or URL, a game's id, or --name with a game's name.";

export async function findReceipt(source: string | undefined, flags: Flags): Promise<Receipt> {
  if (source !== undefined && flags.name === undefined) {
    // A file comes first, so one that is named like a number is still read.
    const isFile = source === "-" || (existsSync(source) && !statSync(source).isDirectory());
    if (isFile) return parseReceipt(await readJson(source, "The receipt"));
    if (/^https?:\/\//i.test(source.trim())) return download(source.trim());
    if (!/^(\d+|0x[0-9a-f]+)$/i.test(source.trim()))
      throw new UsageError(`The receipt cannot be read: there is no such file. ${SOURCES}`);
  }
  const gameId = chosenGame(source, flags);
  if (gameId === undefined) throw new UsageError(SOURCES);
  return askOracle(gameId, flags);
}

async function askOracle(gameId: bigint, flags: Flags): Promise<Receipt> {
  const settings = settingsOf(flags);
  if (!settings.has("oracleUrl"))
    throw new UsageError(`A game's receipt comes from the oracle. ${notSet("oracleUrl")}`);
  const receipt = await createOracleClient(oracleOptions(settings))
    .receipt(gameId)
    .catch((error: unknown) => {
      throw error instanceof Problem && error.code === "unknown_game" ? new Advised(error, noSuchGame(flags)) : error;
    });
  // Another game's receipt would pass every check.
  if (receipt.gameId !== gameId)
    throw new Error(`The oracle was asked for the receipt of game ${gameId}, and gave that of game ${receipt.gameId}.`);
  return receipt;
}

/** An error names only the origin, since the rest of a URL may hold a key. */
async function download(url: string): Promise<Receipt> {
  if (!URL.canParse(url)) throw new UsageError("The receipt's URL is not valid.");
  const { origin } = new URL(url);
  const unreachable = (): never => {
    throw new Error(`The receipt cannot be fetched from ${origin}. Check the URL, or download it and give the file.`);
  };
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_MS) }).catch(unreachable);
  const text = await response.text().catch(unreachable);
  const where = "The URL must give the receipt's JSON itself, as an oracle's /v1/games/{id}/receipt does.";
  if (!response.ok) throw new Error(`${origin} answered HTTP ${response.status}. ${where}`);
  if (/^\s*</.test(text)) throw new Error(`${origin} answered with a web page. ${where}`);
  return parseReceipt(parseJson(text, "The receipt"));
}
