// One transaction from a person's own account: a deployment, a deposit, a refund. The operator's go through sender/.
import {
  type Address,
  type FeeValuesEIP1559,
  formatEther,
  formatTransactionReceipt,
  type Hex,
  keccak256,
  type LocalAccount,
  type TransactionReceipt,
} from "viem";
import { sleep } from "../protocol/time.ts";
import type { Chain } from "./connection.ts";
import { chainErrorOf, explain, sendRefusalOf } from "./errors.ts";

const PATIENCE_MS = 120_000;
const REBROADCAST_MS = 5_000;

interface CallRequest {
  to?: Address;
  data: Hex;
}

type Draft = CallRequest & FeeValuesEIP1559 & { type: "eip1559"; chainId: number; gas: bigint; nonce: number };

/** Simulates a call, and prices it. */
async function draft({ client }: Chain, from: Address, call: CallRequest): Promise<Draft> {
  const [gas, nonce, fees] = await Promise.all([
    client.estimateGas({ account: from, ...call, prepare: false }),
    client.getTransactionCount({ address: from, blockTag: "pending" }),
    client.estimateFeesPerGas(),
  ]);
  return {
    type: "eip1559",
    chainId: client.chain.id,
    ...call,
    gas: (gas * 5n) / 4n,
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

/** Broadcasts signed bytes until they are mined. A send can fail and still be mined, so only the receipt is believed. */
export async function seeThrough({ client, network }: Chain, raw: Hex): Promise<TransactionReceipt> {
  const hash = keccak256(raw);
  const started = Date.now();
  let complaint = "";
  for (let sentAt = 0; Date.now() - started < PATIENCE_MS; await sleep(network.blockMs)) {
    let unfunded = false;
    if (Date.now() - sentAt >= REBROADCAST_MS) {
      sentAt = Date.now();
      await client.request({ method: "eth_sendRawTransaction", params: [raw] }).catch((error: unknown) => {
        if (!chainErrorOf(error)) throw error;
        complaint = ` The provider said: ${explain(error)}`;
        unfunded = sendRefusalOf(error) === "unfunded";
      });
    }
    const receipt = await client.request({ method: "eth_getTransactionReceipt", params: [hash] });
    if (receipt?.status === "0x1") return formatTransactionReceipt(receipt);
    if (receipt) throw new Error(`Transaction ${hash} was mined, but reverted.`);
    if (unfunded) throw new Error("The account has too little ETH to pay for gas.");
  }
  throw new Error(
    `Transaction ${hash} is not mined yet. It still may be, so look it up before you try again.${complaint}`,
  );
}

export async function transact(chain: Chain, account: LocalAccount, call: CallRequest): Promise<TransactionReceipt> {
  return seeThrough(chain, await prepare(chain, account, call));
}
