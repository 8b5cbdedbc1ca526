// What `doctor` checks, other than mail.
import { formatUsdc } from "island-escrow";
import { describeFault } from "island-escrow/table";
import { formatEther, type LocalAccount, verifyMessage, withTimeout } from "viem";
import { askSite } from "../health/site-probe.ts";
import type { Context } from "../service/context.ts";
import { buyInOf } from "../service/lobby.ts";
import { LEAST_FREE_BYTES, LEAST_WEI, whyHostCannotPay } from "./alerts.ts";
import { ANSWER_MS, diskFreeBytesOf, fundsOf } from "./readings.ts";

/** Resolves with what it has found, or rejects with what is wrong and how to mend it. */
export type Checkup = () => Promise<string>;

/** Gives a fault that says nothing of itself the way to mend it. */
const advised = <Value>(work: () => Promise<Value>, advice: string): Promise<Value> =>
  withTimeout(work, { timeout: ANSWER_MS }).catch((fault: unknown) => {
    throw new Error(`${advice} The fault: ${describeFault(fault)}`);
  });

const oracleStatusOf = ({ oracle }: Context): ReturnType<Context["oracle"]["status"]> =>
  advised(() => oracle.status(), "The oracle does not answer. Start it, or correct ISLAND_ORACLE_URL.");

async function checkOracle(context: Context): Promise<string> {
  const { account, lobby, oracle } = context;
  const { escrow, chainId, referees, readOnly, ready, minBuyIn, maxBuyIn } = await oracleStatusOf(context);
  if (escrow !== oracle.deployment.escrow || chainId !== oracle.deployment.chainId)
    throw new Error(`The oracle serves ${escrow} on chain ${chainId}. Correct ISLAND_ESCROW or ISLAND_ORACLE_URL.`);
  if (!referees.includes(account.address)) throw new Error(`Add ${account.address} to the oracle's ISLAND_REFEREES.`);
  if (readOnly) throw new Error("The oracle can send nothing. Give it the operator's key.");
  if (!ready) throw new Error("The oracle is not ready. `island-escrow doctor` says why.");
  const refused = lobby.formats
    .map((format) => buyInOf(context, format))
    .find((one) => one < minBuyIn || one > maxBuyIn);
  if (refused === undefined) return "It is ready, and takes this referee's games.";
  const range = `${formatUsdc(minBuyIn)} to ${formatUsdc(maxBuyIn)}`;
  throw new Error(`The oracle refuses a buy-in of ${formatUsdc(refused)}. Set one from ${range}.`);
}

async function requireSigning(account: LocalAccount, whose: string): Promise<void> {
  const message = "island-referee doctor";
  const advice = `${whose} key does not sign. Check this machine's access to it.`;
  const signature = await advised(() => account.signMessage({ message }), advice);
  if (!(await verifyMessage({ address: account.address, message, signature }))) throw new Error(advice);
}

async function checkKeys(context: Context): Promise<string> {
  const { account, host } = context;
  await requireSigning(account, "The referee's");
  if (host) await requireSigning(host.account, "The host's");
  const { approver, operator } = await oracleStatusOf(context);
  if ([account.address, host?.account.address].includes(approver))
    throw new Error("The approver's key is on this machine, so a thief could pay anyone. Rotate to one that is not.");
  if (host?.account.address === operator)
    throw new Error("The host has the operator's key, so their transactions would clash. Give the host its own.");
  return `The referee signs as ${account.address}.`;
}

async function checkFunds(context: Context): Promise<string> {
  const { host } = context;
  const read = (address: LocalAccount["address"]): ReturnType<typeof fundsOf> =>
    advised(() => fundsOf(context, address), "The chain does not answer. Check ISLAND_RPC_URL.");
  const { operator } = await oracleStatusOf(context);
  const { wei } = await read(operator);
  const gas = `The operator ${operator} has ${formatEther(wei)} ETH.`;
  if (wei < LEAST_WEI) throw new Error(`${gas} Send it ETH for gas.`);
  if (!host) return gas;

  const funds = await read(host.account.address);
  const why = whyHostCannotPay(context, funds);
  if (why) throw new Error(why);
  return `${gas} The host has ${formatUsdc(funds.usdc)}.`;
}

async function checkSite({ publicUrl }: Context): Promise<string> {
  const advice = "It does not answer at REFEREE_PUBLIC_URL. Check that name's DNS record, the proxy and the firewall.";
  await advised(() => askSite(publicUrl()), advice);
  return "It answers at its public address.";
}

async function checkDisk(context: Context): Promise<string> {
  const bytes = await diskFreeBytesOf(context);
  const room = `It has ${Math.floor(bytes / 1e6)} MB free.`;
  if (bytes < LEAST_FREE_BYTES || !(await context.check("disk"))) throw new Error(`${room} Make room on it.`);
  return room;
}

export const checkupsOf = (context: Context): Record<string, Checkup> => ({
  oracle: () => checkOracle(context),
  keys: () => checkKeys(context),
  funds: () => checkFunds(context),
  site: () => checkSite(context),
  disk: () => checkDisk(context),
});
