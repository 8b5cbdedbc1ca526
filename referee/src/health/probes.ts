// The referee's tests of its own parts. A player's server chooses its own errors, so only these show a fault to be ours.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { type Chain, escrowAbi } from "island-escrow";
import type { DNSResolver } from "mailauth";
import { type Address, withTimeout } from "viem";
import type { Health } from "./health.ts";

/** Resolves where the part works, and rejects where it does not. */
export type Probe = () => Promise<unknown>;
export type Probed = "disk" | "site" | "route" | "listener" | "resolver" | "chain";

/** A mail needs several answers, and has 15 s for them. */
const DNS_MS = 5_000;
const GREETING_MS = 30_000;

/**
 * It asks for new names, and to hear that there is no such name is an answer. A resolver may know the referee's own domain
 * by heart. It can deny a name under .com only by asking, since that zone's signatures leave gaps.
 */
export function resolverProbe(resolver: DNSResolver, domain: string): Probe {
  const lookUp = (zone: string): Promise<unknown> =>
    resolver(`${randomUUID()}.${zone}`, "TXT").catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOTFOUND" && error.code !== "ENODATA") throw error;
    });
  return () => withTimeout(() => Promise.all([domain, "com"].map(lookUp)), { timeout: DNS_MS });
}

export async function probeListener(host: string, port: number): Promise<void> {
  const socket = connect({ host, port }).setEncoding("latin1");
  try {
    const [greeting] = (await once(socket, "data", { signal: AbortSignal.timeout(GREETING_MS) })) as [string];
    if (!greeting.startsWith("220")) throw new Error("The mail server turns senders away.");
  } finally {
    socket.destroy();
  }
}

export const chainProbe = ({ client }: Chain, escrow: Address): Probe => {
  const askEscrow = () => client.readContract({ address: escrow, abi: escrowAbi, functionName: "token" });
  return () => Promise.all([client.getCode({ address: escrow }), askEscrow()]);
};

/** Gives whether a run of the probe that began after the call has passed. Those who ask together share one. */
export function shared(probe: Probe): () => Promise<boolean> {
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<boolean> | undefined;
  function start(): Promise<boolean> {
    next = undefined;
    const passing = Promise.resolve().then(probe);
    return passing.then(() => true).catch(() => false);
  }
  return () => {
    next ??= running.then(start);
    running = next;
    return next;
  };
}

/** Probes a part, tells `health` the outcome, and gives whether the part works. */
export type Check = (part: Probed) => Promise<boolean>;

/** A referee without mail has no probes of it. */
export type Probes = Partial<Record<Probed, Probe>>;

/** The probes are asked for late, since the mail server both has a probe and asks for checks. */
export function checkerOf(health: Health, probes: () => Probes, signal: AbortSignal): Check {
  const runs: Partial<Record<Probed, () => Promise<boolean>>> = {};
  return async (part) => {
    const probe = probes()[part];
    if (!probe) return false;
    const works = await (runs[part] ??= shared(probe))();
    // A referee that is stopping has closed its own parts.
    if (signal.aborted) return false;
    if (works) health.mend(part);
    else health.fail(part);
    return works;
  };
}
