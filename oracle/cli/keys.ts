// A role's key: a private key, a keystore file or a key in AWS KMS, whichever its settings name.
import type { Address, LocalAccount } from "viem";
import { awsVariables } from "../app/aws-variables.ts";
import { UsageError } from "../app/files.ts";
import { notSet, readEnvFile, type Role, ROLES, type SettingName, type Settings, variableOf } from "../app/settings.ts";
import { kmsAccount, KmsError } from "../kms/index.ts";
import { inWords } from "../protocol/text.ts";
import { openKeystore, readKeystore } from "./keystore.ts";
import type { Need } from "./needs.ts";
import { hasTerminal } from "./terminal.ts";

const formsOf = (role: Role): SettingName[] => [`${role}Key`, `${role}Keystore`, `${role}KmsKey`];

/** The approver's KMS setting exists only to be refused, so it is never suggested. */
const offeredFor = (role: Role): SettingName[] => formsOf(role).filter((name) => name !== "approverKmsKey");

/** The settings that a command reads in order to sign as `role`. */
export const keySettings = (role: Role): SettingName[] => [...offeredFor(role), "keystorePassword"];

export const hasKey = (settings: Settings, role: Role): boolean => formsOf(role).some((name) => settings.has(name));

function noKey(roles: Role[], otherwise = ""): string {
  const variables = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(
    roles.flatMap(offeredFor).map(variableOf),
  );
  const whose = roles.map((role) => `${role}'s`).join(" or the ");
  return `The ${whose} key is not set. Give ${variables}, in the environment or in .env${otherwise && `, or ${otherwise}`}.`;
}

/** The key of the first of `roles` that has one, with its password where nobody can be asked for that. */
export function needKey(roles: Role[], otherwise?: string): Need {
  return {
    settings: roles.flatMap(keySettings),
    missing(settings) {
      const role = roles.find((role) => hasKey(settings, role));
      if (!role) return [noKey(roles, otherwise)];
      const isKeystore = settings.nearest(formsOf(role)).includes(`${role}Keystore`);
      return isKeystore && !hasTerminal() && !settings.has("keystorePassword") ? [notSet("keystorePassword")] : [];
    },
  };
}

export const loadAccount = (settings: Settings, role: Role): Promise<LocalAccount> =>
  loadOneOf(
    settings,
    role,
    formsOf(role).filter((name) => settings.has(name)),
  );

/** Lets a key be given for one run, over a key of another form in .env. Only for where its address is checked or shown. */
export const loadNearestAccount = (settings: Settings, role: Role): Promise<LocalAccount> =>
  loadOneOf(settings, role, settings.nearest(formsOf(role)));

async function loadOneOf(settings: Settings, role: Role, given: SettingName[]): Promise<LocalAccount> {
  if (given.length === 0) throw new UsageError(noKey([role]));
  if (given.length > 1)
    throw new UsageError(`${given.length === 2 ? "Both " : ""}${inWords(given.map(variableOf))} are set. Keep one.`);
  if (given.includes(`${role}Keystore`)) return openKeystore(settings, role);
  if (given.includes(`${role}KmsKey`)) return openKmsKey(settings, role);
  return settings.required(`${role}Key`);
}

async function openKmsKey(settings: Settings, role: Role): Promise<LocalAccount> {
  const keyId = settings.required(`${role}KmsKey`);
  // The SDK reads the environment alone, and people keep its variables in .env beside ours.
  Object.assign(process.env, awsVariables(readEnvFile(), process.env));
  return kmsAccount({ keyId }).catch((error: unknown) => {
    if (!(error instanceof KmsError)) throw error;
    throw new KmsError(error.fault, `${variableOf(`${role}KmsKey`)} cannot be used. ${error.message}`);
  });
}

/** Whose key a setting holds, as far as that shows without a password. A setting that cannot be read holds none. */
function localHolder(settings: Settings, name: `${Role}Key` | `${Role}Keystore`): Address | undefined {
  try {
    const value = settings.optional(name);
    return typeof value === "string" ? readKeystore(value, name).address : value?.address;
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

const approverKeyIn = (name: SettingName): UsageError =>
  new UsageError(
    `${variableOf(name)} holds the approver's key. A machine with both keys could pay out alone, so keep that key elsewhere.`,
  );

/** For the oracle's machine. With `approver`, it also finds that key under another role's name. */
export async function refuseApproverKey(settings: Settings, approver?: Address): Promise<void> {
  const named = formsOf("approver").find((name) => settings.has(name));
  if (named) throw approverKeyIn(named);
  if (!approver) return;
  for (const role of ROLES) {
    for (const name of [`${role}Key`, `${role}Keystore`] as const)
      if (localHolder(settings, name) === approver) throw approverKeyIn(name);
    if ((await kmsHolder(settings, role)) === approver) throw approverKeyIn(`${role}KmsKey`);
  }
}
