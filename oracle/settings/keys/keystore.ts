import * as Keystore from "ox/Keystore";
import { type Address, getAddress, type LocalAccount } from "viem";
import { UsageError } from "../files.ts";
import { readJson } from "../json-files.ts";
import type { Role, Settings } from "../settings.ts";
import { localAccount } from "./local.ts";

export async function openKeystore(settings: Settings, role: Role): Promise<LocalAccount> {
  const [path, keystore] = [settings.required(`${role}Keystore`), settings.variableOf(`${role}Keystore`)];
  const file = await readKeystore(path, keystore);
  const password =
    settings.askSecret && !settings.has("keystorePassword")
      ? await settings.askSecret(`Password of the ${role}'s keystore`)
      : settings.required("keystorePassword");
  const account = await Keystore.toKeyAsync(file, { password })
    .then((derived) => localAccount(Keystore.decrypt(file, derived)))
    .catch(() => {
      throw new UsageError(`${keystore} cannot be decrypted: the password is wrong, or the file is damaged.`);
    });
  // The format's MAC leaves out the IV, so a file that is damaged there decrypts to some other key.
  if (file.address && file.address !== account.address)
    throw new UsageError(`${keystore} is damaged: it names ${file.address}, but does not hold that key.`);
  return account;
}

export async function readKeystore(path: string, name: string): Promise<Keystore.Keystore & { address?: Address }> {
  // The format calls this field `crypto`. ethers and older wallets write `Crypto`.
  const { Crypto, address, ...rest } = ((await readJson(path, name)) ?? {}) as Partial<Keystore.Keystore> & {
    Crypto?: Keystore.Keystore["crypto"];
    address?: unknown;
  };
  const file = { crypto: Crypto, ...rest } as Keystore.Keystore;
  if (!file.crypto?.kdfparams) throw new UsageError(`${name} is not a version 3 keystore file.`);
  const digits = /^(?:0x)?([0-9a-f]{40})$/i.exec(String(address))?.[1];
  return { ...file, address: digits === undefined ? undefined : getAddress(`0x${digits.toLowerCase()}`) };
}
