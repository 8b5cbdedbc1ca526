import { program } from "commander";
import { UsageError } from "island-escrow/settings";
import { describeFault } from "island-escrow/table";
import { backup } from "./backup.ts";
import { printDns } from "./dns.ts";
import { serve } from "./serve.ts";

program
  .name("island-referee")
  .description("Referees The Island by email. It reads its settings from the environment and .env.");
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

try {
  await program.parseAsync();
} catch (error) {
  const isSettings = error instanceof UsageError;
  console.error(isSettings ? error.message : describeFault(error));
  process.exit(isSettings ? 2 : 1);
}
// A request to the oracle may still be waiting for its answer. All that matters is saved.
process.exit(0);
