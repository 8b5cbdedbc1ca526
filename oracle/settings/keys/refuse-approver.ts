// A machine with both the operator's key and the approver's could pay out alone.
import type { Address } from "viem";
import { KmsError } from "../../kms/index.ts";
import { UsageError } from "../files.ts";
import { type Role, ROLES, type SettingName, type Settings } from "../settings.ts";
import { readKeystore } from "./keystore.ts";
import { formsOf, openKmsKey } from "./load.ts";

/** Whose key a setting holds, as far as that shows without a password. A setting that cannot be read holds none. */
async function localHolder(settings: Settings, name: `${Role}Key` | `${Role}Keystore`): Promise<Address | undefined> {
  try {
    const value = settings.optional(name);
    return typeof value === "string" ? (await readKeystore(value, name)).address : value?.address;
  } catch {
    return undefined;
  }
}

/** A KMS key that cannot be read now may still sign, now or later. So it is not passed over. */
async function kmsHolder(settings: Settings, role: Role): Promise<Address | undefined> {
  if (!settings.has(`${role}KmsKey`)) return undefined;
  try {
    return (await openKmsKey(settings, role)).address;
  } catch (error) {
    if (!(error instanceof KmsError) || role === "operator") throw error;
    const why = "serve reads that key only to see that it is not the approver's, so you can also take the setting out.";
    throw new KmsError(error.fault, `${error.message} ${why}`);
  }
}

const approverKeyIn = ({ variableOf }: Settings, name: SettingName): UsageError =>
  new UsageError(
    `${variableOf(name)} holds the approver's key. A machine with both keys could pay out alone, so keep that key elsewhere.`,
  );

/** For the oracle's machine. With `approver`, it also finds that key under another role's name. */
export async function refuseApproverKey(settings: Settings, approver?: Address): Promise<void> {
  const named = formsOf("approver").find((name) => settings.has(name));
  if (named) throw approverKeyIn(settings, named);
  if (!approver) return;
  for (const role of ROLES) {
    for (const name of [`${role}Key`, `${role}Keystore`] as const)
      if ((await localHolder(settings, name)) === approver) throw approverKeyIn(settings, name);
    if ((await kmsHolder(settings, role)) === approver) throw approverKeyIn(settings, `${role}KmsKey`);
  }
}
