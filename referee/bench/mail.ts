// `npm run bench:referee [tables]`: one referee plays many tables at once by real mail, and each game is paid.
import { once } from "node:events";
import { loadavg } from "node:os";
import { describeFault } from "island-escrow/table";
import pMap from "p-map";
import { approverOf, BUY_IN, castAgent, NAMES, playersServer } from "../practice/cast.ts";
import type { Opened, Played } from "./mail-referee.ts";
import { setStage, tables } from "./stage.ts";

const { stack, post, referee } = await setStage("mail-referee.ts");
const [{ smtpPort, gameIds }] = (await once(referee, "message")) as [Opened];
const playing = once(referee, "message");

let faults = 0;
function onError(error: unknown): void {
  faults += 1;
  console.error(describeFault(error));
}
post.routeTo(smtpPort);
const setting = { stack, post, server: playersServer(post, smtpPort), onError };
const seats = gameIds.flatMap((gameId) => NAMES.map((name) => ({ gameId, name })));
console.log(`${tables} tables are open. Seating ${seats.length} agents ...`);
await pMap(
  seats,
  async ({ gameId, name }) => (await castAgent(setting, `${name}+${gameId}`)).join(BigInt(gameId), BUY_IN),
  { concurrency: 12 },
);

console.log("Playing ...");
const [{ turnsMs, cpuMs, peakBytes }] = (await playing) as [Played];
const load = loadavg()[1]?.toFixed(1);

console.log("Approving each result by script ...");
const approver = approverOf(stack);
async function settle(gameId: bigint): Promise<number> {
  await approver.waitFor(gameId, "awaiting_approval", { timeoutMs: 600_000 });
  // It throws where the review has any other warning.
  await approver.approve(await approver.review(gameId), ["not_replayed"]);
  return (await approver.waitFor(gameId, "settled")).proposal?.ballots?.signed ?? 0;
}
const signed = await pMap(gameIds.map(BigInt), settle, { concurrency: 8 });

const seconds = (ms = NaN): string => `${(ms / 1000).toFixed(1)} s`;
const sorted = turnsMs.toSorted((a, b) => a - b);
console.table({
  "games paid": signed.length,
  "signed ballots counted": signed.reduce((total, count) => total + count),
  "agents' faults": faults,
  "turns in step": turnsMs.length,
  "a turn at every table, median": seconds(sorted[Math.floor(sorted.length / 2)]),
  "a turn at every table, slowest": seconds(sorted.at(-1)),
  "the referee's CPU time in play": seconds(cpuMs),
  "the referee's peak memory": `${Math.round(peakBytes / 2 ** 20)} MiB`,
  "the machine's load, over 5 minutes": load,
});
process.exit(faults === 0 ? 0 : 1);
