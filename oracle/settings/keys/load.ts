// A role's key: a private key, a keystore file or a key in AWS KMS, whichever its settings name.
import type { LocalAccount } from "viem";
import { kmsAccount, KmsError } from "../../kms/index.ts";
import { inWords } from "../../protocol/text.ts";
import { readEnvFile, UsageError } from "../files.ts";
import type { Need } from "../needs.ts";
import { notSet, type Role, type SettingName, type Settings, variableOf } from "../settings.ts";
import { awsVariables } from "./aws-variables.ts";
import { openKeystore } from "./keystore.ts";

export const formsOf = (role: Role): SettingName[] => [`${role}Key`, `${role}Keystore`, `${role}KmsKey`];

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
      const canUnlock = settings.has("keystorePassword") || settings.askSecret;
      return isKeystore && !canUnlock ? [notSet("keystorePassword")] : [];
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

/** Who pays the gas of a deployment or a rotation: the deployer, or else the operator. */
export const loadPayer = (settings: Settings): Promise<LocalAccount> =>
  loadAccount(settings, hasKey(settings, "deployer") ? "deployer" : "operator");

export const PAYER_NEED = needKey(["deployer", "operator"]);

async function loadOneOf(settings: Settings, role: Role, given: SettingName[]): Promise<LocalAccount> {
  if (given.length === 0) throw new UsageError(noKey([role]));
  if (given.length > 1)
    throw new UsageError(
      `${given.length === 2 ? "Both " : ""}${inWords(given.map(settings.variableOf))} are set. Keep one.`,
    );
  if (given.includes(`${role}Keystore`)) return openKeystore(settings, role);
  if (given.includes(`${role}KmsKey`)) return openKmsKey(settings, role);
  return settings.required(`${role}Key`);
}

export async function openKmsKey(settings: Settings, role: Role): Promise<LocalAccount> {
  const keyId = settings.required(`${role}KmsKey`);
  // The SDK reads the environment alone, and people keep its variables in .env beside ours.
  Object.assign(process.env, awsVariables(readEnvFile(), process.env));
  return kmsAccount({ keyId }).catch((error: unknown) => {
    if (!(error instanceof KmsError)) throw error;
    throw new KmsError(error.fault, `${settings.variableOf(`${role}KmsKey`)} cannot be used. ${error.message}`);
  });
}
