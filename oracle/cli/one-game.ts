// The commands that work on one game: how it is chosen, and what is said when its status is in the way.
import type { Command } from "commander";
import { createOracleClient } from "../client/oracle.ts";
import { gameIdOf } from "../protocol/game-name.ts";
import { Problem } from "../protocol/problems.ts";
import { UsageError } from "../settings/files.ts";
import { parseAs } from "../settings/settings.ts";
import { Advised, type Flags, option, oracleOptions, parseGameId, settingsOf } from "./command.ts";
import { nextSteps } from "./next-steps.ts";

function parseName(text: string): string {
  if (text === "") throw new RangeError("It must not be empty.");
  return text;
}

/** A name needs its flag, so that a mistyped number is never taken for one. */
export const withName = (command: Command): Command =>
  command.addOption(option("--name <text>", "in place of the id: the game's name, whose hash is its id", parseName));

/** Undefined where there is neither an id nor a name. */
export function chosenGame(id: string | undefined, { name }: Flags): bigint | undefined {
  if (id !== undefined && name !== undefined) throw new UsageError("Give the game's id or --name, not both.");
  if (name !== undefined) return gameIdOf(name);
  if (id === undefined) return undefined;
  try {
    return parseAs("The game id", id.trim(), parseGameId);
  } catch (error) {
    throw new Advised(error, ["For a game that has a name, give --name <text> in place of the id."]);
  }
}

/**
 * Gives a command its operands and its action. The first operand is the game's id, unless --name stands in for it.
 * `second` is the name and the description of one more.
 */
export function onGame<Own>(
  command: Command,
  action: (gameId: bigint, flags: Flags<Own>, second: string) => Promise<void>,
  second?: [name: string, description: string],
): Command {
  withName(command).argument("[id]", "the game's id");
  if (second) command.argument(`[${second[0]}]`, second[1]);
  command.usage(`[options] <id | --name text>${second ? ` <${second[0]}>` : ""}`);

  return command.action(async () => {
    const flags = command.opts<Flags<Own>>();
    const operands = [...command.args];
    const isNamed = flags.name !== undefined;
    // With a name, a lone operand is the second.
    const last = second && (isNamed || operands.length > 1) ? operands.pop() : undefined;
    const gameId = chosenGame(operands[0], flags);
    if (gameId === undefined) throw new UsageError("Which game? Give its id, or --name. `game list` has the ids.");
    if (second && last === undefined) throw new UsageError(`The ${second[0]} is missing: ${second[1]}.`);
    try {
      await action(gameId, flags, last ?? "");
    } catch (error) {
      throw await withAdvice(error, gameId, flags);
    }
  });
}

async function withAdvice(error: unknown, gameId: bigint, flags: Flags): Promise<unknown> {
  if (!(error instanceof Problem)) return error;
  if (error.code === "unknown_game") return new Advised(error, noSuchGame(flags));
  const isInTheWay = error.code === "wrong_status" || error.code === "conflict";
  // A relayed call's refusal has a hint of its own, for the player.
  if (!isInTheWay || flags.relay) return error;
  // The refusal is what matters, so it stands even if the game cannot be read.
  const game = await createOracleClient(oracleOptions(settingsOf(flags)))
    .game(gameId)
    .catch(() => undefined);
  if (!game) return error;
  const hint = error.code === "conflict" ? [error.document.hint] : [];
  return new Advised(error, [...hint, ...nextSteps(game, flags)]);
}

export const noSuchGame = ({ name }: Flags): string[] => [
  ...(name === undefined ? [] : ["That id is the hash of the name, in which case and spaces count."]),
  "`island-escrow game list` shows the games. The referee begins one with `island-escrow game open`.",
];
