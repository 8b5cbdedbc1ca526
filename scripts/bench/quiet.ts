// How many log calls a quiet history costs under a provider's cap of 10 blocks.
import { startOracle } from "./contenders.ts";
import { writeHistory } from "./history.ts";
import { startProvider } from "./provider.ts";
import { atMost, figure, printTable } from "./report.ts";

const CAP = 10;
const HANDFUL = 5;

export async function benchQuietHistory(): Promise<void> {
  const history = await writeHistory({ deposits: 400, gamesPerBlock: 1, quietBlocks: 100 });
  let logCalls = 0;

  const provider = await startProvider(history.url, ({ method, params: [range] }) => {
    if (method !== "eth_getLogs") return undefined;
    logCalls++;
    const tooWide = Number(range?.toBlock) - Number(range?.fromBlock) >= CAP;
    return tooWide ? { code: -32614, message: `eth_getLogs is limited to a ${CAP} range` } : undefined;
  });

  await (await startOracle({ ...history, url: provider.url })).stop();
  provider.stop();
  await history.stop();

  const most = history.activeBlocks + HANDFUL;
  const blocks = `${history.blocks.toLocaleString("en")} blocks, ${history.activeBlocks} with calls`;
  printTable(
    [`Under a cap of ${CAP} blocks`, "Log calls", "A plain scan", "Target"],
    [[blocks, atMost(most, logCalls), figure(Math.ceil(history.blocks / CAP)), figure(most)]],
  );
}
