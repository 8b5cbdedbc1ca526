// Every setting: its variable, its meaning and its check. A value comes from a flag, the environment or .env, in that
// order. No message here repeats a value, since keys and RPC URLs end up in the wrong variable sooner or later.
import { type Address, type LocalAccount, parseEther, parseGwei } from "viem";
import { WEBHOOK_FORMATS } from "../feed/formats.ts";
import { parseKeyId } from "../kms/key-id.ts";
import { parseUsdc } from "../protocol/amounts.ts";
import { address } from "../protocol/fields.ts";
import { NETWORK_NAMES } from "../rpc/networks.ts";
import { readEnvFile, UsageError } from "./files.ts";
import { parsePrivateKey } from "./keys/local.ts";
import { parseReceivers, SECRET, SECRET_RULE } from "./webhooks.ts";

function wrong(message: string): never {
  throw new RangeError(message);
}

const asIs = (text: string): string => text;

export function parseAddress(text: string): Address {
  const parsed = address.safeParse(text.trim());
  return parsed.success ? parsed.data : wrong(`It ${parsed.error.issues[0]?.message}.`);
}

export const parseUrl = (text: string): string =>
  /^https?:\/\//i.test(text) && URL.canParse(text)
    ? text
    : wrong("It must be a URL that begins with http:// or https://.");

export const listOf =
  <Value>(parse: (text: string) => Value) =>
  (text: string): Value[] => {
    const items = text.split(/[\s,]+/).filter(Boolean);
    return items.length > 0 ? items.map((item) => parse(item)) : wrong("It must list at least one.");
  };

export const parseUrls = listOf(parseUrl);

/** A path may have spaces in it. */
const paths = (text: string): string[] => text.split(",").flatMap((path) => path.trim() || []);

export const oneOf =
  <Choice extends string>(choices: readonly Choice[]) =>
  (text: string): Choice =>
    choices.find((choice) => choice === text.toLowerCase()) ?? wrong(`It must be one of ${choices.join(", ")}.`);

export const wholeUpTo =
  (max: number, min = 0) =>
  (text: string): number => {
    const isInRange = /^\d+$/.test(text) && Number(text) >= min && Number(text) <= max;
    return isInRange ? Number(text) : wrong(`It must be a whole number from ${min} to ${max}.`);
  };

const yesOrNo = (text: string): boolean => oneOf(["true", "false"])(text) === "true";

const positiveUsdc = (text: string): bigint => parseUsdc(text) || wrong("It must be more than 0.");

const gwei = (text: string): bigint =>
  (/^\d+(\.\d{1,9})?$/.test(text) && parseGwei(text)) || wrong("It must be a number of gwei above 0, such as 0.5.");

const ether = (text: string): bigint =>
  /^\d+(\.\d{1,18})?$/.test(text) ? parseEther(text) : wrong("It must be a number of ETH, such as 0.001.");

/** A URL that paths are added to, and that others get to see. */
export function parseBaseUrl(text: string): string {
  const { href, username, password } = new URL(parseUrl(text));
  return username || password || /[?#]/.test(href) ? wrong("It must have no password, query or fragment.") : href;
}

/** A site as a browser names it in the Origin header, or `*` for any. */
const parseOrigin = (text: string): string => (text === "*" ? text : new URL(parseUrl(text)).origin);

const webhookSecret = (text: string): string => (SECRET.test(text) ? text : wrong(`It ${SECRET_RULE}.`));

const pass = (text: string): string =>
  /^[\w-]{20,200}$/.test(text) ? text : wrong("It must be 20 to 200 letters, digits, hyphens or underscores.");

/** One broad IAM policy would let the oracle's machine sign with both keys, and nothing here could see it. */
const notInKms = (): string =>
  wrong(
    "The approver's key cannot be in KMS, where the oracle's AWS role might reach it. Use a hardware wallet, a Safe or a keystore.",
  );

interface Setting<Value> {
  help: string;
  parse: (text: string) => Value;
  /** A secret has no flag, since other users of a machine can read its command lines. */
  secret?: true;
}

export const ROLES = ["operator", "referee", "approver", "player", "deployer"] as const;
export type Role = (typeof ROLES)[number];

const KEYS = Object.fromEntries(
  ROLES.flatMap((role): [string, Setting<unknown>][] => [
    [`${role}Key`, { help: `the ${role}'s private key`, parse: parsePrivateKey, secret: true }],
    [`${role}Keystore`, { help: `the ${role}'s key as an encrypted keystore file`, parse: asIs }],
    [
      `${role}KmsKey`,
      {
        help: `the ${role}'s key in AWS KMS: an id, alias/name or ARN`,
        parse: role === "approver" ? notInKms : parseKeyId,
      },
    ],
  ]),
) as Record<`${Role}Key`, Setting<LocalAccount>> & Record<`${Role}Keystore` | `${Role}KmsKey`, Setting<string>>;

const DEFINITIONS = {
  network: { help: "base, base-sepolia or local", parse: oneOf(NETWORK_NAMES) },
  rpcUrl: { help: "one or more RPC URLs, comma-separated", parse: parseUrls },
  escrow: { help: "the contract's address", parse: parseAddress },
  referees: { help: "the referees' addresses, comma-separated", parse: listOf(parseAddress) },
  oracleUrl: { help: "the oracle's URL", parse: parseUrl },
  ruleSets: { help: "modules with games' rules, comma-separated: files, or those of packages", parse: paths },
  database: { help: "a SQLite file, or a postgres:// URL", parse: asIs },
  host: { help: "the address to listen on", parse: asIs },
  port: { help: "the port to listen on", parse: wholeUpTo(65_535) },
  publicUrl: { help: "where people reach the oracle, for the links in webhooks and /llms.txt", parse: parseBaseUrl },
  mcpOrigins: { help: "other sites whose pages may call /mcp, comma-separated, or *", parse: listOf(parseOrigin) },
  webhookUrl: { help: "where changes of status and alerts are posted", parse: parseUrl, secret: true },
  webhookSecret: { help: "the key that signs webhooks: whsec_ and base64", parse: webhookSecret, secret: true },
  webhookFormat: { help: "standard, slack or discord; by default the URL decides", parse: oneOf(WEBHOOK_FORMATS) },
  webhooks: {
    help: "more receivers, as a JSON list, each with its own secret and filter",
    parse: parseReceivers,
    secret: true,
  },
  minBuyIn: { help: "the smallest buy-in, in USDC", parse: positiveUsdc },
  maxBuyIn: { help: "the largest buy-in, in USDC", parse: positiveUsdc },
  maxFeeGwei: { help: "the most that is ever bid for a unit of gas", parse: gwei },
  maxInFlight: { help: "the most transactions that may wait to be mined", parse: wholeUpTo(1_000, 1) },
  lowGasEth: { help: "the operator's balance below which an alert is raised", parse: ether },
  rateLimit: { help: "requests a minute for one client; 0 turns it off", parse: wholeUpTo(1e9) },
  rateLimitPass: { help: "a secret that exempts your own referee from the rate limit", parse: pass, secret: true },
  trustProxy: { help: "how many reverse proxies stand in front of the oracle", parse: wholeUpTo(10) },
  relay: { help: "true relays deposits and withdrawals at the operator's cost", parse: yesOrNo },
  relayPerGame: { help: "the most deposits relayed for one game", parse: wholeUpTo(1e9) },
  relayPerDay: { help: "the most deposits and withdrawals relayed in 24 hours", parse: wholeUpTo(1e9) },
  sourcifyUrl: { help: "a Sourcify server other than the public one", parse: parseBaseUrl },
  blockscoutUrl: {
    help: "a Blockscout API other than the network's, with any ?apikey=",
    parse: parseUrl,
    secret: true,
  },
  etherscanUrl: { help: "an Etherscan v2 API other than the public one", parse: parseBaseUrl },
  etherscanKey: { help: "an Etherscan API key, which also serves Basescan", parse: asIs, secret: true },
  logLevel: { help: "debug, info, warn, error or silent", parse: oneOf(["debug", "info", "warn", "error", "silent"]) },
  keystorePassword: { help: "the keystore's password, asked for in a terminal", parse: asIs, secret: true },
  ...KEYS,
} satisfies Record<string, Setting<unknown>>;

export type SettingName = keyof typeof DEFINITIONS;
type ValueOf<Name extends SettingName> = ReturnType<(typeof DEFINITIONS)[Name]["parse"]>;

export const SETTINGS: Record<SettingName, Setting<unknown>> = DEFINITIONS;

export const variableOf = (name: SettingName): string => `ISLAND_${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
export const flagOf = (name: string): string => `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}`;

/** Runs a parser, and turns its complaint into one that names where the text came from. */
export function parseAs<Value>(source: string, text: string, parse: (text: string) => Value): Value {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new UsageError(`${source} is not valid. ${error.message}`);
  }
}

export function notSet(name: SettingName): string {
  const { help, secret } = SETTINGS[name];
  return `${variableOf(name)} is not set: ${help}. Give it in the environment or in .env${secret ? "" : `, or as ${flagOf(name)}`}.`;
}

type AskSecret = (question: string) => Promise<string>;

export interface Settings {
  optional<Name extends SettingName>(name: Name): ValueOf<Name> | undefined;
  required<Name extends SettingName>(name: Name): ValueOf<Name>;
  /** Whether it is given at all, valid or not. */
  has(name: SettingName): boolean;
  /** Of `names`, those that are given in the first place that gives any: the flags, the environment or .env. */
  nearest<Name extends SettingName>(names: Name[]): Name[];
  /** The variable that a setting is read from. */
  variableOf: (name: SettingName) => string;
  /** Asks a person for a password that is not set. It is absent where there is nobody to ask. */
  askSecret?: AskSecret;
}

/** `renamed` is for a program that has variables of its own for some settings. */
export function loadSettings(
  flags: Record<string, unknown>,
  askSecret?: AskSecret,
  renamed: Partial<Record<SettingName, string>> = {},
): Settings {
  const file = readEnvFile();
  const ownVariableOf = (name: SettingName): string => renamed[name] ?? variableOf(name);

  function find(name: SettingName): { source: string; text: string; rank: number } | undefined {
    const variable = ownVariableOf(name);
    const sources = [
      [flagOf(name), flags[name]],
      [variable, process.env[variable]],
      [`${variable} in .env`, file[variable]],
    ] as const;
    for (const [rank, [source, text]] of sources.entries()) {
      if (typeof text !== "string" || text.trim() === "") continue;
      return { source, rank, text: name === "keystorePassword" ? text : text.trim() };
    }
    return undefined;
  }

  function optional<Name extends SettingName>(name: Name): ValueOf<Name> | undefined {
    const found = find(name);
    return found && (parseAs(found.source, found.text, SETTINGS[name].parse) as ValueOf<Name>);
  }

  return {
    optional,
    askSecret,
    variableOf: ownVariableOf,
    has: (name) => find(name) !== undefined,
    required(name) {
      const value = optional(name);
      if (value !== undefined) return value;
      throw new UsageError(notSet(name));
    },
    nearest(names) {
      const first = Math.min(...names.map((name) => find(name)?.rank ?? Infinity));
      return names.filter((name) => find(name)?.rank === first);
    },
  };
}
