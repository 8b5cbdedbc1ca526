// One transaction from a person's own account: a deployment, a deposit, a refund. The operator's go through sender/.
import {
  type Address,
  formatTransactionReceipt,
  type Hex,
  keccak256,
  type LocalAccount,
  type TransactionReceipt,
} from "viem";
import { sleep } from "../protocol/time.ts";
import { chainErrorOf, explain } from "./errors.ts";
import type { Chain } from "./rpc.ts";

const PATIENCE_MS = 120_000;
const REBROADCAST_MS = 5_000;

/** Simulates a call, and signs it. Nothing is sent. */
export async function prepare(
  { client }: Chain,
  account: LocalAccount,
  call: { to?: Address; data: Hex },
): Promise<Hex> {
  const [gas, nonce, fees] = await Promise.all([
    client.estimateGas({ account: account.address, ...call, prepare: false }),
    client.getTransactionCount({ address: account.address, blockTag: "pending" }),
    client.estimateFeesPerGas(),
  ]);
  return account.signTransaction({
    type: "eip1559",
    chainId: client.chain.id,
    ...call,
    gas: (gas * 5n) / 4n,
    nonce,
    ...fees,
    maxFeePerGas: fees.maxFeePerGas * 2n,
  });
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
        unfunded = isUnfunded(error);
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

export async function transact(
  chain: Chain,
  account: LocalAccount,
  call: { to?: Address; data: Hex },
): Promise<TransactionReceipt> {
  return seeThrough(chain, await prepare(chain, account, call));
}

export const isUnfunded = (error: unknown): boolean => /insufficient funds|enough funds/i.test(explain(error));
