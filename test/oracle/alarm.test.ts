import { setImmediate } from "node:timers/promises";
import { expect } from "chai";
import { Alarm } from "../../oracle/protocol/alarm.ts";
import { newClock } from "../support/clock.ts";

const HOUR_MS = 3_600_000;
const hasEnded = (sleeping) => Promise.race([sleeping.then(() => true), setImmediate(false)]);

describe("an alarm", () => {
  it("ends the sleep under way", async () => {
    const alarm = new Alarm();
    const sleeping = alarm.sleep(HOUR_MS);
    expect(await hasEnded(sleeping)).to.equal(false);
    alarm.ring();
    expect(await hasEnded(sleeping)).to.equal(true);
  });

  it("that rang earlier ends the next sleep, and lets the one after it run its time", async () => {
    const clock = newClock();
    const alarm = new Alarm(clock);
    alarm.ring();
    alarm.ring();
    expect(await hasEnded(alarm.sleep(HOUR_MS))).to.equal(true);
    const sleeping = alarm.sleep(HOUR_MS);
    expect(await hasEnded(sleeping)).to.equal(false);
    clock.jump(HOUR_MS);
    await sleeping;
  });

  it("ends every sleep once it is stopped", async () => {
    const stop = new AbortController();
    const alarm = new Alarm(newClock(), stop.signal);
    const sleeping = alarm.sleep(HOUR_MS);
    stop.abort();
    expect([await hasEnded(sleeping), await hasEnded(alarm.sleep(HOUR_MS))]).to.deep.equal([true, true]);
  });
});
