import { Argument } from "commander";
import { keySettings, loadNearestAccount } from "../settings/keys/load.ts";
import { oneOf, parseAs, type Role, ROLES } from "../settings/settings.ts";
import { command, type Flags, jsonOption, settingsOf } from "./command.ts";
import { report } from "./terminal.ts";

// AWS shows a KMS key's public key, but not its address, which is needed to fund it or to give it a role.
export const address = command("address", "Print the address of a role's key.", ROLES.flatMap(keySettings))
  .addArgument(new Argument("<role>", ROLES.join(", ")).argParser((text) => parseAs("The role", text, oneOf(ROLES))))
  .addOption(jsonOption())
  .action(async (role: Role, flags: Flags) => {
    const account = await loadNearestAccount(settingsOf(flags), role);
    report(flags, { role, address: account.address }, [account.address]);
  });
