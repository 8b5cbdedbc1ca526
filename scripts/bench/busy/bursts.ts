// Many requests at once: how long until the last is mined, and what that costs in RPC calls.
import { setTimeout as sleep } from "node:timers/promises";
import { type Hex, type LocalAccount, parseEventLogs, type RpcLog } from "viem";
import { escrowAbi } from "../../../oracle/escrow/contract.ts";
import { type Block, BLOCK_GAS, type BusyChain, HURRIED_MS } from "./chain.ts";
import { mined, play, playUpTo, type Sender, type SenderName, startSender } from "./senders.ts";
import { signGames, type Stage, STAGES, type Step } from "./steps.ts";

export const SEATS = 6;

/** Times are in milliseconds from the first request. */
export interface Burst {
  stage: Stage;
  transactions: number;
  /** Until the last transaction's block was sealed. */
  minedMs: number;
  blocks: number;
  /** The fewest blocks that hold its gas. */
  blocksOfGas: number;
  /** RPC calls, from the first request until the sender was idle again. */
  calls: number;
  /** For an approval that was posted in the midst of it. */
  settlementBlocks?: number;
}

export interface BurstOptions {
  players: LocalAccount[];
  stages: Stage[];
  blockMs: number;
  /** Where in the block interval each round's bursts begin, from 0 up to 1. */
  phases: number[];
}

const blocksBetween = ({ beatsAt }: BusyChain, from: number, { sealedAt }: Block): number =>
  Math.floor(beatsAt(sealedAt)) - Math.floor(beatsAt(from));

/** Throws unless the blocks hold `count` transactions, which all succeeded. Returns the hash of the first settlement. */
async function check({ rpc, escrow }: BusyChain, blocks: Block[], count: number): Promise<Hex | undefined> {
  const range = { fromBlock: blocks[0]?.number, toBlock: blocks.at(-1)?.number };
  const logs = await rpc<RpcLog[]>("eth_getLogs", { address: escrow, ...range });
  const succeeded = new Set(logs.map(({ transactionHash }) => transactionHash)).size;
  const sent = blocks.flatMap(({ transactions }) => transactions).length;
  if (sent !== count || succeeded !== count)
    throw new Error(`${count} transactions were due, but ${sent} were mined and ${succeeded} succeeded.`);
  const [settled] = parseEventLogs({ abi: escrowAbi, eventName: "Settled", logs });
  return settled?.transactionHash;
}

/** `approval` is posted once half of the steps have been answered. */
async function measure(
  sender: Sender,
  stage: Stage,
  steps: Step[],
  phase: number,
  blockMs: number,
  approval?: Step,
): Promise<Burst> {
  const { chain } = sender;
  // An oracle that has only just looked at the chain would wait before it looks again.
  await sleep(HURRIED_MS);
  chain.setBeat(blockMs);
  await sleep(phase * blockMs);

  const transactions = steps.length + (approval ? 1 : 0);
  const startedAt = performance.now();
  let [answered, approvedAt] = [0, NaN];
  async function take(step: Step): Promise<void> {
    await sender.take(step);
    if (!approval || ++answered !== Math.ceil(steps.length / 2)) return;
    approvedAt = performance.now();
    await sender.take(approval);
  }
  await mined(sender, transactions, () => Promise.all(steps.map(take)));

  const calls = chain.calls.filter(({ at }) => at >= startedAt);
  const blocks = chain.blocks.filter(({ sealedAt }) => sealedAt >= startedAt);
  const settlement = await check(chain, blocks, transactions);
  const settledIn = blocks.find(({ transactions }) => transactions.includes(settlement as Hex));
  const isOfBurst = (hash: Hex): boolean => !approval || hash !== settlement;
  const last = blocks.findLast(({ transactions }) => transactions.some(isOfBurst)) as Block;
  const burst = {
    stage,
    transactions,
    minedMs: last.sealedAt - startedAt,
    blocks: blocksBetween(chain, startedAt, last),
    blocksOfGas: Math.ceil(blocks.reduce((sum, { gasUsed }) => sum + gasUsed, 0) / BLOCK_GAS),
    calls: calls.length,
    ...(approval && settledIn && { settlementBlocks: blocksBetween(chain, approvedAt, settledIn) }),
  };
  chain.setBeat(HURRIED_MS);
  return burst;
}

/** One round of new games for each phase. A round goes only as far as the last stage that is asked for. */
export async function measureBursts(
  name: SenderName,
  { players, stages, blockMs, phases }: BurstOptions,
): Promise<Burst[]> {
  const sender = await startSender(name, players);
  const played = STAGES.slice(0, STAGES.findLastIndex((stage) => stages.includes(stage)) + 1);

  // These games warm the sender up, and each waits for its approval in the midst of one round's deposits.
  const waiting = await signGames(
    sender.chain,
    phases.map(() => players[0] as LocalAccount),
    1,
  );
  await playUpTo(sender, waiting, "approvals");

  const bursts: Burst[] = [];
  for (const [round, phase] of phases.entries()) {
    const steps = await signGames(sender.chain, players, SEATS);
    for (const stage of played) {
      const approval = stage === "deposits" ? waiting.approvals[round] : undefined;
      if (stages.includes(stage)) bursts.push(await measure(sender, stage, steps[stage], phase, blockMs, approval));
      else await play(sender, steps[stage]);
    }
  }
  await sender.stop();
  return bursts;
}
