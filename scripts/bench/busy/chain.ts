// A node with Base's chain id and the escrow on it, which mines on a beat, behind a provider that is far away.
import { setTimeout as sleep } from "node:timers/promises";
import { type Address, encodeDeployData, encodeFunctionData, getAddress, type Hex, keccak256, toHex } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { startAnvil } from "../../../oracle/demo/anvil.ts";
import { escrowAbi, escrowBytecode } from "../../../oracle/protocol/generated/escrow.ts";
import { testUsdcAbi, testUsdcBytecode } from "../../../oracle/protocol/generated/test-usdc.ts";
import { NETWORKS } from "../../../oracle/rpc/networks.ts";
import { postJson, startProvider } from "../provider.ts";

export const ROUND_TRIP_MS = 100;
export const BLOCK_GAS = 30_000_000;
export const TOKEN = NETWORKS.base.usdc as Address;

/** The beat while a scene is set, and nothing is measured. */
export const HURRIED_MS = 200;
const PATIENCE_MS = 120_000;

export const keyOf = (name: string): Hex => keccak256(toHex(`island-escrow benchmark key ${name}`));
export const OPERATOR_KEY = keyOf("operator");
export const referee = privateKeyToAccount(keyOf("referee"));
export const approver = privateKeyToAccount(keyOf("approver"));
export const operator = privateKeyToAccount(OPERATOR_KEY);
const admin = privateKeyToAccount(keyOf("admin"));

export interface Block {
  number: Hex;
  /** When the node was told to mine it. A transaction that came later is not in it. */
  sealedAt: number;
  gasUsed: number;
  transactions: Hex[];
}

export interface BusyChain {
  chainId: number;
  escrow: Address;
  /** The provider's. */
  url: string;
  /** Every call that has come through the provider, with the moment at which it reached the node. */
  calls: { method: string; params: unknown[]; at: number }[];
  /** Every block with a transaction in it. */
  blocks: Block[];
  /** Asks the node itself, with no delay and no count. */
  rpc: <Result>(method: string, ...params: unknown[]) => Promise<Result>;
  setBeat: (ms: number) => void;
  /** How many beats have gone by at a moment, with the share of the next. A block that is mined late misses some. */
  beatsAt: (moment: number) => number;
  stop: () => Promise<void>;
}

export async function until(isMet: () => boolean | Promise<boolean>, what: string): Promise<void> {
  const giveUpAt = performance.now() + PATIENCE_MS;
  while (!(await isMet())) {
    if (performance.now() > giveUpAt) throw new Error(`Gave up waiting for ${what}.`);
    await sleep(25);
  }
}

/** Puts TestUSDC at the address of Base's USDC, gives each player plenty of it, and returns a new escrow's address. */
async function deploy(rpc: BusyChain["rpc"], players: Address[]): Promise<Address> {
  async function create(data: Hex): Promise<Address> {
    const hash = await rpc<Hex>("eth_sendTransaction", { from: admin.address, data });
    await rpc("evm_mine");
    return getAddress((await rpc<{ contractAddress: Address }>("eth_getTransactionReceipt", hash)).contractAddress);
  }

  for (const { address } of [admin, operator]) await rpc("anvil_setBalance", address, toHex(10n ** 20n));
  const model = await create(testUsdcBytecode);
  await rpc("anvil_setCode", TOKEN, await rpc("eth_getCode", model, "latest"));
  for (let i = 0; i < 8; i++) {
    const slot = toHex(i, { size: 32 });
    await rpc("anvil_setStorageAt", TOKEN, slot, await rpc("eth_getStorageAt", model, slot, "latest"));
  }
  for (const [i, player] of players.entries()) {
    const data = encodeFunctionData({ abi: testUsdcAbi, functionName: "mint", args: [player, 10n ** 12n] });
    await rpc("eth_sendTransaction", { from: admin.address, to: TOKEN, data, gas: toHex(100_000) });
    if (i % 100 === 99) await rpc("evm_mine");
  }
  const args = [TOKEN, admin.address, operator.address, approver.address] as const;
  return create(encodeDeployData({ abi: escrowAbi, bytecode: escrowBytecode, args }));
}

export async function startChain(players: Address[], roundTripMs = ROUND_TRIP_MS): Promise<BusyChain> {
  const { chainId } = NETWORKS.base;
  const flags = `--chain-id ${chainId} --gas-limit ${BLOCK_GAS} --prune-history 64 --auto-impersonate --no-mining`;
  const node = await startAnvil(flags.split(" "));

  async function rpc<Result>(method: string, ...params: unknown[]): Promise<Result> {
    const { body } = await postJson(node.url, JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }));
    const { result, error } = JSON.parse(body) as { result: Result; error?: { message: string } };
    if (error) throw new Error(`${method} failed: ${error.message}`);
    return result;
  }

  const escrow = await deploy(rpc, players);
  const calls: BusyChain["calls"] = [];
  const blocks: Block[] = [];
  const provider = await startProvider(
    node.url,
    ({ method, params }) => void calls.push({ method, params, at: performance.now() }),
    roundTripMs,
  );

  let beat = { ms: HURRIED_MS, since: performance.now(), changed: new AbortController() };
  let isRunning = true;
  const beatsAt = (moment: number): number => (moment - beat.since) / beat.ms;

  function setBeat(ms: number): void {
    beat.changed.abort();
    beat = { ms, since: performance.now(), changed: new AbortController() };
  }

  /** Anvil's own miner does not say when it begins a block, and its interval slips by the time that each one takes. */
  async function mine(): Promise<void> {
    let time = Number((await rpc<{ timestamp: Hex }>("eth_getBlockByNumber", "latest", false)).timestamp);
    while (isRunning) {
      const { signal } = beat.changed;
      // A timer can fire a millisecond early, which would put the block in the beat before.
      const pauseMs = beat.ms * (1 - (beatsAt(performance.now()) % 1)) + 2;
      await sleep(pauseMs, undefined, { signal }).catch(() => {});
      if (signal.aborted) continue;
      const sealedAt = performance.now();
      time = Math.max(time, Math.floor(Date.now() / 1000));
      await rpc("evm_mine", time);
      const { number, gasUsed, transactions } = await rpc<Block>("eth_getBlockByNumber", "latest", false);
      if (transactions.length > 0) blocks.push({ number, sealedAt, gasUsed: Number(gasUsed), transactions });
    }
  }
  const mining = mine();

  async function stop(): Promise<void> {
    isRunning = false;
    beat.changed.abort();
    await mining;
    provider.stop();
    await node.stop();
  }
  return { chainId, escrow, url: provider.url, calls, blocks, rpc, setBeat, beatsAt, stop };
}
