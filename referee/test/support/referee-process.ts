// A referee in a process of its own, to be killed. Its clock skips each idle wait, and is kept in a file.
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "island-escrow";
import { BUY_IN, localOptions } from "../../practice/cast.ts";
import { skippingClock } from "../../practice/clock.ts";
import { isIdle, nextStepAt } from "../../practice/pace.ts";
import { startReferee } from "../../src/referee.ts";

const { stack, post, database, clockFile, smtpPort, downMs } = JSON.parse(process.env.REFEREE_UNDER_TEST);
const clock = skippingClock(Number(readFileSync(clockFile, "utf8")));
function skipTo(moment) {
  writeFileSync(`${clockFile}.new`, String(moment));
  renameSync(`${clockFile}.new`, clockFile);
  clock.skipTo(moment);
}
skipTo(clock.now() + downMs);

const options = localOptions({ ...stack, chain: await connect({ rpcUrls: [stack.rpcUrl] }) }, post, database);
const referee = await startReferee({ ...options, smtp: { ...options.smtp, port: smtpPort }, clock });
if (!referee.store.newest()) await referee.open({ buyIn: BUY_IN, signedBallots: "required", joinProof: "required" });

for (;;) {
  await sleep(20);
  const moment = nextStepAt(referee.store);
  if (moment < Infinity && isIdle(referee.store)) skipTo(moment);
}
