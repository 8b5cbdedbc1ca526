// Loaded before `island-referee serve`, this gives a test the process's time. The file that CLOCK_FILE names says how
// much time has been skipped, which passes as real time does, and by how much the machine's clock is set wrong.
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { SYSTEM_CLOCK } from "island-escrow/table";

const read = () => JSON.parse(readFileSync(process.env.CLOCK_FILE, "utf8"));
let time = read();
const ticks = new EventEmitter().setMaxListeners(0);
setInterval(() => ticks.emit("tick", (time = read())), 10);

const realNow = Date.now;
Date.now = () => realNow() + time.wrongByMs;
SYSTEM_CLOCK.now = () => Date.now() + time.skippedMs;

const passed = () => performance.now() + time.skippedMs;
SYSTEM_CLOCK.sleep = async (ms, signal) => {
  const dueAt = passed() + ms;
  do await once(ticks, "tick", { signal });
  while (passed() < dueAt);
};
