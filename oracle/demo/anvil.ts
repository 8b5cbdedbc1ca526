import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";

export interface LocalNode {
  url: string;
  stop: () => Promise<void>;
}

function findAnvil(): string {
  const { platform, arch } = process;
  const name = `@foundry-rs/anvil-${platform}-${arch === "x64" ? "amd64" : arch}`;
  try {
    return createRequire(import.meta.url).resolve(`${name}/bin/anvil${platform === "win32" ? ".exe" : ""}`);
  } catch {
    throw new Error(
      `The local node is missing. Install island-escrow with its optional dependencies, which include ${name}.`,
    );
  }
}

/** Deriving the keys of its ten ready accounts is a good part of anvil's start, and nothing here needs more than one. */
const OWN_ARGS = ["--host", "127.0.0.1", "--port", "0", "--accounts", "1"];

/** Starts Foundry's anvil on a free port of this machine. */
export async function startAnvil(args: string[] = []): Promise<LocalNode> {
  const anvil = spawn(findAnvil(), [...OWN_ARGS, ...args], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const kill = (): boolean => anvil.kill("SIGKILL");
  process.on("exit", kill);
  const exited = once(anvil, "exit").finally(() => process.off("exit", kill));

  const address = await new Promise<string>((resolve, reject) => {
    let output = "";
    anvil.stdout.on("data", function read(chunk: Buffer) {
      output += chunk.toString();
      const listening = /Listening on (\S+)\s/.exec(output)?.[1];
      if (!listening) return;
      anvil.stdout.off("data", read).resume();
      resolve(listening);
    });
    exited.then(([code]) => reject(new Error(`anvil exited with ${code} before it was listening.`)), reject);
  });
  return {
    url: `http://${address}`,
    async stop() {
      kill();
      await exited;
    },
  };
}
