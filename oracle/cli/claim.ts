import { Argument } from "commander";
import type { Address } from "viem";
import { parseAddress, parseAs } from "../app/settings.ts";
import { type Flags, settingsOf } from "./command.ts";
import { describeTransfer, playerCommand, playerOf } from "./player.ts";
import { report } from "./terminal.ts";

export const claim = playerCommand("claim", "Collect a payment that could not be delivered at the time.")
  .addArgument(
    new Argument("[account]", "who is owed, and so is paid (default: you)").argParser((text) =>
      parseAs("The account", text, parseAddress),
    ),
  )
  .action(async (account: Address | undefined, flags: Flags) => {
    const player = await playerOf(settingsOf(flags));
    const transfer = await player.claim(account);
    report(flags, transfer, [describeTransfer("Claimed", transfer)]);
  });
