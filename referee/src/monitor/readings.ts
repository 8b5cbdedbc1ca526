// Takes the readings. That is done once a minute, so that `status` and a scrape cost nothing.
import { statfs } from "node:fs/promises";
import { type Address, erc20Abi, withTimeout } from "viem";
import type { Context, Readings } from "../service/context.ts";

export const ANSWER_MS = 10_000;

export type Funds = NonNullable<Readings["hostFunds"]>;

export async function fundsOf({ chain, token }: Context, address: Address): Promise<Funds> {
  const [usdc, wei] = await Promise.all([
    chain.client.readContract({ address: token, abi: erc20Abi, functionName: "balanceOf", args: [address] }),
    chain.client.getBalance({ address }),
  ]);
  return { usdc, wei };
}

export async function diskFreeBytesOf({ databaseFile }: Context): Promise<number> {
  const { bavail, bsize } = await statfs(databaseFile);
  return bavail * bsize;
}

export async function takeReadings(context: Context): Promise<void> {
  const { readings, host, oracle, onError } = context;
  const status = await withTimeout(() => oracle.status(), { timeout: ANSWER_MS }).catch(onError);
  readings.oracleMisses = status?.ready ? 0 : readings.oracleMisses + 1;
  readings.diskFreeBytes = await diskFreeBytesOf(context);
  if (host) await fundsOf(context, host.account.address).then((funds) => (readings.hostFunds = funds), onError);
}
