// Splits a postgres:// URL into libpq's parameters. libpq is the library behind psql and pg_dump.
// Its URLs are not the web's: `+` and `#` stand for themselves, and there may be no host, or several.
import { isParameter } from "./parameters.ts";

/** A wrong URL may have its password anywhere, so no message repeats a value. */
export function refuse(why: string): never {
  throw new Error(`The PostgreSQL URL cannot be used. ${why}`);
}

const ESCAPE_ADVICE = "In a password, write / as %2F, @ as %40, & as %26 and % as %25.";

/** A `%` that begins no escape stands for itself. */
function decode(text: string): string {
  if (text.includes("%00")) refuse(`It has %00, which PostgreSQL does not take. ${ESCAPE_ADVICE}`);
  try {
    return text.replace(/(%[0-9a-f]{2})+/gi, decodeURIComponent);
  } catch {
    return refuse(`It has % escapes that are not UTF-8. ${ESCAPE_ADVICE}`);
  }
}

function splitOnce(text: string, separator: string): [string, string?] {
  const at = text.indexOf(separator);
  return at < 0 ? [text] : [text.slice(0, at), text.slice(at + 1)];
}

/** The user and password end at the last `@` that comes before the path and the parameters. */
function splitCredentials(text: string): [credentials: string, rest: string] {
  const ends = [...text.matchAll(/\/|\?(\w+)=/g)];
  const end = ends.find(([, name]) => name === undefined || isParameter(name));
  const at = text.slice(0, end?.index).lastIndexOf("@");
  return at < 0 ? ["", text] : [text.slice(0, at), text.slice(at + 1)];
}

/** Turns `a:1,[::1]` into libpq's two lists, `a,::1` and `1,`. */
function splitHosts(text: string): { host: string; port: string } {
  const servers = text.split(",").map((server) => {
    const parts = /^(?:\[([^\]]+)\]|([^:[\]]*))(?::(\d*))?$/.exec(server);
    if (!parts) refuse(`Its host or port is malformed. An IPv6 address goes in brackets. ${ESCAPE_ADVICE}`);
    return { host: decode(parts[1] ?? parts[2] ?? ""), port: parts[3] ?? "" };
  });
  return { host: servers.map(({ host }) => host).join(), port: servers.map(({ port }) => port).join() };
}

/** A web form's encoder writes `-c x=1` as `-c+x%3D1`. No server takes that `+` as a plus, so it is a space. */
const isFormEncoded = (options: string): boolean => /(^|\+)-c\+|\+-[c-]/.test(options);

function splitQuery(query: string): [string, string][] {
  const pairs = query.split("&").filter(Boolean);
  return pairs.map((pair) => {
    const [encodedName, value] = splitOnce(pair, "=");
    const name = decode(encodedName);
    if (value === undefined) refuse(`One of its parameters has no "=". ${ESCAPE_ADVICE}`);
    if (!isParameter(name)) {
      const mayBePassword = /@|password=/.test(query) || !/^\w+$/.test(name);
      refuse(mayBePassword ? `It has an unknown parameter. ${ESCAPE_ADVICE}` : `Its parameter ${name} is unknown.`);
    }
    return [name, decode(name === "options" && isFormEncoded(value) ? value.replaceAll("+", " ") : value)];
  });
}

/** The parameters that a URL gives a value. One after the `?` overrides the same one before it. */
export function splitUrl(url: string): Record<string, string> {
  const [credentials, rest] = splitCredentials(url.replace(/^\w+:\/\//, ""));
  const [user, password = ""] = splitOnce(credentials, ":");
  const [address, query = ""] = splitOnce(rest, "?");
  const [hosts, path = ""] = splitOnce(address, "/");
  if (path.includes("@") && (!credentials || path.includes("/")))
    refuse(`It is ambiguous, with an @ after a /. ${ESCAPE_ADVICE}`);

  const before = { user: decode(user), password: decode(password), ...splitHosts(hosts), dbname: decode(path) };
  const after = splitQuery(query);
  if (before.dbname && after.some(([name, value]) => name === "dbname" && value !== before.dbname))
    refuse("It is ambiguous: its path and its dbname name different databases.");
  return Object.fromEntries([...Object.entries(before), ...after].filter(([, value]) => value !== ""));
}
