// The command line, run as a process of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { NODE_ARGS } from "./bundle.ts";
import { ROOT, tempFolder } from "./files.ts";
import { afterEveryFile } from "./lifetime.ts";
import { until } from "./wait.ts";

const children = new Set();
const killAll = () => children.forEach((child) => child.kill("SIGKILL"));
afterEveryFile(killAll);
process.on("exit", killAll);

/** Starts a program with none of this process's own ISLAND_ settings, in an empty folder unless `cwd` is given. */
export function start(program, args, { env = {}, cwd = tempFolder() } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(ISLAND_|npm_(?!config))/.test(name));
  const child = spawn(program, args, {
    cwd,
    env: { ...Object.fromEntries(inherited), NODE_COMPILE_CACHE: join(ROOT, "cache/node"), ...env },
  });
  children.add(child);

  const running = {
    child,
    stdout: "",
    stderr: "",
    code: undefined,
    /** Resolves with this same object once the process has ended. */
    done: once(child, "close").then(([code, signal]) => {
      children.delete(child);
      return Object.assign(running, { code: code ?? signal });
    }),
    /** Waits for `pattern` in its output, and returns the match. */
    printed: (pattern) =>
      until(
        () => {
          const match = pattern.exec(stripVTControlCharacters(running.stdout + running.stderr));
          if (!match && running.code !== undefined)
            throw new Error(
              `It ended with ${running.code} before it printed ${pattern}:\n${running.stdout}${running.stderr}`,
            );
          return match;
        },
        () => `${pattern} in:\n${running.stdout}${running.stderr}`,
      ),
    signal(signal) {
      child.kill(signal);
      return running.done;
    },
  };
  child.stdout.setEncoding("utf8").on("data", (text) => (running.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (running.stderr += text));
  return running;
}

/** Node reads the machine's extra certificates at each start, and a command under test has no use for them. */
const withoutCertificates = (options) => ({ ...options, env: { NODE_EXTRA_CA_CERTS: undefined, ...options?.env } });

export const startCli = (args, options) =>
  start(process.execPath, [...NODE_ARGS, ...args.map(String)], withoutCertificates(options));

/** Runs a command to its end, with no terminal. */
export function cli(args, { input = "", ...options } = {}) {
  const running = startCli(args, options);
  running.child.stdin.end(input);
  return running.done;
}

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
