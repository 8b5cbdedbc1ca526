// The desk's commands on the command line. The running referee carries each out, and writes its answer.
import { type Command, Option } from "commander";
import { askDesk } from "../desk/client.ts";
import { FORMAT_NAMES } from "../game/formats.ts";
import { databaseFile } from "./given.ts";

async function ask(this: Command): Promise<void> {
  const { json, ...flags } = this.opts<{ json?: true }>();
  const typed = Object.fromEntries(this.registeredArguments.map((argument, i) => [argument.name(), this.args[i]]));
  const answer = await askDesk(databaseFile(), this.name(), { ...typed, ...flags });

  const [stream, text] =
    "error" in answer
      ? [json ? process.stdout : process.stderr, json ? JSON.stringify(answer) : answer.error]
      : [process.stdout, json ? answer.json : answer.text];
  // The process exits next, and a pipe takes a long answer in parts.
  await new Promise((resolve) => stream.write(`${text}\n`, resolve));
  if ("error" in answer || answer.hasFailed) process.exitCode = 1;
}

export function addDesk(program: Command): void {
  const add = (usage: string, description: string): Command =>
    program
      .command(usage)
      .description(description)
      .helpGroup("The desk, for a referee that is running:")
      .option("--json", "print the answer as JSON")
      .action(ask);
  const format = (description: string): Option => new Option("--format <format>", description).choices(FORMAT_NAMES);
  const reason = (): Option => new Option("--reason <text>", "what its players are told").makeOptionMandatory();

  add("status", "Show each table, who has not moved, the mail queue and what is wrong.");
  add("doctor", "Check the oracle, the keys, the funds, the site and the mail, and say how to mend each.");
  add("trace <game> <player>", "Show all that a player sent and was sent. Give a name, a wallet or a mail address.");
  add("pause", "Take no new players, and let the games that have players finish.");
  add("resume", "Take new players again.");
  add("hold <game>", "Stop the clock of one game in play.").addOption(reason());
  add("unhold <game>", "Let that game go on.");
  add("call-off <game>", "End a game with no winner, and refund everyone.").addOption(reason());
  add("resend <game>", "Send a rejected result to the approver again.");
  add("buy-in <usdc>", "Change the buy-in of new and empty tables.").addOption(format("by default, every format"));
  add("host-limit <usdc>", "Change how much the host may lose in a day.");
  add("ban <who>", "Keep a wallet or a mail address out of new games.");
  add("unban <who>", "Let it in again.");
  add("invite", "Open a private table, and print its invitation.")
    .addOption(format("its timetable").default("quick"))
    .option("--buy-in <usdc>", "by default, that of the public tables");
}
