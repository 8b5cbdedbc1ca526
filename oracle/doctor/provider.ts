// The checks of one RPC URL. Each URL is checked alone, since a spare that is broken stays unnoticed until it is needed.
import { type Address, toHex } from "viem";
import { type Check, check, count, failed, skipped } from "../audit/check.ts";
import { readActivity } from "../escrow/contract.ts";
import { pinningFault } from "../escrow/pinning.ts";
import { ORIGIN, readPage } from "../escrow/walk.ts";
import { type Block, readBlock } from "../rpc/blocks.ts";
import type { Chain } from "../rpc/connection.ts";
import { mayBeTooLarge } from "../rpc/errors.ts";
import { LogWindow, statedRange } from "../rpc/log-window.ts";
import { readProviderTime } from "../rpc/provider.ts";
import { OLDEST_HEAD_MS } from "../service/freshness.ts";
import { clockSkew, LARGEST_SKEW_MS } from "./clock-skew.ts";

const SPANS = [10_000, 2_000, 500, 100, 10, 5, 1];

export const ANOTHER_PROVIDER = "Put another provider in ISLAND_RPC_URL.";

const seconds = (ms: number): string => `${Math.round(Math.abs(ms) / 1000)} s`;

/** An old head means a provider that lags or a clock that is fast. The time on the provider's reply tells which. */
export async function checkTime(chain: Chain, url: string): Promise<Check[]> {
  const askedAt = Date.now();
  const [head, providerTime] = await Promise.all([readBlock(chain, "latest"), readProviderTime(url)]);
  const answeredAt = Date.now();
  const isLocal = chain.network.name === "local";
  // A local chain's time can be set to anything.
  const headTime = isLocal ? undefined : head.timestamp * 1000;
  const skew = clockSkew({ askedAt, answeredAt, providerTime, headTime });
  return [
    clockOf(skew, providerTime),
    isLocal ? skipped("lag", "A local chain makes blocks only on demand.") : lagOf(head, askedAt - skew),
  ];
}

function clockOf(skew: number, providerTime: number | undefined): Check {
  if (skew !== 0) {
    return failed(
      "clock",
      `This machine's clock is ${seconds(skew)} ${skew > 0 ? "ahead of" : "behind"} the provider's, so the oracle would misjudge how fresh a block is. Turn on NTP: timedatectl set-ntp true`,
    );
  }
  return providerTime === undefined
    ? skipped("clock", "The provider does not say what time it is, so a fast clock shows as lag.")
    : check("clock", [], `It is within ${seconds(LARGEST_SKEW_MS)} of the provider's.`);
}

function lagOf(head: Block, now: number): Check {
  const age = Math.max(0, now - head.timestamp * 1000);
  const found = `Its latest block, ${head.number}, is ${seconds(age)} old.`;
  const advice = `Past ${seconds(OLDEST_HEAD_MS)}, the oracle answers 503 in place of "no deposit". ${ANOTHER_PROVIDER} If all lag, the chain has halted.`;
  return check("lag", age > OLDEST_HEAD_MS ? [`${found} ${advice}`] : [], found);
}

/** Any cap will do, since the index skips quiet stretches. */
export async function checkLogCap(chain: Chain, escrow: Address): Promise<Check> {
  const { number: to } = await readBlock(chain, "latest");
  let span = SPANS[0];
  let refusal = "";
  while (span) {
    const asked = Math.min(span, to + 1);
    try {
      const range = { address: escrow, fromBlock: toHex(to - asked + 1), toBlock: toHex(to) };
      await chain.client.request({ method: "eth_getLogs", params: [range] });
      const found = `It searches ${count(asked, "block")} in one call`;
      return check("log cap", [], refusal ? `${found}, and refuses more. The index adapts to that.` : `${found}.`);
    } catch (error) {
      if (!mayBeTooLarge(error)) throw error;
      refusal = error.message;
      // A cap that the refusal states is tried first.
      span = [statedRange(refusal) ?? Infinity, ...SPANS].find((smaller) => smaller < asked);
    }
  }
  return failed("log cap", `It refuses eth_getLogs even for one block: ${refusal}. ${ANOTHER_PROVIDER}`);
}

/** Takes the first step of a sync: a call pinned to a block's hash, and then the logs that it points to. */
export async function checkLogs(chain: Chain, url: string, escrow: Address): Promise<Check> {
  const fault = await pinningFault(chain, url, escrow);
  if (fault) return failed("logs", `It ${fault}. ${ANOTHER_PROVIDER}`);
  const head = await readBlock(chain, "latest");
  const link = await readActivity({ client: chain.client, address: escrow }, head.hash);
  await readPage({ chain, escrow, window: new LogWindow(), finalizedBlock: 0 }, link, ORIGIN);
  return check("logs", [], `It has the escrow's latest call, in block ${link.block}.`);
}
