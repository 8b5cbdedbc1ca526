// libpq's TLS parameters as Node's options.
import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import tls, { type ConnectionOptions, type PeerCertificate, type SecureVersion } from "node:tls";
import { isSocket, type Server, type Target } from "./target.ts";
import { refuse } from "./url.ts";

/** Whether each try at a server uses TLS, in order. */
export function triesOf({ sslmode }: Target, server: Server): boolean[] {
  if (sslmode === "disable" || isSocket(server)) return [false];
  if (sslmode === "allow") return [false, true];
  return sslmode === "prefer" ? [true, false] : [true];
}

/** What `sslrootcert=system` trusts: the machine's authorities, and Node's, since a small container has none. */
export const systemRoots = (): string[] => [...tls.getCACertificates("system"), ...tls.getCACertificates("default")];

function readNamed(target: Target, name: "sslrootcert" | "sslcrl" | "sslcert" | "sslkey"): Buffer | undefined {
  const path = target[name];
  try {
    return path ? readFileSync(path) : undefined;
  } catch (error) {
    return refuse(`The file of its ${name} cannot be read (${(error as NodeJS.ErrnoException).code}).`);
  }
}

/** Unlike Node, libpq finds an IP address among a certificate's DNS names, or as its subject if it lists no address. */
function checkName(host: string, certificate: PeerCertificate): Error | undefined {
  const names = certificate.subjectaltname?.split(", ") ?? [];
  const listsAddress = names.some((name) => name.startsWith("IP Address:"));
  const isNamed = names.includes(`DNS:${host}`) || (!listsAddress && certificate.subject?.CN === host);
  return isIP(host) && isNamed ? undefined : tls.checkServerIdentity(host, certificate);
}

/** Reads the files anew for each connection, so that a renewed certificate needs no restart. */
export function tlsOptions(target: Target, { host }: Server): ConnectionOptions {
  if (target.sslcert && !target.sslkey) refuse("Its sslcert needs an sslkey.");
  const files = {
    ca: target.sslrootcert === "system" ? systemRoots() : readNamed(target, "sslrootcert"),
    crl: readNamed(target, "sslcrl"),
    cert: readNamed(target, "sslcert"),
    key: target.sslcert && readNamed(target, "sslkey"),
  };
  let secureContext: tls.SecureContext;
  try {
    secureContext = tls.createSecureContext({
      ...files,
      passphrase: target.sslpassword,
      minVersion: target.ssl_min_protocol_version as SecureVersion | undefined,
      maxVersion: target.ssl_max_protocol_version as SecureVersion | undefined,
    });
  } catch (error) {
    refuse(`Check its sslcert, sslkey, sslpassword and sslcrl: ${(error as Error).message}.`);
  }
  return {
    secureContext,
    servername: isIP(host) ? undefined : host,
    // In every mode, libpq checks the signature if it has a root certificate. Only verify-full checks the name.
    rejectUnauthorized: files.ca !== undefined,
    checkServerIdentity: (_, certificate) =>
      target.sslmode === "verify-full" ? checkName(host, certificate) : undefined,
  };
}
