// The programs that are measured, each started as a fresh process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Address } from "viem";

export const PEERS = join(import.meta.dirname, "peers");
export const BINARY = join(import.meta.dirname, "../../bin/island-escrow.js");

const scratch = mkdtempSync(join(tmpdir(), "island-escrow-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
export const newFolder = (): string => mkdtempSync(join(scratch, "run"));

export interface Target {
  url: string;
  escrow: Address;
}

export interface Running {
  url: string;
  /** From its first RPC call until it was ready. */
  seconds: number;
  /** The most memory that it has held so far. Linux alone reports it. */
  peakMegabytes: () => number;
  stop: () => Promise<void>;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  server.close();
  return port;
}

interface Launch {
  args: string[];
  env?: Record<string, string>;
  cwd?: string;
  /** A path that answers 200, or a line that it prints, once it is ready. */
  ready: string | RegExp;
}

/** Starts a program behind a plain TCP relay to the node, which notes the moment of its first call. */
async function launch(nodeUrl: string, describe: (rpcUrl: string, port: number) => Launch): Promise<Running> {
  let firstCall = NaN;
  const relay = createServer({ noDelay: true }, (socket) => {
    firstCall ||= performance.now();
    const upstream = connect({ port: Number(new URL(nodeUrl).port), host: "127.0.0.1", noDelay: true });
    socket
      .on("error", () => upstream.destroy())
      .pipe(upstream.on("error", () => socket.destroy()))
      .pipe(socket);
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");

  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const {
    args,
    env,
    cwd = newFolder(),
    ready,
  } = describe(`http://127.0.0.1:${(relay.address() as AddressInfo).port}`, port);
  const child = spawn(process.execPath, args, {
    cwd,
    env: { PATH: process.env.PATH, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const kill = (): boolean => child.kill("SIGKILL");
  process.on("exit", kill);
  let [output, ended] = ["", false];
  child.stdout.on("data", (chunk: Buffer) => (output = (output + chunk.toString()).slice(-2_000)));
  const closed = once(child, "close").then(() => (ended = true));

  const isReady = async (): Promise<boolean> =>
    typeof ready === "string"
      ? fetch(url + ready).then(
          ({ ok }) => ok,
          () => false,
        )
      : ready.test(output);
  while (!(await isReady())) {
    if (ended) throw new Error(`${args.join(" ")} ended before it was ready:\n${output}`);
    await sleep(20);
  }
  return {
    url,
    seconds: (performance.now() - firstCall) / 1000,
    peakMegabytes: () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1]) / 1024,
    async stop() {
      process.off("exit", kill);
      kill();
      await closed;
      relay.close();
    },
  };
}

export function startOracle({ url, escrow }: Target, env: Record<string, string> = {}): Promise<Running> {
  return launch(url, (rpcUrl, port) => ({
    args: [BINARY, "serve"],
    env: { ISLAND_RPC_URL: rpcUrl, ISLAND_ESCROW: escrow, ISLAND_PORT: String(port), ISLAND_RATE_LIMIT: "0", ...env },
    ready: "/readyz",
  }));
}

export function startPonder({ url, escrow }: Target): Promise<Running> {
  return launch(url, (rpcUrl, port) => ({
    args: [
      join(PEERS, "node_modules/.bin/ponder"),
      "start",
      "--schema",
      "bench",
      "--hostname",
      "127.0.0.1",
      "--port",
      String(port),
      "--log-level",
      "warn",
    ],
    env: {
      BENCH_RPC_URL: rpcUrl,
      BENCH_ESCROW: escrow,
      BENCH_DATABASE: newFolder(),
      PONDER_TELEMETRY_DISABLED: "true",
    },
    cwd: PEERS,
    ready: "/ready",
  }));
}

export function runBareFetch({ url, escrow }: Target, logs: number): Promise<Running> {
  return launch(url, (rpcUrl) => ({
    args: [join(import.meta.dirname, "bare-fetch.ts"), rpcUrl, escrow],
    ready: new RegExp(`decoded ${logs}\n`),
  }));
}

const startBare = (file: string): Promise<Running> =>
  launch("http://127.0.0.1", (_, port) => ({ args: [join(import.meta.dirname, file), String(port)], ready: "/" }));

export const startBareServer = (): Promise<Running> => startBare("bare-server.ts");
export const startBareStream = (): Promise<Running> => startBare("bare-stream.ts");

export async function using<Value>(
  starting: Promise<Running>,
  measure: (running: Running) => Value | Promise<Value>,
): Promise<Value> {
  const running = await starting;
  try {
    return await measure(running);
  } finally {
    await running.stop();
  }
}
