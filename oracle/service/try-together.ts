// Deposits that came together are tried in one simulation, which the sender then signs by.
import { type Hex, toHex } from "viem";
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
import { type Block, isOnChain } from "../rpc/blocks.ts";
import { canTryTogether, type GasUsed, tryTogether } from "../rpc/simulate.ts";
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
  const passed = await findPassing(service, requests, simulate(service, requests, toHex(newest)));
  return requests.map((request) => passed.includes(request));
});

interface Early {
  request: RelayRequest;
  caps: RelayCaps;
}

/** The same at the latest block, while the index catches up. It is only for a burst, and a failure means nothing. */
export const passesAhead = inGroups<Early, boolean>(async (service, group) => {
  if (group.length < FEWEST_AHEAD || !canTryTogether(service.chain, group)) return group.map(() => false);
  const { requests, head } = await readLikely(service, group);
  if (requests.length < FEWEST_AHEAD) return group.map(() => false);

  // A node that lacks the index's head may not know of money that a wallet has spent.
  const answers = Promise.all([simulate(service, requests, "latest"), isOnChain(service.chain, head)]);
  const used = answers.then(([used, hasHead]) => (hasHead ? used : []));
  const passed = await findPassing(service, requests, used);
  return group.map(({ request }) => passed.includes(request));
}, awaitRestOfBurst);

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

function simulate(
  { chain, key, deployment }: Service,
  requests: RelayRequest[],
  block: Hex | "latest",
): Promise<GasUsed> {
  const common = { from: key?.address, to: deployment.escrow, gas: toHex(RELAY_GAS) };
  const trials = requests.map((request) => ({ ...common, data: calldata(relayCall(request)) }));
  return tryTogether(chain, trials, block);
}

/** The sender hears of the simulation before its answer comes, so that it can ask the chain its own questions meanwhile. */
async function findPassing(
  service: Service,
  requests: RelayRequest[],
  answer: Promise<GasUsed>,
): Promise<RelayRequest[]> {
  if (canTryTogether(service.chain, requests)) service.onSimulating(requests.map(relayCall), answer);
  const used = await answer;
  return requests.filter((_, i) => used[i] !== undefined);
}
