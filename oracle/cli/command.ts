// What the commands share: their settings as flags, their arguments, and their connections.
import { Command, Option } from "commander";
import { createOracleClient, type OracleClientOptions } from "../client/oracle.ts";
import { uint256 } from "../protocol/fields.ts";
import type { Deployment } from "../protocol/typed-data.ts";
import { type Chain, connect } from "../rpc/connection.ts";
import { NETWORKS } from "../rpc/networks.ts";
import { complaintOf, namesOf, type Use } from "../settings/needs.ts";
import { flagOf, loadSettings, parseAs, SETTINGS, type Settings, variableOf, wholeUpTo } from "../settings/settings.ts";
import { askSecret, hasTerminal, table } from "./terminal.ts";

/** The flags of a command. Those that are settings are read through `settingsOf`. */
export type Flags<Own = object> = Own & { json?: boolean; name?: string } & Record<string, unknown>;

/** A failure, with the lines that say what to do about it. They take the place of a problem's hint. */
export class Advised extends Error {
  readonly advice: string[];

  constructor(cause: unknown, advice: string[]) {
    super(advice.join(" "), { cause });
    this.advice = advice;
  }
}

/** A run's settings. In a terminal, a password that they lack is asked for. */
export const settingsOf = (flags: Flags): Settings => loadSettings(flags, hasTerminal() ? askSecret : undefined);

/** A command whose help lists its settings, each with a flag unless it is a secret. It begins only if its needs are met. */
export function command(name: string, description: string, uses: Use[] = []): Command {
  const created = new Command(name).description(description);
  if (uses.length > 0) created.hook("preAction", () => requireNeeds(created, uses));
  const names = namesOf(uses);
  for (const setting of names.filter((setting) => !SETTINGS[setting].secret)) {
    created.addOption(
      new Option(`${flagOf(setting)} <value>`, `${SETTINGS[setting].help} (${variableOf(setting)})`).helpGroup(
        "Settings, also read from the environment or .env:",
      ),
    );
  }
  const secrets = table(
    names.filter((setting) => SETTINGS[setting].secret).map((setting) => [variableOf(setting), SETTINGS[setting].help]),
  );
  return secrets.length > 0
    ? created.addHelpText("after", ["", "Secrets, read only from the environment or .env:", ...secrets].join("\n"))
    : created;
}

function requireNeeds(running: Command, uses: Use[]): void {
  const flags = running.opts();
  const complaint = complaintOf(uses, settingsOf(flags), flags);
  if (complaint.length > 0) running.error(`error: ${complaint.join("\n")}`, { exitCode: 2 });
}

export const jsonOption = (): Option => new Option("--json", "print JSON");

/** An option whose value is checked. A wrong one is named by its flag, and not repeated. */
export function option<Value>(flags: string, description: string, parse: (text: string) => Value): Option {
  return new Option(flags, description).argParser((text) => parseAs(flags.split(" ")[0] as string, text.trim(), parse));
}

export function parseGameId(text: string): bigint {
  const parsed = uint256.safeParse(/^0x[0-9a-f]{1,64}$/i.test(text) ? String(BigInt(text)) : text);
  if (parsed.success) return parsed.data;
  throw new RangeError("It must be a whole number below 2^256, in decimal or in hex with 0x.");
}

export function connectChain(settings: Settings): Promise<Chain> {
  return connect({ rpcUrls: settings.required("rpcUrl"), network: settings.optional("network") });
}

/** A person at a terminal would rather hear soon that the oracle is down. */
export const oracleOptions = (settings: Settings): OracleClientOptions => ({
  url: settings.required("oracleUrl"),
  patienceMs: 3_000,
});

/** The domain to sign in. The escrow is always the signer's own setting; the oracle may supply the chain. */
export async function deploymentOf(settings: Settings): Promise<Deployment> {
  const escrow = settings.required("escrow");
  const network = settings.optional("network");
  return {
    escrow,
    chainId: network ? NETWORKS[network].chainId : (await createOracleClient(oracleOptions(settings)).status()).chainId,
  };
}

export const afterOption = (): Option =>
  option("--after <position>", "go on from an earlier page", wholeUpTo(Number.MAX_SAFE_INTEGER));
