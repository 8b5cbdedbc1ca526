// An open game's `Opened` event, the only place where its referee is named. The game's deadline gives away the second
// in which it was opened, so a search of block headers finds the event, however long the history is.
import { type Address, getAbiItem } from "viem";
import { sleep } from "../protocol/time.ts";
import { readBlock } from "./blocks.ts";
import { ChainError } from "./errors.ts";
import { escrowAbi } from "./escrow.ts";
import type { Chain } from "./rpc.ts";

const OPENED = getAbiItem({ abi: escrowAbi, name: "Opened" });
/** The narrowest range that a known provider allows. It is also one second of Base. */
const BLOCKS_AT_ONCE = 5;
/** A node that lags answers with no logs rather than with an error. */
const ATTEMPTS = 4;

/** `deadline` is that of the game while it is open. The lock replaces it. */
export async function readReferee(chain: Chain, escrow: Address, gameId: bigint, deadline: number): Promise<Address> {
  const period = await chain.client.readContract({ address: escrow, abi: escrowAbi, functionName: "OPEN_PERIOD" });
  const openedAt = deadline - Number(period);

  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    const referee = await searchSecond(chain, escrow, gameId, openedAt);
    if (referee) return referee;
    chain.failOver();
    await sleep(attempt * chain.network.blockMs);
  }
  throw new ChainError("behind", `The provider does not show who referees game ${gameId}. Try again, or use another.`);
}

async function searchSecond(
  chain: Chain,
  escrow: Address,
  gameId: bigint,
  second: number,
): Promise<Address | undefined> {
  const head = (await readBlock(chain, "latest")).number;
  for (let from = await firstBlockFrom(chain, second, head); from <= head; from += BLOCKS_AT_ONCE) {
    const to = Math.min(from + BLOCKS_AT_ONCE - 1, head);
    const [opened] = await chain.client.getLogs({
      address: escrow,
      event: OPENED,
      args: { gameId },
      fromBlock: BigInt(from),
      toBlock: BigInt(to),
      strict: true,
    });
    if (opened) return opened.args.referee;
    if ((await readBlock(chain, to)).timestamp > second) break;
  }
  return undefined;
}

/** The first block stamped `second` or later. It strides back from the head, since open games are mostly young. */
async function firstBlockFrom(chain: Chain, second: number, head: number): Promise<number> {
  let [before, from] = [-1, head + 1];
  for (let stride = 1; from - before > 1; stride *= 8) {
    const probe = Math.max(from - stride, Math.floor((before + from) / 2));
    if ((await readBlock(chain, probe)).timestamp < second) before = probe;
    else from = probe;
  }
  return from;
}
