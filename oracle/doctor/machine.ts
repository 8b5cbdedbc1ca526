// The checks of what this machine holds: its settings, its key, that key's gas, and its database.
import { type Address, formatEther, formatGwei } from "viem";
import { DEFAULTS } from "../app/defaults.ts";
import { type Check, check, count, skipped } from "../audit/check.ts";
import type { EscrowSetup } from "../escrow/contract.ts";
import type { Deployment } from "../protocol/typed-data.ts";
import { readBlock } from "../rpc/blocks.ts";
import type { Chain } from "../rpc/connection.ts";
import { explain } from "../rpc/errors.ts";
import { databaseOf } from "../settings/database.ts";
import { hasKey, loadAccount } from "../settings/keys/load.ts";
import { refuseApproverKey } from "../settings/keys/refuse-approver.ts";
import { missingOf } from "../settings/needs.ts";
import { optionsOf, SERVE_SETTINGS } from "../settings/serve-options.ts";
import { type SettingName, SETTINGS, type Settings } from "../settings/settings.ts";
import { inspectDatabase } from "../store/inspect.ts";

/** Names every setting that is missing or wrong, where `serve` stops at the first wrong one. */
export function checkSettings(settings: Settings): Check {
  const reads = (Object.keys(SETTINGS) as SettingName[]).map((name) => () => settings.optional(name));
  const failures = [...reads, () => optionsOf(settings)].flatMap((read) => {
    try {
      read();
      return [];
    } catch (error) {
      return [explain(error)];
    }
  });
  return check(
    "settings",
    [...new Set([...missingOf(SERVE_SETTINGS, settings), ...failures])],
    "They are valid, and serve has all that it needs.",
  );
}

export async function checkKeys(settings: Settings, { operator, approver }: EscrowSetup): Promise<Check> {
  await refuseApproverKey(settings, approver);
  if (!hasKey(settings, "operator"))
    return skipped(
      "keys",
      `There is no operator's key here, so serve is a read-only index. The operator is ${operator}.`,
    );
  const { address, signMessage } = await loadAccount(settings, "operator");
  // AWS may show a key that it will not sign with. No contract and no oracle takes this text for anything.
  await signMessage({ message: "island-escrow doctor: can this key sign?" });
  const wrong = `The operator's key here is that of ${address}, but the escrow's operator is ${operator}. Give that key, or check ISLAND_ESCROW.`;
  return check(
    "keys",
    address === operator ? [] : [wrong],
    `The key of the operator ${operator} ${settings.has("operatorKmsKey") ? "signs in AWS KMS" : "is here"}, and that of the approver ${approver} is not here.`,
  );
}

export async function checkGas(settings: Settings, chain: Chain, operator: Address): Promise<Check> {
  if (!hasKey(settings, "operator")) return skipped("gas", "A read-only index pays for nothing.");
  const least = settings.optional("lowGasEth") ?? DEFAULTS.lowGas;
  const ceiling = settings.optional("maxFeeGwei") ?? DEFAULTS.maxFeePerGas;
  const [balance, head] = await Promise.all([
    chain.client.getBalance({ address: operator }),
    readBlock(chain, "latest"),
  ]);
  const baseFee = BigInt(head.baseFee);

  const found = `The operator has ${formatEther(balance)} ETH.`;
  const failures = [];
  if (balance === 0n || balance < least)
    failures.push(`${found} Send ${operator} ETH on ${chain.network.name}, until it has over ${formatEther(least)}.`);
  if (baseFee > ceiling) {
    failures.push(
      `Gas costs ${formatGwei(baseFee)} gwei, and the oracle bids ${formatGwei(ceiling)} at most. Raise ISLAND_MAX_FEE_GWEI.`,
    );
  }
  return check("gas", failures, found);
}

export async function checkDatabase(settings: Settings, deployment: Deployment): Promise<Check> {
  const found = await inspectDatabase(databaseOf(settings), deployment);
  return check(
    "database",
    [],
    "unused" in found
      ? `${found.engine}, not used yet. serve will set it up.`
      : `${found.engine} at schema ${found.schema}, with ${count(found.messages, "message")} for this escrow.`,
  );
}
