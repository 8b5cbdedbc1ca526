// How real providers misbehave, as faults for the proxy. Those that are random draw on a seed, so a run can be replayed.
import { createHash } from "node:crypto";
import { getAddress, keccak256, toQuantity, Transaction } from "ethers";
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

const pick = (random, items) => items[Math.floor(random() * items.length)];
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

/** The number of the block whose state a call reads. */
async function stateBlockOf({ method, params }, next) {
  if (!["eth_call", "eth_estimateGas", "eth_getTransactionCount", "eth_getCode", "eth_getBalance"].includes(method))
    return NaN;
  const at = params[1];
  return Number(
    at?.blockHash ? (await next({ method: "eth_getBlockByHash", params: [at.blockHash, false] })).result?.number : at,
  );
}

/** A node that has seen the chain only up to `tipOf(head)`. */
const nodeAt = (tipOf) => async (call, next) => {
  const tip = Math.max(0, tipOf(await headOf(next)));
  if ((await stateBlockOf(call, next)) > tip) return rpcError(-32000, "header not found");
  const reply = await next({
    ...call,
    params: call.params.map((param) => (param === "latest" ? toQuantity(tip) : param)),
  });
  const isLater = (item) => Number(item?.number ?? item?.blockNumber) > tip;
  if (Array.isArray(reply.result)) return { result: reply.result.filter((item) => !isLater(item)) };
  return isLater(reply.result) ? { result: null } : reply;
};
export const lagging = (blocks) => nodeAt((head) => head - blocks);
export const stoppedAt = (block) => nodeAt(() => block);

export const noOldState = async (call, next) =>
  (await stateBlockOf(call, next)) < (await headOf(next)) - 16 ? rpcError(-32000, "missing trie node") : next(call);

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

/** Base's rules for a send, where anvil is more lenient: a cap on gas, and both fees 10% higher in a replacement. */
export const baseRules = on("eth_sendRawTransaction", async (call, next) => {
  const sent = Transaction.from(call.params[0]);
  if (sent.gasLimit > 16_777_216n) return rpcError(-32000, "transaction gas limit too high");
  const { pending, queued } = (await next({ method: "txpool_content", params: [] })).result;
  const waiting = [pending, queued]
    .map((pool) => Object.entries(pool).find(([from]) => getAddress(from) === sent.from)?.[1][sent.nonce])
    .find(Boolean);
  if (waiting?.hash === sent.hash) return rpcError(-32000, "already known");
  const underpriced =
    waiting && ["maxFeePerGas", "maxPriorityFeePerGas"].some((fee) => sent[fee] * 10n < BigInt(waiting[fee]) * 11n);
  return underpriced ? rpcError(-32000, "replacement transaction underpriced") : next(call);
});
