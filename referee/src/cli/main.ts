import { Option, program } from "commander";
import { UsageError } from "island-escrow/settings";
import { describeFault } from "island-escrow/table";
import { FORMAT_NAMES } from "../game/formats.ts";
import { backup } from "./backup.ts";
import { printDns } from "./dns.ts";
import { invite } from "./invite.ts";
import { serve } from "./serve.ts";

program.name("island-referee").description("Referees The Island. It reads its settings from the environment and .env.");
program
  .command("dns")
  .description("Print the DNS records that its mail needs, and make the DKIM key if there is none.")
  .action(printDns);
program.command("serve").description("Keep tables open, play their games, and serve the public site.").action(serve);
program
  .command("backup")
  .description("Copy the database into a new file. The referee may be running.")
  .argument("<file>")
  .action(backup);
program
  .command("invite")
  .description("Have the running referee open a private table, and print its invitation.")
  .addOption(new Option("--format <format>").choices(FORMAT_NAMES).default("quick"))
  .option("--buy-in <usdc>", "by default, that of the public tables")
  .option("--json", "print it as JSON")
  .action(invite);

try {
  await program.parseAsync();
} catch (error) {
  const isSettings = error instanceof UsageError;
  console.error(isSettings ? error.message : describeFault(error));
  process.exit(isSettings ? 2 : 1);
}
// A request to the oracle may still be waiting for its answer. All that matters is saved.
process.exit(0);
