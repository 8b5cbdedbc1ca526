// The list of commands, and how one is run. Only the command that is named is loaded, so that it starts quickly.
import { Command, CommanderError } from "commander";
import { description, version } from "../http/manifest.ts";
import { withoutSecrets } from "../protocol/text.ts";
import { breakSilences } from "./progress.ts";
import { note } from "./terminal.ts";

/** The summary is the command's line in `island-escrow --help`. Its own help comes with it. */
type Entry = [summary: string, load: () => Promise<Command>];

const GROUPS: Record<string, Record<string, Entry>> = {
  "For a newcomer:": {
    demo: ["Play a whole game on a local chain.", async () => (await import("./demo.ts")).demo],
    fund: ["Give a wallet test money on the demo's chain.", async () => (await import("./fund.ts")).fund],
  },
  "For the operator:": {
    deploy: ["Deploy the escrow.", async () => (await import("./deploy.ts")).deploy],
    verify: ["Publish the escrow's source.", async () => (await import("./verify.ts")).verify],
    doctor: ["Check all that serve needs.", async () => (await import("./doctor.ts")).doctor],
    address: ["Print the address of a role's key.", async () => (await import("./address.ts")).address],
    serve: ["Run the oracle.", async () => (await import("./serve.ts")).serve],
    rotate: ["Replace the operator's key or the approver's.", async () => (await import("./rotate.ts")).rotate],
    report: ["Print the books for a period.", async () => (await import("./report.ts")).reportBooks],
    backup: ["Copy the database into a new file.", async () => (await import("./backup.ts")).backup],
    move: ["Move from SQLite to PostgreSQL.", async () => (await import("./move.ts")).move],
  },
  "For the referee:": {
    game: ["Open, announce, lock, report and look at games.", async () => (await import("./game.ts")).game],
  },
  "For the approver:": {
    approve: ["Check a game's payout, and approve it.", async () => (await import("./approve.ts")).approve],
    "approve-all": [
      "Check and approve the games that wait.",
      async () => (await import("./approve-all.ts")).approveAll,
    ],
    "approve-return": [
      "Check a plain transfer, and approve its return.",
      async () => (await import("./approve-return.ts")).approveReturn,
    ],
    reject: ["Send a game's result back to its referee.", async () => (await import("./reject.ts")).reject],
    void: ["Cancel a game, and refund everyone.", async () => (await import("./void.ts")).voidGame],
    page: ["Write the approval page as static files.", async () => (await import("./page.ts")).page],
  },
  "For a player:": {
    deposit: ["Pay a game's buy-in.", async () => (await import("./deposit.ts")).deposit],
    refund: ["Take a deposit back.", async () => (await import("./refund.ts")).refund],
    claim: ["Collect a payment that could not be delivered.", async () => (await import("./claim.ts")).claim],
    return: ["Ask for money back that was sent by mistake.", async () => (await import("./return.ts")).requestReturn],
    wallet: ["List a wallet's games.", async () => (await import("./wallet.ts")).wallet],
    ballot: ["Check that your ballot was counted.", async () => (await import("./ballot.ts")).ballot],
  },
  "For an auditor:": {
    audit: ["Check a deployment and its whole history.", async () => (await import("./audit.ts")).audit],
    receipt: ["Check a game's receipt.", async () => (await import("./receipt.ts")).receipt],
  },
};

/** Commander quotes an argument that it does not know, and that may be a key or an RPC URL in the wrong place. */
function configure(command: Command): void {
  command
    .helpCommand(false)
    .exitOverride()
    .showHelpAfterError("Add --help to see what this command takes.")
    .configureOutput({
      outputError: (text) => note(...withoutSecrets(text).trimEnd().split("\n")),
    });
  command.commands.forEach(configure);
}

// A reader that has seen enough, as `head` has, must not stop a command between two transactions.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

// Commander, too, takes the first word that is no option for the command.
const named = process.argv.slice(2).find((word) => !word.startsWith("-"));
const program = new Command("island-escrow").description(description).version(version);
for (const [group, entries] of Object.entries(GROUPS)) {
  for (const [name, [summary, load]] of Object.entries(entries)) {
    const command = name === named ? await load() : new Command(name);
    program.addCommand(command.summary(summary).helpGroup(group));
  }
}
configure(program);

// These two run until they are stopped. Any other is waited for, by a person if this is a terminal.
if (process.stderr.isTTY && named !== "serve" && named !== "demo") breakSilences();

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else (await import("./failure.ts")).fail(error);
}
