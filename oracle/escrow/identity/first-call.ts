// Finds the escrow's first call, which is its creation. The activity links lead there from any call, one page at a time.
// The shortcuts only pick an earlier call to start from, so one that fails costs time and nothing else.
import { type Address, getAbiItem } from "viem";
import type { Chain } from "../../rpc/connection.ts";
import { chainErrorOf } from "../../rpc/errors.ts";
import { LogWindow } from "../../rpc/log-window.ts";
import { type Blocks, firstWhere, searchSecond } from "../../rpc/search.ts";
import { escrowAbi, type Link, readGame } from "../contract.ts";
import type { EscrowLog } from "../logs.ts";
import { ORIGIN, readPage } from "../walk.ts";
import { BytecodeMismatch } from "./bytecode.ts";

const ACTIVITY = getAbiItem({ abi: escrowAbi, name: "Activity" });
/** Up to this many calls, the walk is no longer than a shortcut. */
const FEW_CALLS = 12;

/** The first event of the first call. `gameId` is any game that exists, if one is known. */
export async function findFirstCall(chain: Chain, escrow: Address, gameId = 1n): Promise<EscrowLog> {
  const [count, block] = await chain.client.readContract({ address: escrow, abi: escrowAbi, functionName: "activity" });
  if (count === 0n) throw new BytecodeMismatch(`${escrow} has no first call, so the release's constructor never ran.`);
  let link: Link = { serial: Number(count), block: Number(block) };

  const shortcuts = [() => callAtFirstCode(chain, escrow, block), () => callOfFirstGame(chain, escrow, gameId)];
  for (const shortcut of shortcuts) {
    if (link.serial <= FEW_CALLS) break;
    const earlier = await shortcut().catch((error: unknown) => {
      if (!chainErrorOf(error)) throw error;
    });
    if (earlier && earlier.serial < link.serial) link = earlier;
  }

  const walker = { chain, escrow, window: new LogWindow(), finalizedBlock: 0 };
  for (;;) {
    const { logs, next } = await readPage(walker, link, ORIGIN);
    if (next.serial === 0) return logs[0] as EscrowLog;
    link = next;
  }
}

async function firstCallIn({ client }: Chain, escrow: Address, blocks: Blocks): Promise<Link | undefined> {
  const [log] = await client.getLogs({ address: escrow, event: ACTIVITY, strict: true, ...blocks });
  return log && { serial: Number(log.args.count), block: Number(log.blockNumber) };
}

/** A node that still has the old state shows the block in which the code appeared. */
async function callAtFirstCode(chain: Chain, address: Address, lastBlock: bigint): Promise<Link | undefined> {
  const block = await firstWhere(lastBlock, async (blockNumber) =>
    Boolean(await chain.client.getCode({ address, blockNumber })),
  );
  return firstCallIn(chain, address, { fromBlock: block, toBlock: block });
}

/** Where games are numbered in order, today's state shows the first one. Its deadline dates its opening or its lock. */
async function callOfFirstGame(chain: Chain, address: Address, gameId: bigint): Promise<Link | undefined> {
  const escrow = { client: chain.client, address };
  const firstId = await firstWhere(gameId, async (id) => (await readGame(escrow, id)).status !== "none");
  const { status, seats, deadline } = await readGame(escrow, firstId);
  if (status === "none") return undefined;
  const functionName = seats > 0 ? "LOCKED_PERIOD" : "OPEN_PERIOD";
  const period = await chain.client.readContract({ address, abi: escrowAbi, functionName });
  return searchSecond(chain, deadline - Number(period), (blocks) => firstCallIn(chain, address, blocks));
}
