// Every parameter that a PostgreSQL URL may have: the variable that stands in for it, and the values that are honoured.

interface Parameter {
  variable?: string;
  /** Any other value is refused. So an empty list refuses the parameter. */
  takes?: string[] | "a whole number";
}

const TLS_VERSIONS = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];
const NUMBER = "a whole number";

/** The server's own settings, which the `pg` package lets a URL name directly. */
export const SERVER_SETTINGS = ["statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout"] as const;

export const PARAMETERS = {
  host: { variable: "PGHOST" },
  hostaddr: { variable: "PGHOSTADDR" },
  port: { variable: "PGPORT" },
  dbname: { variable: "PGDATABASE" },
  user: { variable: "PGUSER" },
  password: { variable: "PGPASSWORD" },
  passfile: { variable: "PGPASSFILE" },
  options: { variable: "PGOPTIONS" },
  application_name: { variable: "PGAPPNAME" },
  fallback_application_name: {},
  connect_timeout: { variable: "PGCONNECT_TIMEOUT", takes: NUMBER },
  client_encoding: { takes: ["UTF8", "UTF-8", "utf8", "utf-8", "auto"] },
  target_session_attrs: { variable: "PGTARGETSESSIONATTRS", takes: ["any", "read-write", "primary"] },
  channel_binding: { variable: "PGCHANNELBINDING", takes: ["disable", "prefer", "require"] },
  sslmode: {
    variable: "PGSSLMODE",
    takes: ["disable", "allow", "prefer", "require", "verify-ca", "verify-full", "no-verify"],
  },
  sslrootcert: { variable: "PGSSLROOTCERT" },
  sslcrl: { variable: "PGSSLCRL" },
  sslcert: { variable: "PGSSLCERT" },
  sslkey: { variable: "PGSSLKEY" },
  sslpassword: {},
  sslnegotiation: { variable: "PGSSLNEGOTIATION", takes: ["postgres", "direct"] },
  ssl_min_protocol_version: { variable: "PGSSLMINPROTOCOLVERSION", takes: TLS_VERSIONS },
  ssl_max_protocol_version: { variable: "PGSSLMAXPROTOCOLVERSION", takes: TLS_VERSIONS },

  // Honoured only where they ask for what happens anyway.
  sslsni: { variable: "PGSSLSNI", takes: ["1"] },
  sslcertmode: { variable: "PGSSLCERTMODE", takes: ["allow"] },
  sslcompression: { takes: ["0"] },
  gssencmode: { variable: "PGGSSENCMODE", takes: ["disable", "prefer"] },
  load_balance_hosts: { variable: "PGLOADBALANCEHOSTS", takes: ["disable"] },
  service: { variable: "PGSERVICE", takes: [] },
  require_auth: { variable: "PGREQUIREAUTH", takes: [] },
  requirepeer: { variable: "PGREQUIREPEER", takes: [] },
  sslcrldir: { variable: "PGSSLCRLDIR", takes: [] },

  // These tune how TCP finds a dead connection. The pool finds one sooner.
  keepalives: { takes: NUMBER },
  keepalives_idle: { takes: NUMBER },
  keepalives_interval: { takes: NUMBER },
  keepalives_count: { takes: NUMBER },
  tcp_user_timeout: { takes: NUMBER },

  // The spellings of the `pg` package.
  ssl: { takes: ["true", "1", "false", "0", "no-verify"] },
  uselibpqcompat: {},
  query_timeout: { takes: NUMBER },
  statement_timeout: { takes: NUMBER },
  lock_timeout: { takes: NUMBER },
  idle_in_transaction_session_timeout: { takes: NUMBER },

  // Hints for other programs, which hosting services put in the URLs that they hand out.
  schema: { takes: ["public"] },
  pgbouncer: {},
  connection_limit: {},
  pool_timeout: {},
  supa: {},
} satisfies Record<string, Parameter>;

export type Parameters = Partial<Record<keyof typeof PARAMETERS, string>>;

export const isParameter = (name: string): boolean => Object.hasOwn(PARAMETERS, name);

/** The parameters that PG* variables give. */
export function readVariables(): Parameters {
  const values = Object.entries<Parameter>(PARAMETERS).map(([name, { variable }]) => [
    name,
    variable && process.env[variable],
  ]);
  return Object.fromEntries(values.filter(([, value]) => value)) as Parameters;
}

/** Says which parameter has a value that cannot be honoured, if any has. */
export function findFault(parameters: Parameters): string | undefined {
  for (const [name, value] of Object.entries(parameters)) {
    const { variable, takes } = PARAMETERS[name as keyof Parameters] as Parameter;
    if (!takes || (takes === NUMBER ? /^\d{1,9}$/.test(value) : takes.includes(value))) continue;
    const subject = variable ? `${name} (or ${variable})` : name;
    if (takes.length === 0) return `${subject} is not supported. Leave it out.`;
    return `${subject} must be ${takes === NUMBER ? takes : takes.join(" or ")}.`;
  }
  return undefined;
}
