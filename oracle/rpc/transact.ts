// One transaction from a person's own account: a deployment, a deposit, a refund. The operator's go through sender/.
import {
  type Address,
  type FeeValuesEIP1559,
  formatEther,
  type Hex,
  type LocalAccount,
  type TransactionReceipt,
  withRetry,
} from "viem";
import { readNoOlderThanHead } from "./blocks.ts";
import type { Chain } from "./connection.ts";
import { NonceTaken, seeThrough } from "./see-through.ts";

/** How often a call is signed anew, where another transaction of the account has taken its nonce. */
const MOST_NEW_NONCES = 3;

interface CallRequest {
  to?: Address;
  data: Hex;
}

type Draft = CallRequest & FeeValuesEIP1559 & { type: "eip1559"; chainId: number; gas: bigint; nonce: number };

/** "pending" counts the transactions that wait, but it names no block, so a node that lags can answer it too low. */
export async function readNextNonce({ client }: Chain, address: Address): Promise<number> {
  const counts = await Promise.all([
    client.getTransactionCount({ address, blockTag: "latest" }),
    client.getTransactionCount({ address, blockTag: "pending" }),
  ]);
  return Math.max(...counts);
}

/** Simulates a call, and prices it. */
async function draft(chain: Chain, from: Address, call: CallRequest): Promise<Draft> {
  const { client } = chain;
  await readNoOlderThanHead(chain);
  const [gas, nonce, fees] = await Promise.all([
    client.request({ method: "eth_estimateGas", params: [{ from, ...call }, "latest"] }),
    readNextNonce(chain, from),
    client.estimateFeesPerGas(),
  ]);
  return {
    type: "eip1559",
    chainId: client.chain.id,
    ...call,
    gas: (BigInt(gas) * 5n) / 4n,
    nonce,
    ...fees,
    maxFeePerGas: fees.maxFeePerGas * 2n,
  };
}

/** The most that a call's gas can cost now, in wei, without Base's L1 data fee. Throws where `from` has less. */
export async function requireGas(chain: Chain, from: Address, call: CallRequest): Promise<bigint> {
  const { gas, maxFeePerGas } = await draft(chain, from, call);
  const [cost, balance] = [gas * maxFeePerGas, await chain.client.getBalance({ address: from })];
  if (balance >= cost) return cost;
  throw new Error(
    `${from} has ${formatEther(balance)} ETH on ${chain.network.name}, and the gas may cost ${formatEther(cost)}. Send it ETH, and try again.`,
  );
}

/** Simulates a call, and signs it. Nothing is sent. */
export async function prepare(chain: Chain, account: LocalAccount, call: CallRequest): Promise<Hex> {
  return account.signTransaction(await draft(chain, account.address, call));
}

/** Resolves once the call is mined. From then on, the chain's reads show it. */
export function transact(chain: Chain, account: LocalAccount, call: CallRequest): Promise<TransactionReceipt> {
  return withRetry(async () => seeThrough(chain, await prepare(chain, account, call)), {
    retryCount: MOST_NEW_NONCES,
    shouldRetry: ({ error }) => error instanceof NonceTaken,
  });
}
