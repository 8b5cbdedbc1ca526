// How a long command shows that it is getting on.
import { note, silentMs } from "./terminal.ts";

const EVERY_MS = 2_000;

/** For work that can be counted. It speaks every two seconds, and at the end of a step of which it has spoken. */
export function counting(): (step: string, done: number, total: number) => void {
  let due = Date.now() + EVERY_MS;
  let lastStep: string | undefined;
  return (step, done, total) => {
    const isWorthSaying = done === total ? step === lastStep : Date.now() >= due;
    if (!isWorthSaying) return;
    due = Date.now() + EVERY_MS;
    lastStep = done === total ? undefined : step;
    note(`Read ${done} of ${total} ${step}.`);
  };
}

/** For all other work, such as a wait for a block. Each silence that it breaks is twice as long as the last. */
export function breakSilences(): void {
  const startedAt = Date.now();
  let patienceMs = EVERY_MS;
  let askedAt = 0;
  function look(): void {
    // A question puts the terminal in raw mode, and then it is the command that waits for the person.
    if (process.stdin.isRaw) askedAt = Date.now();
    if (Math.min(silentMs(), Date.now() - askedAt) < patienceMs) return;
    note(`Still working, after ${Math.round((Date.now() - startedAt) / 1000)} s.`);
    patienceMs *= 2;
  }
  setInterval(look, EVERY_MS / 10).unref();
}
