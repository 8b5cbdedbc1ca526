// One thread serves every client, so costly work passes this gate, and everything else goes ahead of it.
import { setImmediate, setTimeout } from "node:timers/promises";
import PQueue from "p-queue";

declare module "fastify" {
  interface FastifyInstance {
    gate: Gate;
  }
}

/** The jobs under way. Each holds its memory, and a connection to PostgreSQL. */
export const GATE_WIDTH = 3;
/** How long a job may keep the thread, if it can stop by then. */
const STEP_MS = 4;
/** A step that cannot stop is followed by a rest as long, up to this. */
const LONGEST_REST_MS = 100;

export class Gate {
  readonly #jobs = new PQueue({ concurrency: GATE_WIDTH });
  /** A client's backlog waits here, so that only a few of its jobs stand before another client's. */
  readonly #backlogs = new Map<string, PQueue>();
  readonly #steps = new PQueue({ concurrency: 1 });
  #stepEndsAt = 0;

  /** Runs a costly job once there is room. It must not wait for the chain, the write lock or another job. */
  admit<Value>(client: string, job: () => Value | Promise<Value>): Promise<Value> {
    const backlog = this.#backlogs.get(client) ?? this.#newBacklog(client);
    return backlog.add(() => this.#jobs.add(() => this.nextStep().then(job)));
  }

  /** Waits for the thread. One step begins at a time, and sockets and timers are served between any two. */
  nextStep(): Promise<void> {
    return new Promise((begin) => void this.#steps.add(() => this.#allowStep(begin)));
  }

  /** For a job of many small parts, which goes on for as long as its step lasts. */
  async nextStepIfDue(): Promise<void> {
    if (performance.now() >= this.#stepEndsAt) await this.nextStep();
  }

  #newBacklog(client: string): PQueue {
    const backlog = new PQueue({ concurrency: GATE_WIDTH });
    this.#backlogs.set(client, backlog);
    backlog.addEventListener("idle", () => this.#backlogs.delete(client), { once: true });
    return backlog;
  }

  async #allowStep(begin: () => void): Promise<void> {
    await setImmediate();
    this.#stepEndsAt = performance.now() + STEP_MS;
    begin();
    await setImmediate();
    // Another request needs the thread several times, and must not wait for a long step each time.
    const overrunMs = performance.now() - this.#stepEndsAt;
    if (overrunMs > STEP_MS) await setTimeout(Math.min(overrunMs, LONGEST_REST_MS));
  }
}
