// Runs every check in order. One that needs what an earlier one did not find is skipped.
import type { Address } from "viem";
import { type Check, check, failed, skipped } from "../audit/check.ts";
import { identify } from "../audit/contract.ts";
import { readSetup } from "../escrow/contract.ts";
import { type Chain, connect } from "../rpc/connection.ts";
import { chainErrorOf, explain } from "../rpc/errors.ts";
import { NETWORKS } from "../rpc/networks.ts";
import type { Settings } from "../settings/settings.ts";
import { checkDatabase, checkGas, checkKeys, checkSettings } from "./machine.ts";
import { ANOTHER_PROVIDER, checkLogCap, checkLogs, checkTime } from "./provider.ts";

export async function diagnose(settings: Settings): Promise<Check[]> {
  const escrow = settings.required("escrow");
  const urls = settings.required("rpcUrl");
  const checks = [checkSettings(settings)];

  /** A check that cannot finish has failed, and the others still run. `label` says which RPC URL it is about. */
  async function attempt(name: string, run: () => Promise<Check | Check[]>, label = ""): Promise<Check[]> {
    const found = [await run().catch((error: unknown) => unfinished(name, error))].flat();
    checks.push(...found.map((one) => ({ ...one, name: one.name + label })));
    return found;
  }

  let network = settings.optional("network");
  const working: { chain: Chain; url: string; label: string }[] = [];
  for (const [i, url] of urls.entries()) {
    const label = urls.length > 1 ? ` (RPC URL ${i + 1})` : "";
    try {
      const chain = await connect({ rpcUrls: [url], network });
      network = chain.network.name;
      working.push({ chain, url, label });
      checks.push(check(`chain id${label}`, [], `It is ${chain.network.chainId}, which is ${network}.`));
      await attempt("lag", () => checkTime(chain, url), label);
      await attempt("log cap", () => checkLogCap(chain, escrow), label);
    } catch (error) {
      checks.push(unconnected(`chain id${label}`, error));
    }
  }

  const chain = working[0]?.chain;
  if (!chain) checks.push(skipped("bytecode", "It needs an RPC URL that works."));
  const [bytecode] = chain ? await attempt("bytecode", () => checkContract(chain, escrow)) : [];
  if (chain && bytecode?.status === "passed") {
    for (const each of working) await attempt("logs", () => checkLogs(each.chain, each.url, escrow), each.label);
    const setup = readSetup({ client: chain.client, address: escrow });
    await attempt("keys", async () => checkKeys(settings, await setup));
    await attempt("gas", async () => checkGas(settings, chain, (await setup).operator));
  } else {
    checks.push(...["logs", "keys", "gas"].map((name) => skipped(name, "It needs the escrow.")));
  }

  const chainId = network && NETWORKS[network].chainId;
  if (chainId) await attempt("database", () => checkDatabase(settings, { chainId, escrow }));
  else checks.push(skipped("database", "It needs the chain id."));
  return checks;
}

const withAdvice = (error: unknown, advice: string): string => `${explain(error).replace(/\.$/, "")}. ${advice}`;

const unfinished = (name: string, error: unknown): Check =>
  failed(name, chainErrorOf(error) ? withAdvice(error, `Try again. ${ANOTHER_PROVIDER}`) : explain(error));

function unconnected(name: string, error: unknown): Check {
  const isOther = chainErrorOf(error)?.fault === "wrong_chain";
  const advice = isOther ? "Correct ISLAND_RPC_URL or ISLAND_NETWORK." : "Check ISLAND_RPC_URL, and the key in it.";
  return failed(name, withAdvice(error, advice));
}

async function checkContract(chain: Chain, escrow: Address): Promise<Check[]> {
  const advice = "Set ISLAND_ESCROW to the address in this network's deployment record.";
  return (await identify(chain, escrow)).checks.map((found) =>
    found.status === "failed" ? failed(found.name, `${found.details.join(" ")} ${advice}`) : found,
  );
}
