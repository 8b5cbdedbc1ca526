import { Keystore } from "ox";
import type { LocalAccount } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { readJson, UsageError } from "../app/files.ts";
import { type Role, type SettingName, type Settings, variableOf } from "../app/settings.ts";
import { askSecret, hasTerminal } from "./terminal.ts";

/** The settings that a command needs in order to sign as `role`. */
export const keySettings = (role: Role): SettingName[] => [`${role}Key`, `${role}Keystore`, "keystorePassword"];

export const hasKey = (settings: Settings, role: Role): boolean =>
  settings.has(`${role}Key`) || settings.has(`${role}Keystore`);

export async function loadAccount(settings: Settings, role: Role): Promise<LocalAccount> {
  const [key, keystore] = [variableOf(`${role}Key`), variableOf(`${role}Keystore`)];
  const path = settings.optional(`${role}Keystore`);
  if (!hasKey(settings, role))
    throw new UsageError(`The ${role}'s key is not set. Give ${key} or ${keystore}, in the environment or in .env.`);
  if (!path) return settings.required(`${role}Key`);
  if (settings.has(`${role}Key`)) throw new UsageError(`Both ${key} and ${keystore} are set. Keep one.`);

  // The format calls this field `crypto`. ethers and older wallets write `Crypto`.
  const { Crypto, ...rest } = (readJson(path, keystore) ?? {}) as Partial<Keystore.Keystore> & {
    Crypto?: Keystore.Keystore["crypto"];
  };
  const file = { crypto: Crypto, ...rest } as Keystore.Keystore;
  if (!file.crypto?.kdfparams) throw new UsageError(`${keystore} is not a version 3 keystore file.`);

  const asked = hasTerminal() && !settings.has("keystorePassword");
  const password = asked
    ? await askSecret(`Password of the ${role}'s keystore`)
    : settings.required("keystorePassword");
  try {
    return privateKeyToAccount(Keystore.decrypt(file, await Keystore.toKeyAsync(file, { password })));
  } catch {
    throw new UsageError(`${keystore} cannot be decrypted: the password is wrong, or the file is damaged.`);
  }
}
