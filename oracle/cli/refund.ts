import type { Collection } from "../client/player/player.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import { formatTime } from "../protocol/dates.ts";
import { NO_SECOND_RELAY } from "../protocol/exits.ts";
import { UsageError } from "../settings/files.ts";
import { Advised, type Flags, settingsOf } from "./command.ts";
import { gameOperand } from "./next-steps.ts";
import { chosenGame, withName } from "./one-game.ts";
import { describeTransfer, isOwnRefusal, playerCommand, playerOf, relayOf } from "./player.ts";
import { note, report } from "./terminal.ts";

export const refund = withName(
  playerCommand("refund", "Take a deposit back, or all that you are owed. With ETH, this needs no oracle."),
)
  .argument("[id]", "the game's id (default: every game, and your credit)")
  .option("--keep-open", "with no id, stay in the games that are still open")
  .addHelpText("after", `\n${NO_SECOND_RELAY}`)
  .action(async (id: string | undefined, flags: Flags<{ keepOpen?: boolean }>) => {
    const gameId = chosenGame(id, flags);
    if (gameId !== undefined && flags.keepOpen) throw new UsageError("Give a game id or --keep-open, not both.");
    const settings = settingsOf(flags);
    if (flags.relay) note(NO_SECOND_RELAY);
    const [player, relay] = [await playerOf(settings), relayOf(flags, settings)];
    if (gameId !== undefined) {
      const transfer = await player.refund(gameId, { relay }).catch((error: unknown) => {
        if (!isOwnRefusal(error)) throw error;
        throw new Advised(error, [
          `\`island-escrow game show ${gameOperand(gameId, flags)}\` says how the game stands, and \`island-escrow wallet\` where your money is.`,
        ]);
      });
      return report(flags, transfer, [describeTransfer("Took back", transfer)]);
    }

    const collection = await player.collect({ keepOpen: flags.keepOpen, relay });
    report(flags, collection, describeCollection(collection));
    if (collection.failed.length > 0) throw new Error("Not all that you are owed could be collected.");
  });

function describeCollection({ collected, failed, left }: Collection): string[] {
  const source = (gameId: bigint | null): string => (gameId === null ? "Credit" : `Game ${gameId}`);
  return [
    ...(collected.length + failed.length === 0 ? ["There is nothing to collect."] : []),
    ...collected.map((transfer) => describeTransfer(`${source(transfer.gameId)}: took back`, transfer)),
    ...failed.map(({ gameId, amount, reason }) => `${source(gameId)}: ${formatUsdc(amount)} not collected. ${reason}`),
    ...left.map(({ gameId, amount, refundable, deadline }) =>
      refundable
        ? `Game ${gameId}: ${formatUsdc(amount)} stays, since the game is open.`
        : `Game ${gameId}: ${formatUsdc(amount)} is seated. Unless the game is settled, it comes back after ${formatTime(deadline)}.`,
    ),
  ];
}
