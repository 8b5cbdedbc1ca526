// One thread serves every client, so work that a client can multiply gives way to the rest. The state here is the
// process's, as the event loop is.
import { nextTick } from "node:process";
import { sleep } from "../protocol/time.ts";

/** How much of one turn of the event loop goes to those who wait here. */
const SLICE_MS = 4;
/** What they ask of the database runs after the slice, and so is bounded by their number. */
const MOST_IN_A_SLICE = 16;
const LONGEST_REST_MS = 20;
/** The slow lane's jobs under way. Each holds its memory, and a connection to PostgreSQL. */
export const LANE_WIDTH = 3;

const waiting: (() => void)[] = [];
let isServing = false;
let sliceEndsAt = 0;

/** Resolves once every promise callback that is ready has run, and those that they make ready. */
const settled = (): Promise<void> => Promise.resolve().then(() => new Promise((resolve) => nextTick(resolve)));

async function serveSlice(): Promise<void> {
  sliceEndsAt = performance.now() + SLICE_MS;
  for (let served = 0; served < MOST_IN_A_SLICE && waiting.length > 0 && performance.now() < sliceEndsAt; served++) {
    waiting.shift()?.();
    await settled();
  }
  // A request needs several turns of the loop, and a step that could not be split must not come before each of them.
  const overrunMs = performance.now() - sliceEndsAt;
  if (overrunMs > SLICE_MS) await sleep(Math.min(overrunMs, LONGEST_REST_MS));
  isServing = waiting.length > 0;
  if (isServing) setImmediate(() => void serveSlice());
}

/** Waits in line for the thread. Between two slices, sockets and timers are served, and so is whoever takes no turn. */
export function takeTurn(): Promise<void> {
  if (!isServing) setImmediate(() => void serveSlice());
  isServing = true;
  return new Promise((resolve) => waiting.push(resolve));
}

/** For a job of many small steps, which goes on for as long as its slice lasts. */
export async function takeTurnIfDue(): Promise<void> {
  if (performance.now() >= sliceEndsAt) await takeTurn();
}

/** The slow lane's jobs that have not begun, by client. The first client here is the next to be served. */
const lane = new Map<string, (() => Promise<void>)[]>();
let jobsUnderWay = 0;

async function serveLane(): Promise<void> {
  jobsUnderWay++;
  for (let [first] = lane; first; [first] = lane) {
    const [client, jobs] = first;
    const job = jobs.shift();
    lane.delete(client);
    if (jobs.length > 0) lane.set(client, jobs);
    await takeTurn();
    await job?.();
  }
  jobsUnderWay--;
}

/**
 * Runs costly work, a few jobs at a time and each client in rotation. A long job calls `takeTurn` between its steps.
 * It must not wait for the write lock or for another job.
 */
export function inSlowLane<Value>(client: string, work: () => Value | Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    const jobs = lane.get(client) ?? [];
    jobs.push(() => Promise.resolve().then(work).then(resolve, reject));
    lane.set(client, jobs);
    if (jobsUnderWay < LANE_WIDTH) void serveLane();
  });
}
