// Whether a reply has all the logs of each transaction in it. Providers do drop single logs.
//
// Most calls are one event and then their `Activity`, so a loss shows. A settlement or a refund has one event or more
// for each payout, and nothing in it says how many. There a second source must agree: the transaction's receipt, or
// the token's own record of what the escrow sent.
import { pMapIterable } from "p-map";
import { type Address, type Hex, pad, toEventSelector, toHex } from "viem";
import type { Chain } from "../rpc/connection.ts";
import { chainErrorOf } from "../rpc/errors.ts";
import { escrowAbi } from "./contract.ts";
import { activityOf, type EscrowLog, eventNameOf, inOrder, logsOf } from "./logs.ts";

export const TRANSFER = toEventSelector("Transfer(address,address,uint256)");

/** Up to this many receipts are asked for at once. For more, one search of the token's logs is quicker. */
const RECEIPTS_AT_ONCE = 8;

interface Source {
  chain: Chain;
  escrow: Address;
}

/** The logs of one transaction, in order. */
type Logs = [EscrowLog, ...EscrowLog[]];

/** Yields the whole logs of each transaction that it can vouch for. */
type Witness = (source: Source, doubtful: Logs[]) => AsyncGenerator<Logs>;

const isPayout = ({ topics }: EscrowLog): boolean => {
  const name = eventNameOf(topics);
  return name === "Settled" || name === "Refunded";
};

/** The escrow's logs in order, with lost ones put back. A transaction that nothing vouches for is left out. */
export async function keepWhole(source: Source, logs: EscrowLog[]): Promise<EscrowLog[]> {
  const transactions = Map.groupBy(logs, (log) => log.transactionHash) as Map<Hex, Logs>;
  const serials = new Set(logs.map((log) => activityOf(log)?.serial));
  const doubtful = new Map([...transactions].filter(([, logs]) => !isPlain(logs, serials)));
  if (doubtful.size === 0) return logs;

  // Each source stands in for the other: nodes forget old receipts, and providers restrict searches.
  const witnesses = doubtful.size <= RECEIPTS_AT_ONCE ? [byReceipts, byTransfers] : [byTransfers, byReceipts];
  for (const witness of witnesses) {
    try {
      for await (const whole of witness(source, [...doubtful.values()])) {
        transactions.set(whole[0].transactionHash, whole);
        doubtful.delete(whole[0].transactionHash);
      }
    } catch (error) {
      if (!chainErrorOf(error)) throw error;
    }
  }
  return [...transactions].flatMap(([hash, logs]) => (doubtful.has(hash) ? [] : logs));
}

/** Whether each call is one event that pays nobody and its `Activity`, with no call missing before it in its block. */
function isPlain(logs: Logs, serials: Set<number | undefined>): boolean {
  for (let i = 0; i < logs.length; i += 2) {
    const event = logs[i] as EscrowLog;
    const end = logs[i + 1];
    const activity = end && activityOf(end);
    if (!activity || !isLoneEvent(event)) return false;
    if (activity.previousBlock === event.blockNumber && !serials.has(activity.serial - 1)) return false;
  }
  return true;
}

const isLoneEvent = (log: EscrowLog): boolean =>
  !isPayout(log) && !["Activity", "Credited"].includes(eventNameOf(log.topics) ?? "");

/** Logs are numbered through their block, so a run of them has no gap where its ends are as far apart as it is long. */
const hasNoGap = (logs: EscrowLog[]): boolean =>
  (logs.at(-1) as EscrowLog).logIndex - (logs[0] as EscrowLog).logIndex === logs.length - 1;

const byReceipts: Witness = async function* (source, doubtful) {
  const found = pMapIterable(doubtful, (known) => readByReceipt(source, known), { concurrency: RECEIPTS_AT_ONCE });
  for await (const logs of found) if (logs) yield logs;
};

/** All the escrow's logs in the transaction of the `known` ones. Undefined where the node has no sound receipt of it. */
export async function readByReceipt({ chain, escrow }: Source, known: Logs): Promise<Logs | undefined> {
  const [{ transactionHash, blockHash, timestamp }] = known;
  const receipt = await chain.client.request({ method: "eth_getTransactionReceipt", params: [transactionHash] });
  if (receipt?.blockHash !== blockHash) return undefined;

  const all = logsOf(receipt.logs);
  const own = logsOf(receipt.logs, escrow).map((log) => ({ ...log, timestamp }));
  const hasKnown = known.every(({ logIndex }) => own.some((log) => log.logIndex === logIndex));
  return hasKnown && hasNoGap(all) ? (own as Logs) : undefined;
}

const byTransfers: Witness = async function* ({ chain: { client }, escrow }, doubtful) {
  const paying = doubtful.filter((logs) => logs.some(isPayout));
  const [first, last] = [paying[0], paying.at(-1)];
  if (!first || !last) return;

  const token = await client.readContract({ address: escrow, abi: escrowAbi, functionName: "token" });
  const range = { fromBlock: toHex(first[0].blockNumber), toBlock: toHex(last[0].blockNumber) };
  const filter = { address: token, topics: [TRANSFER, pad(escrow.toLowerCase() as Hex)], ...range };
  const reply = await client.request({ method: "eth_getLogs", params: [filter] });
  const sent = Map.groupBy(logsOf(reply ?? [], token), (log) => log.transactionHash);

  for (const logs of paying) {
    const [{ transactionHash, blockHash }] = logs;
    const transfers = sent.get(transactionHash)?.filter((log) => log.blockHash === blockHash) ?? [];
    if (fitTogether(inOrder([...logs, ...transfers]))) yield logs;
  }
};

/**
 * Whether the escrow's logs and the token's transfers make whole calls. A payout ends in a transfer or a `Credited`,
 * so a call that pays begins with its event and has no gap.
 */
function fitTogether(logs: EscrowLog[]): boolean {
  let call: EscrowLog[] = [];
  for (const log of logs) {
    call.push(log);
    if (!activityOf(log)) continue;
    const first = call[0] as EscrowLog;
    const events = call.filter(({ topics }) => topics[0] !== TRANSFER);
    const isWhole = isPayout(first) ? hasNoGap(call) : events.length === 2 && events[0] === first && isLoneEvent(first);
    if (!isWhole) return false;
    call = [];
  }
  return call.length === 0;
}
