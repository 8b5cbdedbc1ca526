// The list of commands, and how one is run. Only the command that is asked for is loaded, so that it starts quickly.
import { program } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addDesk } from "./desk.ts";

/** An action whose module is loaded when it runs. */
const lazy =
  <Args extends unknown[]>(load: () => Promise<(...args: Args) => unknown>) =>
  async (...args: Args): Promise<void> =>
    void (await (
      await load()
    )(...args));

program
  .name("island-referee")
  .description("Referees The Island. It reads its settings from the environment and .env.")
  .version(manifest.version);
program
  .command("serve")
  .description("Keep tables open, play their games, and serve the public site.")
  .action(lazy(async () => (await import("./serve.ts")).serve));
program
  .command("dns")
  .description("Print the DNS records that its mail needs, and make the DKIM key if there is none.")
  .action(lazy(async () => (await import("./dns.ts")).printDns));
program
  .command("backup")
  .description("Copy the database into a new file. The referee may be running.")
  .argument("<file>")
  .action(lazy(async () => (await import("./backup.ts")).backup));
addDesk(program);

await program.parseAsync().catch(lazy(async () => (await import("./failure.ts")).fail));
// A request to the oracle may still be waiting for its answer. All that matters is saved.
process.exit();
