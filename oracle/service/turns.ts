// One thread serves every client, so work that a client can multiply gives way to the rest. The state here is the
// process's, as the event loop is.
import { nextTick } from "node:process";

/** How much of one turn of the event loop goes to those who wait here. */
const SLICE_MS = 4;
/** What they ask of the database runs after the slice, and so is bounded by their number. */
const MOST_IN_A_SLICE = 16;

const waiting: (() => void)[] = [];
let isServing = false;

/** Resolves once every promise callback that is ready has run, and those that they make ready. */
const settled = (): Promise<void> => Promise.resolve().then(() => new Promise((resolve) => nextTick(resolve)));

async function serveSlice(): Promise<void> {
  const endsAt = performance.now() + SLICE_MS;
  for (let served = 0; served < MOST_IN_A_SLICE && waiting.length > 0 && performance.now() < endsAt; served++) {
    waiting.shift()?.();
    await settled();
  }
  isServing = waiting.length > 0;
  if (isServing) setImmediate(() => void serveSlice());
}

/** Waits in line for the thread. Between two slices, sockets and timers are served, and so is whoever takes no turn. */
export function takeTurn(): Promise<void> {
  if (!isServing) setImmediate(() => void serveSlice());
  isServing = true;
  return new Promise((resolve) => waiting.push(resolve));
}

/** The slow lane's jobs that have not begun, by client. The first client here is the next to be served. */
const lane = new Map<string, (() => Promise<void>)[]>();
let isLaneBusy = false;

async function serveLane(): Promise<void> {
  isLaneBusy = true;
  for (const [client, jobs] of lane) {
    await takeTurn();
    await jobs.shift()?.();
    // To the back of the line, where this loop comes to it again.
    lane.delete(client);
    if (jobs.length > 0) lane.set(client, jobs);
  }
  isLaneBusy = false;
}

/**
 * Runs costly work, one job at a time and each client in rotation, so that only one job's memory is in use. A long job
 * calls `takeTurn` between its steps. It must not wait for the chain, for the write lock or for another job.
 */
export function inSlowLane<Value>(client: string, work: () => Value | Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    const jobs = lane.get(client) ?? [];
    jobs.push(() => Promise.resolve().then(work).then(resolve, reject));
    lane.set(client, jobs);
    if (!isLaneBusy) void serveLane();
  });
}
