// The keys that the referee holds. Each is a private key, a keystore or a key in AWS KMS, as the oracle's are.
import { hasKey, loadAccount, loadSettings, type Settings } from "island-escrow/settings";
import type { LocalAccount } from "viem";
import { askPassword, isAtTerminal } from "./ask.ts";

/** To the escrow, the host is a player. */
const HOST_VARIABLES = {
  playerKey: "REFEREE_HOST_KEY",
  playerKeystore: "REFEREE_HOST_KEYSTORE",
  playerKmsKey: "REFEREE_HOST_KMS_KEY",
};

/** The settings that island-escrow reads: those of the keys, and those of the oracle. */
export function escrowSettings(): Settings {
  const askSecret = (question: string): Promise<string> => askPassword(question.replace("player", "host"));
  return loadSettings({}, isAtTerminal ? askSecret : undefined, HOST_VARIABLES);
}

export interface Keys {
  account: LocalAccount;
  hostAccount: LocalAccount | undefined;
}

export async function loadKeys(): Promise<Keys> {
  const settings = escrowSettings();
  const account = await loadAccount(settings, "referee");
  return { account, hostAccount: hasKey(settings, "player") ? await loadAccount(settings, "player") : undefined };
}
