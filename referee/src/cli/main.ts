// The list of commands, and how one is run. Only the command that is asked for is loaded, so that it starts quickly.
import { program } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addDesk } from "./desk.ts";

/** An action whose module is loaded when it runs. */
function lazy<Args extends unknown[]>(load: () => Promise<(...args: Args) => unknown>) {
  return async (...args: Args): Promise<void> => {
    const action = await load();
    await action(...args);
  };
}

program
  .name("island-referee")
  .description("Referees The Island. It reads its settings from the environment and .env.")
  .version(manifest.version)
  // Commander quotes a flag that it does not know, whose value may be a key or an RPC URL.
  .configureOutput({ outputError: (text, write) => write(text.replace(/=.*'/, "'")) });
program
  .command("init")
  .description("Make this server's keys, deploy the escrow, and write .env. It asks for what is not given.")
  .option("--rpc-url <urls>", "the RPC provider; give one that holds a secret as ISLAND_RPC_URL")
  .option("--site <host>", "the site's host name")
  .option("--oracle-site <host>", "the oracle's host name (default: oracle. and the site's)")
  .option("--fee-recipient <address>", "who gets the 10%, for ever")
  .option("--approver <address>", "who approves each payout, on another machine")
  .option("--buy-in <usdc>", "what a seat costs (default: 1)")
  .option("--signature <hex...>", "the approver's proof, or that of each owner of a Safe")
  .option("--token <address>", "the token, on a local chain only")
  .option("--yes", "spend on Base mainnet without asking")
  .action(lazy(async () => (await import("./init/init.ts")).init));
program
  .command("serve")
  .description("Keep tables open, play their games, and serve the site. It runs its own oracle unless it is given one.")
  .hook("preAction", async () => void (await import("./small-heap.ts")))
  .action(lazy(async () => (await import("./serve.ts")).serve));
program
  .command("unit")
  .description("Print a systemd unit that runs serve in this folder, as this user.")
  .action(lazy(async () => (await import("./unit.ts")).printUnit));
program
  .command("caddyfile")
  .description("Print the configuration with which Caddy adds TLS in front.")
  .action(lazy(async () => (await import("./caddyfile.ts")).printCaddyfile));
program
  .command("dns")
  .description("Print the DNS records that its mail needs, and make the DKIM key if there is none.")
  .action(lazy(async () => (await import("./dns.ts")).printDns));
program
  .command("backup")
  .description("Copy the database into a new file. The referee may be running.")
  .argument("<file>")
  .action(lazy(async () => (await import("./backup.ts")).backup));
program
  .command("replay")
  .description("Check that every house move, delivery, count and winner of a finished game follows. Anyone can.")
  .argument("<url>", "the game's page at its referee")
  .option("--commitment <hash>", "the one that you were given when you joined")
  .option("--oracle <url>", "where its signed result is; by default, the oracle that the referee names")
  .action(lazy(async () => (await import("./replay.ts")).replay));
addDesk(program);

await program.parseAsync().catch(lazy(async () => (await import("./failure.ts")).fail));
// A request to the oracle may still be waiting for its answer. All that matters is saved.
process.exit();
