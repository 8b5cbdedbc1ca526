// The command line as it ships, run in a process of its own. setup.ts has built it from today's source.
import { join } from "node:path";
import { ROOT } from "./files.ts";
import { start } from "./processes.ts";

export { start };

export const BIN = join(ROOT, "bin/island-escrow.js");

/** Node reads the machine's extra certificates at each start, and a command under test has no use for them. */
const withoutCertificates = (options) => ({ ...options, env: { NODE_EXTRA_CA_CERTS: undefined, ...options?.env } });

export const startCli = (args, options) =>
  start(process.execPath, [BIN, ...args.map(String)], withoutCertificates(options));

/** Runs a command to its end. `input` is all of its standard input. */
export function cli(args, { input, ...options } = {}) {
  const { child, done } = startCli(args, options);
  child.stdin.end(input);
  return done;
}

/** Starts a command on a pseudo-terminal, made by `script`. `answer` waits for a question, and types. */
export function inTerminal(args, { bin = BIN, ...options } = {}) {
  const line = `stty cols 200 rows 50; exec ${[process.execPath, bin, ...args].map((word) => `'${word}'`).join(" ")}`;
  const running = start(
    "script",
    process.platform === "darwin" ? ["-q", "/dev/null", "sh", "-c", line] : ["-qec", line, "/dev/null"],
    withoutCertificates(options),
  );
  return Object.assign(running, {
    async answer(question, keys) {
      await running.printed(question);
      running.child.stdin.write(keys);
    },
  });
}
