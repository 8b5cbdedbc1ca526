// Deposits that came together are tried in one simulation, which the sender then signs by.
import { toHex } from "viem";
import { calldata } from "../escrow/contract.ts";
import {
  admitRelay,
  RELAY_GAS,
  relayCall,
  type RelayCaps,
  type RelayFacts,
  type RelayRequest,
} from "../games/relay.ts";
import { isCanonical } from "../protocol/signatures.ts";
import { type Block, readBlock } from "../rpc/blocks.ts";
import { chainErrorOf } from "../rpc/errors.ts";
import { canTryTogether, tryTogether } from "../rpc/simulate.ts";
import { awaitRestOfBurst } from "./arrivals.ts";
import { timeOf } from "./authorization.ts";
import type { Service } from "./context.ts";
import { withIndex } from "./freshness.ts";
import { inGroups, isRefused } from "./groups.ts";
import { readRelayFacts } from "./store-deposits.ts";

/** Fewer wait for the index, where they meet those that come meanwhile. That saves RPC calls. */
const FEWEST_AHEAD = 8;

/** Whether it succeeds among the others that came with it. One that does not, or that came alone, needs `tryDeposit`. */
export const passesInGroup = inGroups<{ request: RelayRequest; head: Block }, boolean>(async (service, group) => {
  const requests = group.map(({ request }) => request);
  const newest = Math.max(...group.map(({ head }) => head.number));
  const passed = await findPassing(service, requests, newest);
  return requests.map((request) => passed.includes(request));
});

interface Early {
  request: RelayRequest;
  caps: RelayCaps;
}

/**
 * The same for a burst, while the index catches up. Gives the number of the block at which the deposit succeeds.
 * One that gets null is tried again after the index's pass.
 */
export const tryAhead = inGroups<Early, number | null>(async (service, group) => {
  const trial = await findPassingAhead(service, group).catch((error: unknown) => {
    if (chainErrorOf(error)) return null;
    throw error;
  });
  return group.map(({ request }) => (trial?.passed.includes(request) ? trial.blockNumber : null));
}, awaitRestOfBurst);

interface Trial {
  blockNumber: number;
  passed: RelayRequest[];
}

async function findPassingAhead(service: Service, group: Early[]): Promise<Trial | null> {
  if (group.length < FEWEST_AHEAD || !canTryTogether(service.chain, group)) return null;
  const { requests, head } = await readLikely(service, group);
  if (requests.length < FEWEST_AHEAD) return null;

  // A node that lags may not know of money that a wallet has spent. Asked for a block by its number, it must refuse.
  const latest = await readBlock(service.chain, "latest");
  if (latest.number < head.number) return null;
  return { blockNumber: latest.number, passed: await findPassing(service, requests, latest.number) };
}

/** Those that would be taken on as they are, going by the index as it is. */
function readLikely(service: Service, group: Early[]): Promise<{ requests: RelayRequest[]; head: Block }> {
  return withIndex(service, "read", async (db, cursor) => {
    const gameIds = group.map(({ request }) => request.gameId);
    const facts = await readRelayFacts(db, cursor, gameIds);
    const maySend = service.indexer.failure === null && cursor.operator === service.key?.address;
    const likely = maySend ? group.filter((early, i) => isLikely(early, facts[i] as RelayFacts)) : [];
    return { requests: likely.map(({ request }) => request), head: cursor.head };
  });
}

const isLikely = ({ request, caps }: Early, facts: RelayFacts): boolean =>
  isCanonical(request.signature) && !isRefused(() => admitRelay(facts, request, caps, timeOf(facts.game)));

async function findPassing(service: Service, requests: RelayRequest[], blockNumber: number): Promise<RelayRequest[]> {
  const common = { from: service.key?.address, to: service.deployment.escrow, gas: toHex(RELAY_GAS) };
  const calls = requests.map(relayCall);
  const trials = calls.map((call) => ({ ...common, data: calldata(call) }));
  const answer = tryTogether(service.chain, trials, toHex(blockNumber));
  if (canTryTogether(service.chain, calls)) service.onSimulating(calls, answer);
  const used = await answer;
  return requests.filter((_, i) => used[i] !== undefined);
}
