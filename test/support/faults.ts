// How real providers misbehave, as faults for the proxy. Those that are random draw on a seed, so a run can be replayed.
import { createHash } from "node:crypto";
import { getAddress, keccak256, toQuantity, Transaction } from "ethers";
import { LRUCache } from "lru-cache";
import { on, PROVIDER_KEY, rpcError } from "./proxy.ts";

/** Numbers from 0 up to 1, the same for the same seed. */
export function seeded(seed) {
  let drawn = 0;
  return () => createHash("sha256").update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
}

export const sometimes = (random, chance, fault) => (call, next) =>
  random() < chance ? fault(call, next) : next(call);

/**
 * Like `sometimes`, but the same call gets through at its next try. A caller with few tries would otherwise lose them
 * all to chance now and then, and be right to give up.
 */
export function inPassing(random, chance, fault) {
  const struck = new Set();
  return (call, next) => {
    const request = JSON.stringify([call.method, call.params, call.body]);
    if (struck.delete(request) || random() >= chance) return next(call);
    struck.add(request);
    return fault(call, next);
  };
}

/** Lets the first `count` calls of a method meet a fault. */
export const atFirst = (count, method, fault) =>
  on(method, (call, next) => (count-- > 0 ? fault(call, next) : next(call)));
export const spanOf = ({ params: [{ fromBlock, toBlock }] }) => Number(toBlock) - Number(fromBlock) + 1;

/** Changes the list that eth_getLogs answers. */
const editLogs = (edit) =>
  on("eth_getLogs", async (call, next) => {
    const reply = await next(call);
    return reply.result ? { result: edit(reply.result) } : reply;
  });

export const RANGE_REFUSALS = {
  base: (cap) => rpcError(-32614, `eth_getLogs is limited to a ${cap} range`, 413),
  alchemy: (cap) =>
    rpcError(
      -32600,
      `Under the Free tier plan, you can make eth_getLogs requests with up to a ${cap} block range. This block range should work: [0x1, 0x2].`,
      400,
    ),
  quicknode: (cap) =>
    rpcError(
      -32615,
      `eth_getLogs is limited to a ${cap} range, upgrade from discover plan at https://dashboard.example/${PROVIDER_KEY}`,
      413,
    ),
  infura: (cap, span) => rpcError(-32602, `range ${span} exceeds limit of ${cap}`),
  unexplained: () => rpcError(-32000, "request rejected"),
};

export const rangeCap = (cap, provider) =>
  on("eth_getLogs", (call, next) => (spanOf(call) > cap ? RANGE_REFUSALS[provider](cap, spanOf(call)) : next(call)));

export const resultCap = (cap, message = `query returned more than ${cap} results`) =>
  on("eth_getLogs", async (call, next) => {
    const reply = await next(call);
    return reply.result?.length > cap ? rpcError(-32005, message) : reply;
  });

export const silentCap = (cap) => editLogs((logs) => logs.slice(0, cap));
export const rateLimit = (status) => () => rpcError(-32016, `over rate limit for key ${PROVIDER_KEY}`, status);
export const htmlPage = (status) => () => ({
  status,
  html: `<html><body>Bad gateway: /v2/${PROVIDER_KEY}</body></html>`,
});
export const hangUp = () => ({ drop: true });
export const neverAnswer = () => new Promise(() => {});
export const emptyLogs = editLogs(() => []);
export const nullLogs = editLogs(() => null);

export const pick = (random, items) => items[Math.floor(random() * items.length)];
export const cutShort = (random) => editLogs((logs) => logs.slice(0, Math.floor(random() * logs.length)));
export const repeatLog = (random) => editLogs((logs) => logs.flatMap((log) => (random() < 0.3 ? [log, log] : [log])));
export const leaveOutBlock = (random) =>
  editLogs((logs) => {
    const block = pick(random, logs)?.blockNumber;
    return logs.filter(({ blockNumber }) => blockNumber !== block);
  });
export const leaveOutLog = (random) =>
  editLogs((logs) => {
    const lost = pick(random, logs);
    return logs.filter((log) => log !== lost);
  });
export const leaveOut = (isLost) => editLogs((logs) => logs.filter((log) => !isLost(log)));
export const noBlockTimestamp = editLogs((logs) => logs.map((log) => ({ ...log, blockTimestamp: undefined })));

const headOf = async (next) => Number((await next({ method: "eth_blockNumber", params: [] })).result);

const READS_STATE = [
  "eth_call",
  "eth_estimateGas",
  "eth_simulateV1",
  "eth_getTransactionCount",
  "eth_getCode",
  "eth_getBalance",
];

/** A block is named by its number or its hash, bare or in an object. A tag gives NaN. */
async function numberOf(block, next) {
  const name = block?.blockHash ?? block?.blockNumber ?? block;
  if (name?.length !== 66) return Number(name);
  return Number((await next({ method: "eth_getBlockByHash", params: [name, false] })).result?.number);
}

/** The number of the block whose state a call reads. */
async function stateBlockOf({ method, params }, next) {
  return READS_STATE.includes(method) ? numberOf(params[1], next) : NaN;
}

/** The number of the block whose receipts a call reads. */
async function receiptsBlockOf({ method, params }, next) {
  return method === "eth_getBlockReceipts" ? numberOf(params[0], next) : NaN;
}

/** A node that has seen the chain only up to `tipOf(head)`. */
const nodeAt = (tipOf) => async (call, next) => {
  const tip = Math.max(0, tipOf(await headOf(next)));
  if ((await stateBlockOf(call, next)) > tip) return rpcError(-32000, "header not found");
  if ((await receiptsBlockOf(call, next)) > tip) return { result: null };
  const reply = await next({
    ...call,
    params: call.params.map((param) => (param === "latest" ? toQuantity(tip) : param)),
  });
  // The blocks that a simulation makes up come after the tip, and are no sign of a later chain.
  if (call.method === "eth_simulateV1") return reply;
  const isLater = (item) => Number(item?.number ?? item?.blockNumber) > tip;
  if (Array.isArray(reply.result)) return { result: reply.result.filter((item) => !isLater(item)) };
  return isLater(reply.result) ? { result: null } : reply;
};
export const lagging = (blocks) => nodeAt((head) => head - blocks);
export const stoppedAt = (block) => nodeAt(() => block);

/** For `ms` after each new broadcast, the calls that `isStruck` picks reach a node that lacks it, and its block. */
export function lagsAfterSend(isStruck, ms = 1_000) {
  const seen = new Set();
  let behind = { until: 0 };
  return async (call, next) => {
    if (call.method === "eth_sendRawTransaction") {
      if (!seen.has(call.params[0])) behind = { block: await headOf(next), until: Date.now() + ms };
      seen.add(call.params[0]);
      return next(call);
    }
    if (Date.now() > behind.until || !isStruck(call)) return next(call);
    const params = call.params.map((param) => (param === "pending" ? "latest" : param));
    if (call.method === "eth_estimateGas") params[1] ??= "latest";
    return stoppedAt(behind.block)({ ...call, params }, next);
  };
}

const isOlderThan = async (blocks, number, next) => number >= 0 && number < (await headOf(next)) - blocks;

export const noOldState = async (call, next) =>
  (await isOlderThan(16, await stateBlockOf(call, next), next)) ? rpcError(-32000, "missing trie node") : next(call);

/** A node that keeps the receipts of its last blocks only. One that prunes its state may still keep them all. */
export const noOldReceipts = (blocks) => async (call, next) =>
  (await isOlderThan(blocks, await receiptsBlockOf(call, next), next)) ? { result: null } : next(call);

/** A provider that does not offer these methods, in geth's words. */
export const lacks =
  (...methods) =>
  (call, next) =>
    methods.includes(call.method)
      ? rpcError(-32601, `the method ${call.method} does not exist/is not available`)
      : next(call);

const namesAHash = ({ params }) => params.some((param) => param?.blockHash);
/** Providers without EIP-1898. */
export const refusesBlockHash = (reply) => (call, next) => (namesAHash(call) ? reply : next(call));
export const ignoresBlockHash = (call, next) =>
  next({ ...call, params: call.params.map((param) => (param?.blockHash ? "latest" : param)) });

/** A send that reaches the node, and is answered as if it had not. */
export const sendErrs = (random) =>
  on("eth_sendRawTransaction", async (call, next) => {
    await next(call);
    return pick(random, [
      rpcError(-32000, "nonce too low"),
      rpcError(-32000, "already known"),
      htmlPage(504)(),
      hangUp(),
    ]);
  });

/** Every fault of reading at once, each as often as leaves the provider of some use. */
export const everything = (random) => [
  sometimes(random, 0.03, rateLimit(429)),
  sometimes(random, 0.03, rateLimit(200)),
  sometimes(random, 0.03, htmlPage(502)),
  sometimes(random, 0.02, hangUp),
  rangeCap(10, "alchemy"),
  resultCap(12),
  sometimes(random, 0.1, emptyLogs),
  sometimes(random, 0.1, cutShort(random)),
  sometimes(random, 0.1, leaveOutBlock(random)),
  sometimes(random, 0.1, leaveOutLog(random)),
  repeatLog(random),
  noBlockTimestamp,
  noOldState,
  sometimes(random, 0.1, lagging(3)),
];

/** A send that gets a hash, and never reaches the node. */
export const sendDropped = on("eth_sendRawTransaction", ({ params: [raw] }) => ({ result: keccak256(raw) }));

const parsedSends = new LRUCache({
  max: 2_000,
  memoMethod(raw) {
    const { nonce, data, gasLimit, maxFeePerGas, maxPriorityFeePerGas } = Transaction.from(raw);
    return { raw, hash: keccak256(raw), nonce, data, gasLimit, maxFeePerGas, maxPriorityFeePerGas };
  },
});

/** The fields of a send's transaction, but for its sender. The same bytes come again and again, and are read once. */
export const sentBy = ({ params: [raw] }) => parsedSends.memo(raw);

/** One account's transactions in a part of the node's pool, by nonce. */
const entriesOf = (pool, account) => Object.entries(pool).find(([from]) => getAddress(from) === account)?.[1] ?? {};

/** Base's rules for a send, where anvil is more lenient: a cap on gas, and both fees 10% higher in a replacement. */
export function breachOfBaseRules(sent, waiting) {
  if (sent.gasLimit > 16_777_216n) return rpcError(-32000, "transaction gas limit too high");
  if (waiting?.hash === sent.hash) return rpcError(-32000, "already known");
  const underpriced =
    waiting && ["maxFeePerGas", "maxPriorityFeePerGas"].some((fee) => sent[fee] * 10n < BigInt(waiting[fee]) * 11n);
  return underpriced && rpcError(-32000, "replacement transaction underpriced");
}

export const baseRules = on("eth_sendRawTransaction", async (call, next) => {
  const sent = Transaction.from(call.params[0]);
  const { pending, queued } = (await next({ method: "txpool_content", params: [] })).result;
  const waiting = entriesOf(pending, sent.from)[sent.nonce] ?? entriesOf(queued, sent.from)[sent.nonce];
  return breachOfBaseRules(sent, waiting) || next(call);
});

/**
 * What a node answers to a send, or nothing where it takes it. `isFull` says that the account has used its places, and
 * `isWaiting` that the send replaces one in the pool.
 */
const POOL_RULES = {
  // geth guarantees an account 16 places. It holds the account to them once the pool as a whole is full.
  geth: ({ isFull, isWaiting }) => isFull && !isWaiting && rpcError(-32000, "txpool is full"),
  // Or it takes the transaction, and evicts it when it next trims the pool.
  "geth-evicting": ({ isFull, isWaiting, hash }) => isFull && !isWaiting && { result: hash },
  // The words of its pools that count places for each account.
  "geth-account": ({ isFull, isWaiting, count }) =>
    isFull && !isWaiting && rpcError(-32000, `account limit exceeded: pooled ${count} txs`),
  // reth counts before it looks for a replacement, so a full account can replace only its next nonce.
  reth: ({ isFull }) => isFull && rpcError(-32003, "txpool is full"),
  // An account with an EIP-7702 delegate, for which geth's limit is 1.
  delegated({ isFull, isWaiting, count }) {
    if (count === 0) return rpcError(-32000, "gapped-nonce tx from delegated accounts");
    return isFull && !isWaiting && rpcError(-32000, "in-flight transaction limit reached for delegated accounts");
  },
};
export const POOL_CLIENTS = Object.keys(POOL_RULES);

/**
 * A node that holds `limit` transactions of one account, and refuses more as `client` does, one of `POOL_CLIENTS`.
 * Where only one account sends, `sender` names it and spares the recovery of each signature.
 */
export function pendingCap(limit, client, sender) {
  async function admit(call, next) {
    const sent = sentBy(call);
    const from = sender ?? Transaction.from(sent.raw).from;
    const { pending, queued } = (await next({ method: "txpool_inspect", params: [] })).result;
    const nonces = [pending, queued].flatMap((pool) => Object.keys(entriesOf(pool, from)).map(Number));
    const spent = Number((await next({ method: "eth_getTransactionCount", params: [from, "latest"] })).result);
    // The nonce that the chain awaits always has a place, or those behind a gap would shut it out for ever.
    if (sent.nonce <= spent) return next(call);
    const refusal = POOL_RULES[client]({
      hash: sent.hash,
      count: nonces.length,
      isFull: nonces.length >= limit,
      isWaiting: nonces.includes(sent.nonce),
    });
    return refusal || next(call);
  }

  // Sends take turns, or a burst would all be counted against the same empty pool.
  let turn = Promise.resolve();
  return on("eth_sendRawTransaction", (call, next) => {
    const reply = turn.then(() => admit(call, next));
    turn = reply.catch(() => {});
    return reply;
  });
}
