import { parseUsdc } from "../protocol/amounts.ts";
import { type Flags, gameIdArgument, option } from "./command.ts";
import { playerCommand, playerOf, reportTransfer } from "./player.ts";

export const deposit = playerCommand("deposit", "Pay a game's buy-in.")
  .addArgument(gameIdArgument())
  .addOption(option("--max <usdc>", "the most that you will pay, in USDC", parseUsdc).makeOptionMandatory())
  .action(async (gameId: bigint, flags: Flags<{ max: bigint }>) => {
    const player = await playerOf(flags);
    reportTransfer(flags, "Deposited", await player.deposit({ gameId, maxBuyIn: flags.max }));
  });
