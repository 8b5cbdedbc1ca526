// An open game's `Opened` event, the only place where its referee is named. The game's deadline gives away the second
// in which it was opened, so a search of block headers finds the event, however long the history is.
import { type Address, getAbiItem } from "viem";
import type { Chain } from "../rpc/connection.ts";
import { ChainError } from "../rpc/errors.ts";
import { askUntilFound } from "../rpc/lag.ts";
import { type Blocks, searchSecond } from "../rpc/search.ts";
import { escrowAbi } from "./contract.ts";

const OPENED = getAbiItem({ abi: escrowAbi, name: "Opened" });
/** A node that lags answers with no logs rather than with an error. */
const ATTEMPTS = 4;

/** `deadline` is that of the game while it is open. The lock replaces it. */
export async function readReferee(chain: Chain, escrow: Address, gameId: bigint, deadline: number): Promise<Address> {
  const period = await chain.client.readContract({ address: escrow, abi: escrowAbi, functionName: "OPEN_PERIOD" });
  const openedAt = deadline - Number(period);

  async function findIn(blocks: Blocks): Promise<Address | undefined> {
    const [opened] = await chain.client.getLogs({
      address: escrow,
      event: OPENED,
      args: { gameId },
      strict: true,
      ...blocks,
    });
    return opened?.args.referee;
  }

  async function search(): Promise<Address | undefined> {
    const found = await searchSecond(chain, openedAt, findIn);
    if (!found) chain.failOver();
    return found;
  }

  const referee = await askUntilFound(search, { tries: ATTEMPTS, pauseMs: (misses) => misses * chain.network.blockMs });
  if (referee) return referee;
  throw new ChainError("behind", `The provider does not show who referees game ${gameId}. Try again, or use another.`);
}
