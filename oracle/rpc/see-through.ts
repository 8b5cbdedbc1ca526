// A person's signed transaction, from its broadcast to its receipt.
import {
  type Address,
  formatTransactionReceipt,
  type Hex,
  keccak256,
  parseTransaction,
  recoverTransactionAddress,
  toHex,
  type TransactionReceipt,
  type TransactionSerialized,
} from "viem";
import { sleep } from "../protocol/time.ts";
import { readBlock } from "./blocks.ts";
import type { Chain } from "./connection.ts";
import { ChainError, chainErrorOf, sendRefusalOf } from "./errors.ts";
import { firstWhere } from "./search.ts";

const PATIENCE_MS = 120_000;
const REBROADCAST_MS = 2_000;

interface Signed {
  hash: Hex;
  from: Address;
  to: Address | undefined;
  data: Hex | undefined;
  nonce: number;
}

/** Another transaction was mined with this one's nonce. So this one never will be, and its call can be signed again. */
export class NonceTaken extends Error {
  constructor({ hash, from, nonce }: Signed) {
    super(`Transaction ${hash} cannot be mined, since another of ${from} has used its nonce, ${nonce}.`);
  }
}

async function readSigned(raw: Hex): Promise<Signed> {
  const { to, data, nonce = 0 } = parseTransaction(raw);
  const from = await recoverTransactionAddress({ serializedTransaction: raw as TransactionSerialized });
  return { hash: keccak256(raw), from, to: to ?? undefined, data, nonce };
}

/** Broadcasts signed bytes until they are mined. A send can fail and still be mined, so only the chain is believed. */
export async function seeThrough(chain: Chain, raw: Hex): Promise<TransactionReceipt> {
  const { client, network } = chain;
  const signed = await readSigned(raw);
  const { hash } = signed;
  const started = Date.now();
  let complaint = "";

  /** A provider that fails now says nothing of a transaction that it may have already. */
  function bear(error: unknown): ChainError {
    const failure = chainErrorOf(error);
    if (!failure) throw error;
    complaint = ` The provider said: ${failure.message}`;
    return failure;
  }

  const broadcast = (): Promise<ChainError | undefined> =>
    client.request({ method: "eth_sendRawTransaction", params: [raw] }).then(() => undefined, bear);

  for (let sentAt = 0; Date.now() - started < PATIENCE_MS; await sleep(network.blockMs)) {
    const isDue = Date.now() - sentAt >= REBROADCAST_MS;
    if (isDue) sentAt = Date.now();
    const refusal = isDue ? sendRefusalOf(await broadcast()) : undefined;

    const receipt = await client.request({ method: "eth_getTransactionReceipt", params: [hash] }).catch(bear);
    if (receipt instanceof ChainError) continue;
    if (receipt) {
      client.readNoOlderThan(Number(receipt.blockNumber));
      if (receipt.status === "0x1") return formatTransactionReceipt(receipt);
      throw await revertOf(chain, signed);
    }
    if (refusal === "unfunded") throw new Error("The account has too little ETH to pay for gas.");
    if (refusal === "known") await requireNonceNotTaken(chain, signed).catch(bear);
  }
  throw new Error(
    `Transaction ${hash} is not mined yet. It still may be, so look it up before you try again.${complaint}`,
  );
}

/** A spent nonce with no receipt may only be a node that lags. The block that spent the nonce settles it. */
async function requireNonceNotTaken(chain: Chain, signed: Signed): Promise<void> {
  const { client } = chain;
  const isSpentBy = async (blockNumber: bigint): Promise<boolean> =>
    (await client.getTransactionCount({ address: signed.from, blockNumber })) > signed.nonce;

  const head = BigInt((await readBlock(chain, "latest")).number);
  const spentIn = await firstWhere(head, isSpentBy);
  if (spentIn > head) return;
  const block = await client.request({ method: "eth_getBlockByNumber", params: [toHex(spentIn), false] });
  if (!block || (block.transactions as Hex[]).includes(signed.hash)) return;
  client.readNoOlderThan(Number(spentIn));
  throw new NonceTaken(signed);
}

/** A receipt gives no reason, so the call is tried once more. What made it fail most likely still does. */
async function revertOf({ client }: Chain, { hash, from, to, data }: Signed): Promise<ChainError> {
  const failure = await client
    .request({ method: "eth_call", params: [{ from, to, data }, "latest"] })
    .then(() => undefined, chainErrorOf);
  const reason = failure?.fault === "reverted" ? ` ${failure.message}` : "";
  return new ChainError("reverted", `Transaction ${hash} was mined, but reverted.${reason}`);
}
