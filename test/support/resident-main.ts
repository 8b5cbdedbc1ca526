// What runs inside a resident. See residents.ts.
import { once } from "node:events";
import { run } from "../../oracle/cli/program.ts";

/** Node's own exit code for a program that is left waiting for nothing. */
const UNSETTLED = 13;

process.on("message", async ({ args, env, cwd, endMark }) => {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.chdir(cwd);
  process.exitCode = 0;

  // Without the channel, only what the command has left open keeps the process from its exit.
  process.channel.unref();
  let hasReturned = false;
  const wouldExit = once(process, "beforeExit");
  void run(args).then(() => (hasReturned = true));
  await wouldExit;
  if (!hasReturned) process.exit(UNSETTLED);
  process.channel.ref();

  for (const signal of ["SIGINT", "SIGTERM"]) process.removeAllListeners(signal);
  for (const stream of [process.stdout, process.stderr]) stream.write(`${endMark} ${process.exitCode}\n`);
});
