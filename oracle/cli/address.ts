import { Argument } from "commander";
import { loadSettings, oneOf, parseAs, type Role, ROLES } from "../app/settings.ts";
import { command, type Flags, jsonOption } from "./command.ts";
import { keySettings, loadNearestAccount } from "./keys.ts";
import { report } from "./terminal.ts";

// AWS shows a KMS key's public key, but not its address, which is needed to fund it or to give it a role.
export const address = command("address", "Print the address of a role's key.", ROLES.flatMap(keySettings))
  .addArgument(new Argument("<role>", ROLES.join(", ")).argParser((text) => parseAs("The role", text, oneOf(ROLES))))
  .addOption(jsonOption())
  .action(async (role: Role, flags: Flags) => {
    const account = await loadNearestAccount(loadSettings(flags), role);
    report(flags, { role, address: account.address }, [account.address]);
  });
