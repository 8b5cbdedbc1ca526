// What a URL means once the PG* variables and libpq's defaults have filled its gaps. Every command goes by this.
import { existsSync, readFileSync, statSync } from "node:fs";
import { isIP } from "node:net";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { findFault, type Parameters, readVariables, SERVER_SETTINGS } from "./parameters.ts";
import { refuse, splitUrl } from "./url.ts";

export interface Server {
  /** A name, an IP address, or the folder of a Unix socket. */
  host: string;
  /** The IP address to dial, where `host` is only the name to check. */
  hostaddr?: string;
  port: number;
}

export interface Target extends Parameters {
  /** In the order in which they are tried. */
  servers: Server[];
  user: string;
  dbname: string;
  sslmode: string;
}

const SOCKET_FOLDER = process.platform === "linux" ? "/var/run/postgresql" : "/tmp";

const MODE_OF_SSL: Record<string, string> = {
  true: "require",
  1: "require",
  false: "disable",
  0: "disable",
  "no-verify": "no-verify",
};

export const isSocket = ({ host, hostaddr }: Server): boolean => !hostaddr && host.startsWith("/");

function serversOf({ host, hostaddr, port = "" }: Parameters): Server[] {
  const hosts = host?.split(",");
  const addresses = hostaddr?.split(",");
  const ports = port.split(",");
  const count = (hosts ?? addresses)?.length ?? 1;
  if (addresses && addresses.length !== count) refuse("It needs one hostaddr for each host.");
  if (addresses?.some((address) => address && !isIP(address))) refuse("hostaddr must be an IP address.");
  if (ports.length !== 1 && ports.length !== count) refuse("It needs one port, or one for each host.");

  return Array.from({ length: count }, (_, i) => {
    const port = Number(ports[ports.length === 1 ? 0 : i] || 5432);
    if (!Number.isInteger(port) || port < 1 || port > 65_535) refuse("port (or PGPORT) must be from 1 to 65535.");
    const hostaddr = addresses?.[i] || undefined;
    return { host: hosts?.[i] || hostaddr || defaultHost(port), hostaddr, port };
  });
}

const defaultHost = (port: number): string =>
  existsSync(join(SOCKET_FOLDER, `.s.PGSQL.${port}`)) ? SOCKET_FOLDER : "localhost";

/** The files that libpq looks for in ~/.postgresql. */
function defaultFiles(): Parameters {
  const files = { sslrootcert: "root.crt", sslcrl: "root.crl", sslcert: "postgresql.crt", sslkey: "postgresql.key" };
  const paths = Object.entries(files).map(([name, file]) => [name, join(homedir(), ".postgresql", file)] as const);
  return Object.fromEntries(paths.filter(([, path]) => existsSync(path)));
}

function tlsOf({ sslmode, sslrootcert, sslnegotiation }: Parameters): Pick<Target, "sslmode" | "sslrootcert"> {
  if (sslmode === "no-verify") return { sslmode: "require", sslrootcert: undefined };
  if (sslrootcert === "system" && (sslmode ?? "verify-full") !== "verify-full")
    refuse("sslrootcert=system needs sslmode=verify-full, since a public authority signs for anyone.");
  // Where libpq would refuse for want of a root certificate, the strictest check needs none.
  if (sslrootcert === "system" || (!sslrootcert && sslmode?.startsWith("verify")))
    return { sslmode: "verify-full", sslrootcert: "system" };
  if (sslnegotiation !== "direct") return { sslmode: sslmode ?? "prefer", sslrootcert };
  if (sslmode && !/^(require|verify)/.test(sslmode)) refuse("sslnegotiation=direct needs sslmode=require or stricter.");
  return { sslmode: sslmode ?? "require", sslrootcert };
}

/** Throws where the URL is ambiguous, or asks for what cannot be honoured. */
export function readTarget(url: string): Target {
  const inUrl: Parameters = splitUrl(url);
  const sslmode = MODE_OF_SSL[inUrl.ssl ?? ""];
  // libpq would take `prefer`, and so answer a certificate that fails its check by going on in the clear.
  const implied = inUrl.sslrootcert ? { sslmode: "verify-full" } : {};
  const given = { ...defaultFiles(), ...implied, ...readVariables(), ...(sslmode && { sslmode }), ...inUrl };
  const fault = findFault(given);
  if (fault) refuse(fault);

  const user = given.user ?? userInfo().username;
  const settings = SERVER_SETTINGS.filter((name) => given[name]).map((name) => `-c ${name}=${given[name]}`);
  return {
    ...given,
    ...tlsOf(given),
    servers: serversOf(given),
    user,
    dbname: given.dbname ?? user,
    options: [given.options, ...settings].filter(Boolean).join(" "),
    application_name: given.application_name ?? given.fallback_application_name,
  };
}

/** The password that was given, or else the first that fits in the password file, `~/.pgpass`. */
export function passwordOf(target: Target, server: Server): string | undefined {
  const { password, passfile = join(homedir(), ".pgpass") } = target;
  if (password || !existsSync(passfile)) return password;
  if (process.platform !== "win32" && statSync(passfile).mode & 0o077) return undefined;

  const wanted = [server.host === SOCKET_FOLDER ? "localhost" : server.host, server.port, target.dbname, target.user];
  const unescape = (field = ""): string => field.replace(/\\(.)/g, "$1");
  const lines = readFileSync(passfile, "utf8").split(/\r?\n/);
  const entry = lines
    .map((line) => [...`${line}:`.matchAll(/((?:\\.|[^\\:])*):/g)].map(([, field]) => field))
    .find((fields) => wanted.every((value, i) => fields[i] === "*" || unescape(fields[i]) === String(value)));
  return unescape(entry?.[4]) || undefined;
}
