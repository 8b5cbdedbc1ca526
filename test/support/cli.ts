// The command line, run in another process.
import { HAS_SNAPSHOT, NODE_ARGS } from "./bundle.ts";
import { start } from "./processes.ts";
import { startInResident } from "./residents.ts";

export { start };

/** Node reads the machine's extra certificates at each start, and a command under test has no use for them. */
const withoutCertificates = (options) => ({ ...options, env: { NODE_EXTRA_CA_CERTS: undefined, ...options?.env } });

/** Starts a command in a new process, which ends with it. */
export const startCli = (args, options) =>
  start(process.execPath, [...NODE_ARGS, ...args.map(String)], withoutCertificates(options));

/** Each command reads these variables anew. Node or a library may read any other only once. */
const READ_ANEW = /^(ISLAND_|PG|PATH$)/;

/**
 * Starts a command with no terminal, in a resident (see residents.ts) where that can make no difference to it.
 * `ownProcess` is for a test of the process itself.
 */
export function launch(args, { input, ownProcess = false, ...options } = {}) {
  const isPlain = input === undefined && Object.keys(options.env ?? {}).every((name) => READ_ANEW.test(name));
  if (HAS_SNAPSHOT && isPlain && !ownProcess) return startInResident(args.map(String), withoutCertificates(options));
  const running = startCli(args, options);
  running.child.stdin.end(input);
  return running;
}

/** Runs a command to its end. */
export const cli = (args, options) => launch(args, options).done;

/** Starts a command on a pseudo-terminal, made by `script`. `answer` waits for a question, and types. */
export function inTerminal(args, options) {
  const line = `stty cols 200; exec ${[process.execPath, ...NODE_ARGS, ...args].map((word) => `'${word}'`).join(" ")}`;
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
