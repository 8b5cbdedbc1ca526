// The event stream with a thousand subscribers: how long from a block reaching the oracle until the last has its news.
import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { calldata } from "../../oracle/escrow/contract.ts";
import { type BusyChain, operator, referee, startChain } from "./busy/chain.ts";
import { type Running, startBareStream, startOracle } from "./contenders.ts";
import { postJson } from "./provider.ts";
import { atMost, figure, median, percentile, printTable } from "./report.ts";
import { sized } from "./size.ts";

const SUBSCRIBERS = 1_000;
const BLOCKS = sized(25, 2);
const WARM_UP = 2;

interface Crowd {
  /** Resolves once every subscriber has a frame with these words, with the time and what the last of them got. */
  hears: (words: string) => Promise<{ at: number; frames: string }>;
  leave: () => void;
}

async function subscribeAll({ url }: Running): Promise<Crowd> {
  let onText: (subscriber: number, text: string) => void = () => {};
  const responses: IncomingMessage[] = [];
  while (responses.length < SUBSCRIBERS) {
    const [response] = (await once(get(`${url}/v1/events`, { agent: false }), "response")) as [IncomingMessage];
    const subscriber = responses.push(response);
    response.setEncoding("utf8").on("data", (text: string) => onText(subscriber, text));
  }
  return {
    hears: (words) =>
      new Promise((resolve) => {
        const served = new Set<number>();
        onText = (subscriber, frames) => {
          if (!frames.includes(words)) return;
          if (served.add(subscriber).size === SUBSCRIBERS) resolve({ at: performance.now(), frames });
        };
      }),
    leave: () => responses.forEach((response) => response.destroy()),
  };
}

/** When the oracle asked for the head that showed it the new block. Its logs are the next thing that it reads. */
function blockSeenAt({ calls }: BusyChain, sentAt: number): number {
  const since = calls.filter(({ at }) => at > sentAt);
  const untilLogs = since.slice(
    0,
    since.findIndex(({ method }) => method === "eth_getLogs"),
  );
  return untilLogs.findLast(({ params: [tag] }) => tag === "latest")?.at ?? NaN;
}

export async function benchStream(): Promise<void> {
  const chain = await startChain([], 0);
  const [oracle, bare] = [await startOracle(chain), await startBareStream()];
  const [ours, theirs] = [await subscribeAll(oracle), await subscribeAll(bare)];

  const times: { ours: number; bare: number }[] = [];
  for (let gameId = 1n; times.length < WARM_UP + BLOCKS; gameId++) {
    const words = `"gameId":"${gameId}"`;
    const [hearing, sentAt] = [ours.hears(words), performance.now()];
    const data = calldata({ kind: "open", functionName: "open", args: [gameId, 1n, referee.address] });
    await chain.rpc("eth_sendTransaction", { from: operator.address, to: chain.escrow, data });
    const { at, frames } = await hearing;

    const [hearingBare, postedAt] = [theirs.hears(words), performance.now()];
    await postJson(`${bare.url}/v1/events`, frames);
    times.push({ ours: at - blockSeenAt(chain, sentAt), bare: (await hearingBare).at - postedAt });
  }
  const peak = oracle.peakMegabytes();
  for (const crowd of [ours, theirs]) crowd.leave();
  await Promise.all([oracle.stop(), bare.stop(), chain.stop()]);

  const timesOf = (name: "ours" | "bare"): number[] => times.slice(WARM_UP).map((time) => time[name]);
  const usual = median(timesOf("ours"));
  const slow = atMost(100, percentile(timesOf("ours"), 0.95), "ms");
  printTable(
    ["Subscribers", "Median", "Against a bare server", "95th percentile", "Peak memory"],
    [
      [
        figure(SUBSCRIBERS),
        figure(usual, "ms"),
        figure(usual / median(timesOf("bare")), "×"),
        slow,
        figure(peak, "MB"),
      ],
    ],
  );
}
