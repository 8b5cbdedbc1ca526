// What an oracle asks of the node while it has nothing to do.
import { setTimeout as sleep } from "node:timers/promises";
import { sized } from "../size.ts";
import { play, type SenderName, startSender } from "./senders.ts";
import { newPlayers, signGames } from "./steps.ts";

/** Two of the slow beats on which an idle oracle looks at the chain. */
const IDLE_MS = sized(30_000, 4_000);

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
