import { Argument } from "commander";
import type { Address } from "viem";
import { parseAddress, parseAs } from "../app/settings.ts";
import type { Flags } from "./command.ts";
import { playerCommand, playerOf, reportTransfer } from "./player.ts";

export const claim = playerCommand("claim", "Collect a payment that could not be delivered at the time.")
  .addArgument(
    new Argument("[account]", "who is owed, and so is paid (default: you)").argParser((text) =>
      parseAs("The account", text, parseAddress),
    ),
  )
  .action(async (account: Address | undefined, flags: Flags) => {
    const player = await playerOf(flags);
    reportTransfer(flags, "Claimed", await player.claim(account));
  });
