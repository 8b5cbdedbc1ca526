import * as Keystore from "ox/Keystore";
import { type Address, getAddress, type LocalAccount } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { readJson, UsageError } from "../app/files.ts";
import { type Role, ROLES, type SettingName, type Settings, variableOf } from "../app/settings.ts";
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

  const file = readKeystore(path, keystore);
  const asked = hasTerminal() && !settings.has("keystorePassword");
  const password = asked
    ? await askSecret(`Password of the ${role}'s keystore`)
    : settings.required("keystorePassword");
  const account = await Keystore.toKeyAsync(file, { password })
    .then((derived) => privateKeyToAccount(Keystore.decrypt(file, derived)))
    .catch(() => {
      throw new UsageError(`${keystore} cannot be decrypted: the password is wrong, or the file is damaged.`);
    });
  // The format's MAC leaves out the IV, so a file that is damaged there decrypts to some other key.
  if (file.address && file.address !== account.address)
    throw new UsageError(`${keystore} is damaged: it names ${file.address}, but does not hold that key.`);
  return account;
}

function readKeystore(path: string, name: string): Keystore.Keystore & { address?: Address } {
  // The format calls this field `crypto`. ethers and older wallets write `Crypto`.
  const { Crypto, address, ...rest } = (readJson(path, name) ?? {}) as Partial<Keystore.Keystore> & {
    Crypto?: Keystore.Keystore["crypto"];
    address?: unknown;
  };
  const file = { crypto: Crypto, ...rest } as Keystore.Keystore;
  if (!file.crypto?.kdfparams) throw new UsageError(`${name} is not a version 3 keystore file.`);
  const digits = /^(?:0x)?([0-9a-f]{40})$/i.exec(String(address))?.[1];
  return { ...file, address: digits === undefined ? undefined : getAddress(`0x${digits.toLowerCase()}`) };
}

/** Whose key a setting holds, as far as that shows without a password. A setting that cannot be read holds none. */
function holderOf(settings: Settings, name: `${Role}Key` | `${Role}Keystore`): Address | undefined {
  try {
    const value = settings.optional(name);
    return typeof value === "string" ? readKeystore(value, name).address : value?.address;
  } catch {
    return undefined;
  }
}

/** For the oracle's machine. With `approver`, it also finds that key under another role's name. */
export function refuseApproverKey(settings: Settings, approver?: Address): void {
  const found = ROLES.flatMap((role) => [`${role}Key`, `${role}Keystore`] as const).find((name) =>
    name.startsWith("approver") ? settings.has(name) : approver && holderOf(settings, name) === approver,
  );
  if (!found) return;
  throw new UsageError(
    `${variableOf(found)} holds the approver's key. A machine with both keys could pay out alone, so keep that key elsewhere.`,
  );
}
