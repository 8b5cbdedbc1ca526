// Programs that a test starts. None outlives its test file.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { ROOT, tempFolder } from "./files.ts";
import { afterEveryFile } from "./lifetime.ts";
import { until } from "./wait.ts";

const underWay = new Set();
const killAll = () => underWay.forEach((running) => void running.signal("SIGKILL"));
afterEveryFile(killAll);
process.on("exit", killAll);

/** This process's environment without its own ISLAND_ settings, and with `env`. */
function environmentWith(env) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(ISLAND_|npm_(?!config))/.test(name));
  return { ...Object.fromEntries(inherited), NODE_COMPILE_CACHE: join(ROOT, "cache/node"), ...env };
}

/** Starts a program, in an empty folder unless `cwd` is given. */
export function start(program, args, { env = {}, cwd = tempFolder() } = {}) {
  const child = spawn(program, args, { cwd, env: environmentWith(env) });
  const running = {
    child,
    stdout: "",
    stderr: "",
    code: undefined,
    /** Resolves with this same object once the program has ended. `code` is its exit code, or the signal. */
    done: once(child, "close").then(([code, signal]) => {
      underWay.delete(running);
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
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => (running[name] += text));
  underWay.add(running);
  return running;
}
