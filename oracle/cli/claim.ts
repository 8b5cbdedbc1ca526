import { Argument } from "commander";
import type { Address } from "viem";
import { parseAddress, parseAs } from "../settings/settings.ts";
import { Advised, type Flags, settingsOf } from "./command.ts";
import { describeTransfer, isOwnRefusal, playerCommand, playerOf, relayOf } from "./player.ts";
import { report } from "./terminal.ts";

export const claim = playerCommand("claim", "Collect a payment that could not be delivered at the time.")
  .addArgument(
    new Argument("[account]", "who is owed, and so is paid (default: you)").argParser((text) =>
      parseAs("The account", text, parseAddress),
    ),
  )
  .action(async (account: Address | undefined, flags: Flags) => {
    const settings = settingsOf(flags);
    const player = await playerOf(settings);
    const transfer = await player.claim(account, { relay: relayOf(flags, settings) }).catch((error: unknown) => {
      if (!isOwnRefusal(error)) throw error;
      throw new Advised(error, ["A credit is a payment that USDC refused. For a deposit, use `island-escrow refund`."]);
    });
    report(flags, transfer, [describeTransfer("Claimed", transfer)]);
  });
