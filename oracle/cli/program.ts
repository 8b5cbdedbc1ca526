// The list of commands, and how one is run.
import { Command, CommanderError } from "commander";
import { UsageError } from "../app/files.ts";
import { description, version } from "../http/manifest.ts";
import { Problem } from "../protocol/problems.ts";
import { withoutSecrets } from "../protocol/text.ts";
import { explain } from "../rpc/errors.ts";
import { Advised } from "./command.ts";
import { note } from "./terminal.ts";

const GROUPS: Record<string, Record<string, () => Promise<Command>>> = {
  "For a newcomer:": {
    demo: async () => (await import("./demo.ts")).demo,
    fund: async () => (await import("./fund.ts")).fund,
  },
  "For the operator:": {
    deploy: async () => (await import("./deploy.ts")).deploy,
    verify: async () => (await import("./verify.ts")).verify,
    doctor: async () => (await import("./doctor.ts")).doctor,
    address: async () => (await import("./address.ts")).address,
    serve: async () => (await import("./serve.ts")).serve,
    rotate: async () => (await import("./rotate.ts")).rotate,
    report: async () => (await import("./report.ts")).reportBooks,
    backup: async () => (await import("./backup.ts")).backup,
    move: async () => (await import("./move.ts")).move,
  },
  "For the referee:": {
    game: async () => (await import("./game.ts")).game,
  },
  "For the approver:": {
    approve: async () => (await import("./approve.ts")).approve,
    "approve-all": async () => (await import("./approve-all.ts")).approveAll,
    reject: async () => (await import("./reject.ts")).reject,
    void: async () => (await import("./void.ts")).voidGame,
    page: async () => (await import("./page.ts")).page,
  },
  "For a player:": {
    deposit: async () => (await import("./deposit.ts")).deposit,
    refund: async () => (await import("./refund.ts")).refund,
    claim: async () => (await import("./claim.ts")).claim,
    wallet: async () => (await import("./wallet.ts")).wallet,
    ballot: async () => (await import("./ballot.ts")).ballot,
  },
  "For an auditor:": {
    audit: async () => (await import("./audit.ts")).audit,
    receipt: async () => (await import("./receipt.ts")).receipt,
  },
};

const ALL = Object.entries(GROUPS).flatMap(([group, commands]) =>
  Object.entries(commands).map(([name, load]) => ({ group, name, load })),
);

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

/** Runs the command that `args` name. Where it fails, this says why and sets the process's exit code. */
export async function run(args: string[]): Promise<void> {
  // Only the command that was named is loaded, since the server's libraries would double every other's time to start.
  const named = ALL.filter(({ name }) => name === args[0]);
  const program = new Command("island-escrow").description(description).version(version);
  for (const { group, load } of named.length > 0 ? named : ALL) program.addCommand((await load()).helpGroup(group));
  configure(program);

  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
    else if (error instanceof Advised) fail(error.cause, error.advice);
    else fail(error, error instanceof Problem ? [error.document.hint] : []);
  }
}

function fail(error: unknown, advice: string[]): void {
  note(error instanceof Problem ? `error: ${error.message} (${error.code})` : `error: ${explain(error)}`, ...advice);
  process.exitCode = error instanceof UsageError ? 2 : 1;
}
