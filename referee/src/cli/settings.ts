// The referee's settings, and their checks.
import { createPrivateKey } from "node:crypto";
import { Resolver } from "node:dns/promises";
import { existsSync, readFileSync } from "node:fs";
import { NETWORKS, parseUsdc } from "island-escrow";
import { parsePrivateKey, UsageError } from "island-escrow/settings";
import type { DNSResolver } from "mailauth";
import { getAddress, isAddress } from "viem";
import { z } from "zod";
import { FORMAT_NAMES } from "../game/formats.ts";
import { DEFAULT_DATABASE, givenSettings } from "./given.ts";

/** Its message says what to put right, and never holds a setting's value. */
export class SettingsError extends UsageError {}

/** `read` throws for a value that is wrong. Its error is dropped, since that may quote a secret. */
function setting<Value>(expected: string, read: (text: string) => Value): z.ZodType<Value, string> {
  return z.string("is not set").transform((text, context) => {
    try {
      return read(text);
    } catch {
      context.issues.push({ code: "custom", message: `must be ${expected}`, input: text });
      return z.NEVER;
    }
  });
}

const matching = (pattern: RegExp, expected: string): z.ZodString =>
  z.string("is not set").regex(pattern, `must be ${expected}`);

const url = (protocol: RegExp, expected: string): z.ZodURL =>
  z.url({
    protocol,
    hostname: /./,
    error: ({ input }) => (input === undefined ? "is not set" : `must be ${expected}`),
  });

const upTo = (most: number): z.ZodType<number, string> =>
  matching(/^\d+$/, "a whole number")
    .transform(Number)
    .refine((value) => value <= most, `must be at most ${most}`);

const webUrl = url(/^https?$/, "an http: or https: URL");
const account = setting("a private key: 64 hex digits", parsePrivateKey);
const demand = z.enum(["optional", "required"], "must be optional or required");
const resolverAt = setting("IP addresses with commas between them, each with an optional port", (list): DNSResolver => {
  const resolver = new Resolver();
  resolver.setServers(list.split(/[\s,]+/));
  return (name, type) => resolver.resolve(name, type) as ReturnType<DNSResolver>;
});
const textFile = setting("the path of a file that can be read", (path) => readFileSync(path, "utf8"));

const usdc = setting("an amount of USDC, such as 1 or 0.50", parseUsdc);

export const mailSettings = z.object({
  REFEREE_ADDRESS: matching(/^[\w.+-]+@[a-z0-9.-]+$/i, "a mail address, such as island@example.com").toLowerCase(),
  REFEREE_DKIM_SIGNER: z.enum(["referee", "relay"], "must be referee or relay").default("referee"),
  REFEREE_DKIM_SELECTOR: matching(/^[a-z0-9-]+$/i, "letters, digits and hyphens").default("island"),
  REFEREE_DKIM_KEY_FILE: z.string().default("island-dkim.pem"),
});

export const serveSettings = mailSettings.extend({
  REFEREE_ADDRESS: mailSettings.shape.REFEREE_ADDRESS.optional(),
  ISLAND_NETWORK: z
    .enum(Object.keys(NETWORKS) as (keyof typeof NETWORKS)[], "must be base, base-sepolia or local")
    .optional(),
  ISLAND_RPC_URL: z
    .string("is not set")
    .transform((list) => list.split(/[\s,]+/))
    .pipe(z.array(webUrl)),
  ISLAND_ESCROW: z
    .string("is not set")
    .refine(isAddress, "must be an address")
    .transform((text) => getAddress(text)),
  ISLAND_ORACLE_URL: webUrl.optional(),
  // keys.ts opens these.
  ISLAND_REFEREE_KEY: account.optional(),
  REFEREE_HOST_KEY: account.optional(),
  REFEREE_HOST_KEYSTORE: z.string().optional(),
  REFEREE_HOST_KMS_KEY: z.string().optional(),
  // init keeps these two until it has deployed the escrow.
  REFEREE_FEE_RECIPIENT: z.string().optional(),
  REFEREE_APPROVER: z.string().optional(),
  REFEREE_RELAY_URL: url(/^smtps?$/, "an smtp: or smtps: URL").optional(),
  REFEREE_DNS_SERVERS: resolverAt.optional(),
  REFEREE_SMTP_HOST: z.string().default("0.0.0.0"),
  REFEREE_SMTP_PORT: upTo(65_535).default(25),
  REFEREE_TLS_KEY_FILE: textFile.optional(),
  REFEREE_TLS_CERT_FILE: textFile.optional(),
  REFEREE_HTTP_HOST: z.string().default("127.0.0.1"),
  REFEREE_HTTP_PORT: upTo(65_535).default(8788),
  REFEREE_PUBLIC_URL: webUrl.optional(),
  REFEREE_ORACLE_PUBLIC_URL: webUrl.optional(),
  REFEREE_DATABASE: z.string().default(DEFAULT_DATABASE),
  REFEREE_FORMATS: z
    .string()
    .transform((list) => [...new Set(list.trim().split(/[\s,]+/))])
    .pipe(z.array(z.enum(FORMAT_NAMES, "must be standard, quick, or both with a comma between them")))
    .prefault(FORMAT_NAMES.join()),
  REFEREE_TABLES: upTo(200).default(1),
  REFEREE_FIRST_GAME: matching(/^\d{1,76}$/, "a whole number")
    .transform(BigInt)
    .default(1n),
  REFEREE_BUY_IN: usdc.prefault("1"),
  REFEREE_QUICK_BUY_IN: usdc.optional(),
  REFEREE_HOST_LIMIT: usdc.optional(),
  REFEREE_TITLE: matching(/^[^\p{C}]{1,60}$/u, "one line of at most 60 characters").optional(),
  REFEREE_NAME_DOMAINS: matching(/^[a-z0-9.,\s-]+$/i, "domains with commas between them")
    .transform((list) =>
      list
        .toLowerCase()
        .split(/[\s,]+/)
        .filter(Boolean),
    )
    .optional(),
  REFEREE_SIGNED_BALLOTS: demand.default("optional"),
  REFEREE_JOIN_PROOF: demand.default("required"),
});

/** It names every setting that is wrong, and not only the first. */
export function readSettings<Schema extends z.ZodObject>(schema: Schema): z.output<Schema> {
  const given = givenSettings();
  const { data, error } = schema.safeParse(given);

  const unknown = Object.keys(given).filter((name) => name.startsWith("REFEREE_") && !(name in serveSettings.shape));
  const faults = [
    ...(error?.issues ?? []).map(({ path, message }) => `${String(path[0])} ${message}.`),
    ...unknown.map((name) => `${name} is not a setting of the referee's.`),
  ];
  if (data && faults.length === 0) return data;
  throw new SettingsError(faults.join("\n"));
}

/** Gives it in PEM. */
export function readDkimKey(file: string): string {
  if (!existsSync(file))
    throw new SettingsError("REFEREE_DKIM_KEY_FILE names no file. `island-referee dns` makes one.");
  const rsaKey = setting("an RSA key", (text) => createPrivateKey(text)).safeParse(readFileSync(file, "utf8")).data;
  if (rsaKey?.asymmetricKeyType === "rsa") return rsaKey.export({ type: "pkcs8", format: "pem" }) as string;
  throw new SettingsError("REFEREE_DKIM_KEY_FILE must name an RSA private key in PEM, with no password.");
}
