// A postgres:// URL, as `pg` reads it. `pg` passes over what it does not know, which could mean another database or a
// weaker check than was asked for. So that is refused here, by name.
import type { ClientConfig } from "pg";
import { parse } from "pg-connection-string";

/** How long a server may take over what should be instant, unless `connect_timeout` says. */
const CONNECT_SECONDS = 5;
/** Longer than a write waits for the lock, unless `query_timeout` says. */
const QUERY_MS = 35_000;

const ANY = /^/;
const NUMBER = /^\d{1,9}$/;
const NUMBER_ADVICE = "Give a whole number.";

/** The parameters that a URL may have. Each has the values that are honoured, and what to do about any other. */
const PARAMETERS: Record<string, [takes: RegExp, advice?: string]> = {
  host: [ANY],
  port: [NUMBER, "Give one port."],
  user: [ANY],
  password: [ANY],
  options: [ANY],
  application_name: [ANY],
  fallback_application_name: [ANY],
  client_encoding: [/^utf-?8$/i, "Leave it out."],
  sslmode: [/^(disable|no-verify|require|verify-ca|verify-full)$/, "Choose verify-full, no-verify or disable."],
  ssl: [/^(true|1|0|no-verify)$/, "Set sslmode instead."],
  sslrootcert: [/^(?!system$)/, "Leave it out. NODE_USE_SYSTEM_CA=1 adds the machine's authorities to Node's."],
  sslcert: [ANY],
  sslkey: [ANY],
  sslnegotiation: [/^(postgres|direct)$/, "Choose postgres or direct."],
  uselibpqcompat: [ANY],
  channel_binding: [/^(prefer|require)$/, "Leave it out."],
  connect_timeout: [NUMBER, NUMBER_ADVICE],
  query_timeout: [NUMBER, NUMBER_ADVICE],
  statement_timeout: [NUMBER, NUMBER_ADVICE],
  lock_timeout: [NUMBER, NUMBER_ADVICE],
  idle_in_transaction_session_timeout: [NUMBER, NUMBER_ADVICE],
  schema: [/^public$/, "Set search_path in options instead."],
};

/** Hints for other programs, which hosting services put in the URLs that they hand out. They change nothing here. */
const HINTS = /^(pgbouncer|connection_limit|pool_timeout|supa|keepalives\w*|tcp_user_timeout)$/;

/** libpq's variables that choose the server or its check. `pg` does not read them, and pg_dump would. */
const UNREAD_VARIABLES =
  /^PG(HOSTADDR|SERVICE|TARGETSESSIONATTRS|CHANNELBINDING|REQUIRE\w+|SSL(?!MODE$|NEGOTIATION$)\w+)$/;

const ESCAPE_ADVICE = "In a password, write every character but letters and digits as a % escape.";

/** A wrong URL may have its password anywhere, so no message repeats a value. */
function refuse(why: string): never {
  throw new Error(`The PostgreSQL URL cannot be used. ${why}`);
}

function requireKnownParameters(query: URLSearchParams): void {
  for (const [name, value] of query) {
    if (HINTS.test(name)) continue;
    if (!Object.hasOwn(PARAMETERS, name)) {
      const mayBePassword = query.has("password") || String(query).includes("%40");
      refuse(
        mayBePassword ? `It has an unknown parameter. ${ESCAPE_ADVICE}` : `Its parameter ${name} is not supported.`,
      );
    }
    requireHonoured(`its ${name}`, name, value);
  }
}

function requireHonoured(subject: string, name: string, value: string): void {
  const [takes, advice] = PARAMETERS[name] ?? [ANY];
  if (!takes.test(value)) refuse(`The value of ${subject} is not supported. ${advice}`);
}

function requireKnownVariables(query: URLSearchParams): void {
  const { PGSSLMODE } = process.env;
  if (PGSSLMODE && !query.has("sslmode")) requireHonoured("PGSSLMODE", "sslmode", PGSSLMODE);
  const unread = Object.keys(process.env).find((name) => UNREAD_VARIABLES.test(name) && process.env[name]);
  if (unread) refuse(`${unread} is not supported. Unset it, and name any certificate's file in the URL.`);
}

/** `pg` warns that its next version will check less for these two modes. So the check that is meant is spelled out. */
function withCheckSpelledOut(url: string, query: URLSearchParams): string {
  const mode = query.getAll("sslmode").at(-1);
  if (query.get("uselibpqcompat") === "true") return url;
  if (mode === "verify-ca" && query.has("sslrootcert")) return `${url}&uselibpqcompat=true`;
  return mode === "require" || mode === "verify-ca" ? `${url}&sslmode=verify-full` : url;
}

function parseOrRefuse(url: string): ReturnType<typeof parse> {
  try {
    return parse(url);
  } catch (error) {
    const { code, path, message } = error as NodeJS.ErrnoException;
    if (path) refuse(`The file ${path} cannot be read (${code}).`);
    if (code === "ERR_INVALID_URL") refuse(`It must have one host, with an IPv6 address in brackets. ${ESCAPE_ADVICE}`);
    return refuse(error instanceof URIError ? `Its % escapes are not UTF-8. ${ESCAPE_ADVICE}` : message);
  }
}

/** Every command connects by this. `pg` fills what the URL leaves out from the PG* variables. */
export function readUrl(url: string): ClientConfig {
  if (/#|%00|[?&]password=[^&]*\+/.test(url)) refuse(`It has a #, a %00, or a + in password=. ${ESCAPE_ADVICE}`);
  const query = new URLSearchParams(/\?.*/s.exec(url)?.[0]);
  requireKnownParameters(query);
  requireKnownVariables(query);

  const parsed = parseOrRefuse(withCheckSpelledOut(url, query));
  if (parsed.database?.includes("@")) refuse(`It is ambiguous, with an @ after a /. ${ESCAPE_ADVICE}`);
  if (parsed.host?.includes(",")) refuse("It must have one host. Use a name that follows the primary.");
  const isChecked = /^(require|verify-)/.test(query.get("sslmode") ?? "") && !query.has("uselibpqcompat");
  // `pg` binds the channel where the server offers to, but cannot insist. A checked certificate gives the same safety.
  if (query.get("channel_binding") === "require" && !isChecked) refuse("channel_binding needs sslmode=verify-full.");

  const connectSeconds = Number(query.get("connect_timeout") ?? process.env.PGCONNECT_TIMEOUT) || CONNECT_SECONDS;
  return {
    ...(parsed as ClientConfig),
    connectionTimeoutMillis: connectSeconds * 1000,
    query_timeout: Number(query.get("query_timeout")) || QUERY_MS,
    enableChannelBinding: true,
    keepAlive: true,
  };
}
