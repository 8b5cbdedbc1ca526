import { type Flags, gameIdArgument } from "./command.ts";
import { playerCommand, playerOf, reportTransfer } from "./player.ts";

export const refund = playerCommand("refund", "Take a deposit back. This needs no oracle.")
  .addArgument(gameIdArgument())
  .action(async (gameId: bigint, flags: Flags) => {
    const player = await playerOf(flags);
    reportTransfer(flags, "Took back", await player.refund(gameId));
  });
