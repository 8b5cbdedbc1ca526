// A resident is a process that runs one command after another. Most of a new process's CPU time goes into loading and
// compiling, and a resident has done both already. Each command still has its own folder, environment, output and
// exit code, gets real signals, and ends only once it has left nothing open. resident-main.ts is the other side.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { NODE_ARGS } from "./bundle.ts";
import { tempFolder } from "./files.ts";
import { endOf, environmentWith, track } from "./processes.ts";

/** Servers run other code than the short commands do, so each kind keeps to its own residents. */
const idle = { servers: [], others: [] };

/** It ends by itself when it is idle and this process goes. */
function newResident() {
  const env = environmentWith({ NODE_EXTRA_CA_CERTS: undefined });
  const child = spawn(process.execPath, NODE_ARGS, { env, stdio: ["ignore", "pipe", "pipe", "ipc"] });
  return { child, died: endOf(child) };
}

/** Collects one stream of a command's output. Resolves with the exit code, which follows `endMark`. */
function collect(running, name, endMark) {
  const stream = running.child[name].setEncoding("utf8");
  const ending = new RegExp(`${endMark} (\\d+)\n`);
  return new Promise((resolve) => {
    stream.on("data", function add(text) {
      running[name] += text;
      const found = ending.exec(running[name]);
      if (!found) return;
      running[name] = running[name].slice(0, found.index);
      stream.off("data", add);
      resolve(Number(found[1]));
    });
  });
}

/** Any other signal may still be on its way, and would hit the next command. */
const tookItsSignals = ({ signals, code }) => signals.length === 0 || (String(signals) === "SIGTERM" && code === 0);

export function startInResident(args, { env, cwd = tempFolder() }) {
  const pool = args[0] === "serve" ? idle.servers : idle.others;
  const resident = pool.pop() ?? newResident();
  const { child, died } = resident;

  const finished = Promise.withResolvers();
  const running = track(child, Promise.race([finished.promise, died]));
  const endMark = randomUUID();
  const outputs = ["stdout", "stderr"].map((name) => collect(running, name, endMark));
  void Promise.all(outputs).then(([code]) => finished.resolve(code));
  child.send({ args, env: environmentWith(env), cwd, endMark });

  void running.done.then(() => {
    if (child.connected && tookItsSignals(running)) pool.push(resident);
    else child.kill("SIGKILL");
  });
  return running;
}
