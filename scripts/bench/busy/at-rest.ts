// An oracle with nothing else to do: how soon one approval reaches the node, and what it asks while it waits.
import { setTimeout as sleep } from "node:timers/promises";
import { HURRIED_MS, until } from "./chain.ts";
import { mined, play, playUpTo, type Sender, type SenderName, startSender } from "./senders.ts";
import { newPlayers, signGames, type Step } from "./steps.ts";

/** In milliseconds from when the request was sent. */
export interface LoneApproval {
  answeredMs: number;
  sentMs: number;
}

/** Two of the slow beats on which an idle oracle looks at the chain. */
const IDLE_MS = 30_000;

/** Calls `onSent` once the transaction has reached the node, and resolves once the sender is at rest again. */
async function approve(sender: Sender, approval: Step, onSent: (sample: LoneApproval) => void): Promise<void> {
  const { calls } = sender.chain;
  const before = calls.length;
  const findSend = (): number | undefined =>
    calls.slice(before).find(({ method }) => method === "eth_sendRawTransaction")?.at;
  await mined(sender, 1, async () => {
    const startedAt = performance.now();
    await sender.take(approval);
    const answeredMs = performance.now() - startedAt;
    await until(() => findSend() !== undefined, "a settlement to be sent");
    onSent({ answeredMs, sentMs: (findSend() as number) - startedAt });
  });
  await sleep(HURRIED_MS);
}

/** The senders take turns, so that each comes to rest while the others are measured. */
export async function measureLoneApprovals(names: SenderName[], count: number): Promise<LoneApproval[][]> {
  const players = newPlayers(count);
  const runs = await Promise.all(
    names.map(async (name) => {
      const sender = await startSender(name, players);
      const steps = await signGames(sender.chain, players, 1);
      await playUpTo(sender, steps, "approvals");
      return { sender, approvals: steps.approvals, samples: [] as LoneApproval[], atRest: sleep(HURRIED_MS) };
    }),
  );
  for (let i = 0; i < count; i++) {
    for (const run of runs) {
      await run.atRest;
      const sample = new Promise<LoneApproval>((onSent) => {
        run.atRest = approve(run.sender, run.approvals[i] as Step, onSent);
      });
      run.samples.push(await sample);
    }
  }
  await Promise.all(runs.map(({ sender, atRest }) => atRest.then(sender.stop)));
  return runs.map(({ samples }) => samples);
}

/** RPC calls for each block, while one game is open and nobody asks about it. */
export async function measureIdleCalls(name: SenderName, blockMs: number): Promise<number> {
  const players = newPlayers(1);
  const sender = await startSender(name, players);
  const { chain } = sender;
  await play(sender, (await signGames(chain, players, 1)).opens);
  chain.setBeat(blockMs);
  await sleep(blockMs);
  const before = chain.calls.length;
  await sleep(IDLE_MS);
  const calls = chain.calls.length - before;
  await sender.stop();
  return calls / (IDLE_MS / blockMs);
}
