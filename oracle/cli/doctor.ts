import type { Address } from "viem";
import { loadSettings, type Settings } from "../app/settings.ts";
import { type Check, check, failed, skipped } from "../audit/check.ts";
import { identify } from "../audit/contract.ts";
import { readSetup } from "../escrow/contract.ts";
import { type Chain, connect } from "../rpc/connection.ts";
import { chainErrorOf, explain } from "../rpc/errors.ts";
import { NETWORKS } from "../rpc/networks.ts";
import { reportChecks } from "./checks.ts";
import { CHAIN_NEEDS, command, type Flags, jsonOption } from "./command.ts";
import { checkDatabase, checkGas, checkKeys, checkSettings } from "./doctor/machine.ts";
import { ANOTHER_PROVIDER, checkLogCap, checkLogs, checkTime } from "./doctor/provider.ts";
import { canWait } from "./needs.ts";
import { SERVE_SETTINGS } from "./serve.ts";

export const doctor = command(
  "doctor",
  "Check all that serve needs, and say how to fix what is wrong. It changes nothing.",
  // With the escrow in reach, all else that serve lacks is one of the findings.
  [...CHAIN_NEEDS, ...SERVE_SETTINGS.map(canWait)],
)
  .addOption(jsonOption())
  .action(async (flags: Flags) => {
    const settings = loadSettings(flags);
    const escrow = settings.required("escrow");
    reportChecks(flags, { checks: await diagnose(settings) }, [`The oracle of ${escrow}, on this machine`]);
  });

/** A check that cannot finish has failed, and the others still run. */
async function attempt(name: string, run: () => Promise<Check | Check[]>): Promise<Check[]> {
  try {
    return [await run()].flat();
  } catch (error) {
    const said = explain(error).replace(/\.$/, "");
    return [failed(name, chainErrorOf(error) ? `${said}. Try again. ${ANOTHER_PROVIDER}` : explain(error))];
  }
}

export async function diagnose(settings: Settings): Promise<Check[]> {
  const [escrow, urls] = [settings.required("escrow"), settings.required("rpcUrl")];
  const checks = [checkSettings(settings)];
  const add = (i: number, found: Check[]): number =>
    checks.push(...found.map((one) => (urls.length > 1 ? { ...one, name: `${one.name} (RPC URL ${i + 1})` } : one)));

  let network = settings.optional("network");
  const chains = new Map<number, Chain>();
  for (const [i, url] of urls.entries()) {
    try {
      const chain = await connect({ rpcUrls: [url], network });
      network = chain.network.name;
      chains.set(i, chain);
      add(i, [check("chain id", [], `It is ${chain.network.chainId}, which is ${network}.`)]);
      add(i, await attempt("lag", () => checkTime(chain, url)));
      add(i, await attempt("log cap", () => checkLogCap(chain, escrow)));
    } catch (error) {
      const isOther = chainErrorOf(error)?.fault === "wrong_chain";
      const advice = isOther ? "Correct ISLAND_RPC_URL or ISLAND_NETWORK." : "Check ISLAND_RPC_URL, and the key in it.";
      add(i, [failed("chain id", `${explain(error).replace(/\.$/, "")}. ${advice}`)]);
    }
  }

  const [chain] = chains.values();
  const contract = chain
    ? await attempt("bytecode", () => checkContract(chain, escrow))
    : [skipped("bytecode", "It needs an RPC URL that works.")];
  checks.push(...contract);
  if (chain && contract[0]?.status === "passed") {
    for (const [i, each] of chains) add(i, await attempt("logs", () => checkLogs(each, urls[i] as string, escrow)));
    const setup = readSetup({ client: chain.client, address: escrow });
    checks.push(...(await attempt("keys", async () => checkKeys(settings, await setup))));
    checks.push(...(await attempt("gas", async () => checkGas(settings, chain, (await setup).operator))));
  } else {
    checks.push(...["logs", "keys", "gas"].map((name) => skipped(name, "It needs the escrow.")));
  }

  if (!network) return [...checks, skipped("database", "It needs the chain id.")];
  const deployment = { chainId: NETWORKS[network].chainId, escrow };
  return [...checks, ...(await attempt("database", () => checkDatabase(settings, deployment)))];
}

async function checkContract(chain: Chain, escrow: Address): Promise<Check[]> {
  const advice = "Set ISLAND_ESCROW to the address in this network's deployment record.";
  return (await identify(chain, escrow)).checks.map((found) =>
    found.status === "failed" ? failed(found.name, `${found.details.join(" ")} ${advice}`) : found,
  );
}
