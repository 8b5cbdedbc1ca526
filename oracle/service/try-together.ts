// Deposits that came together are tried in one simulation.
import { toHex } from "viem";
import { calldata } from "../escrow/contract.ts";
import { RELAY_GAS, relayCall, type RelayRequest } from "../games/relay.ts";
import type { Block } from "../rpc/blocks.ts";
import { tryTogether } from "../rpc/simulate.ts";
import { inGroups } from "./groups.ts";

/** Whether it succeeds among the others that came with it. One that does not, or that came alone, needs `tryDeposit`. */
export const passesInGroup = inGroups<{ request: RelayRequest; head: Block }, boolean>(async (service, group) => {
  const common = { from: service.key?.address, to: service.deployment.escrow, gas: toHex(RELAY_GAS) };
  const trials = group.map(({ request }) => ({ ...common, data: calldata(relayCall(request)) }));
  const newest = Math.max(...group.map(({ head }) => head.number));
  const gasUsed = await tryTogether(service.chain, trials, toHex(newest));
  return gasUsed.map((gas) => gas !== undefined);
});
