import { Command, CommanderError } from "commander";
import { UsageError } from "../app/files.ts";
import { explain } from "../chain/errors.ts";
import { description, version } from "../http/manifest.ts";
import { Problem } from "../protocol/problems.ts";
import { approve } from "./approve.ts";
import { audit } from "./audit.ts";
import { backup } from "./backup.ts";
import { claim } from "./claim.ts";
import { demo } from "./demo.ts";
import { deploy } from "./deploy.ts";
import { deposit } from "./deposit.ts";
import { doctor } from "./doctor.ts";
import { game } from "./game.ts";
import { page } from "./page.ts";
import { receipt } from "./receipt.ts";
import { refund } from "./refund.ts";
import { reject } from "./reject.ts";
import { reportBooks } from "./report.ts";
import { rotate } from "./rotate.ts";
import { serve } from "./serve.ts";
import { note } from "./terminal.ts";
import { verify } from "./verify.ts";
import { voidGame } from "./void.ts";

const COMMANDS: Record<string, Command[]> = {
  "For a newcomer:": [demo],
  "For the operator:": [deploy, verify, doctor, serve, rotate, reportBooks, backup],
  "For the referee:": [game],
  "For the approver:": [approve, reject, voidGame, page],
  "For a player:": [deposit, refund, claim],
  "For an auditor:": [audit, receipt],
};

const program = new Command("island-escrow").description(description).version(version);
for (const [group, commands] of Object.entries(COMMANDS))
  for (const command of commands) program.addCommand(command.helpGroup(group));

/** Commander quotes an argument that it does not know, and that may be a key or an RPC URL in the wrong place. */
function configure(command: Command): void {
  command
    .helpCommand(false)
    .exitOverride()
    .configureOutput({
      outputError: (text) =>
        note(
          ...text
            .trimEnd()
            .replace(/[0-9a-f]{64}|\w+:\/\/[^\s']+/gi, "[hidden]")
            .split("\n"),
        ),
    });
  command.commands.forEach(configure);
}
configure(program);

// A reader that has seen enough, as `head` has, must not stop a command between two transactions.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    note(
      ...(error instanceof Problem
        ? [`error: ${error.message} (${error.code})`, error.document.hint]
        : [`error: ${explain(error)}`]),
    );
    process.exitCode = error instanceof UsageError ? 2 : 1;
  }
}
