// Makes one connection as libpq does: each server in turn, with TLS or without as the sslmode says.
import pg from "pg";
import { passwordOf, type Server, type Target } from "./target.ts";
import { tlsOptions, triesOf } from "./tls.ts";

/** No server took the connection. `answer` is the SQLSTATE of one that refused in so many words. */
export class ConnectError extends Error {
  readonly answer: string | undefined;

  constructor(errors: Error[]) {
    const reasons = errors.map((error) => error.message || (error as NodeJS.ErrnoException).code);
    super([...new Set(reasons)].join("; "));
    this.answer = errors.findLast((error) => error instanceof pg.DatabaseError)?.code;
  }
}

export interface Dialed {
  client: pg.Client;
  server: Server;
}

const CONNECT_SECONDS = 3.5;

/** How long one server may take to let a client in. */
export const connectSeconds = (target: Target): number => Number(target.connect_timeout) || CONNECT_SECONDS;

// Block numbers, nonces and times are the only bigint columns, and all are far below 2^53.
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);

/** Closes at once. A polite end waits for the server, which may never answer. */
export function hangUp(client: pg.Client, reason?: Error): void {
  if (!reason) void client.end();
  client.connection.stream.destroy(reason);
}

/** `seconds` from now, or when `signal` aborts, the client is cut off, unless `work` is done. */
export async function within<Value>(
  seconds: number,
  client: pg.Client,
  signal: AbortSignal,
  work: () => Promise<Value>,
): Promise<Value> {
  const silence = Object.assign(new Error(`no answer in ${seconds} s`), { code: "ETIMEDOUT" });
  const timer = setTimeout(() => hangUp(client, silence), seconds * 1000);
  const abort = (): void => hangUp(client, signal.reason as Error);
  signal.addEventListener("abort", abort);
  try {
    return await work();
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
  }
}

/** With channel binding, the password's proof covers the server's certificate, so no one can stand in between. */
const UNBOUND = "channel_binding=require needs TLS and SCRAM authentication, which the server did not use";

function prepare(target: Target, server: Server, useTls: boolean): { client: pg.Client; logIn: () => Promise<void> } {
  const mustBind = target.channel_binding === "require";
  let isBound = false;
  const client = new pg.Client({
    host: server.hostaddr ?? server.host,
    port: server.port,
    user: target.user,
    database: target.dbname,
    options: target.options,
    application_name: target.application_name,
    query_timeout: Number(target.query_timeout) || undefined,
    ssl: useTls && tlsOptions(target, server),
    sslnegotiation: useTls && target.sslnegotiation === "direct" ? "direct" : "postgres",
    enableChannelBinding: useTls && target.channel_binding !== "disable",
    keepAlive: true,
    types,
    password() {
      if (mustBind && !isBound) throw new Error(UNBOUND);
      const password = passwordOf(target, server);
      if (password) return password;
      throw new Error("the server wants a password: give it in the URL, in PGPASSWORD, or in a ~/.pgpass of mode 0600");
    },
  });
  // A lost connection fails its next query. Unheard, this event would end the process.
  client.on("error", () => {});
  let isProven = false;
  client.connection
    .on("authenticationSASL", ({ mechanisms }: { mechanisms: string[] }) => {
      isBound = useTls && mechanisms.includes("SCRAM-SHA-256-PLUS");
    })
    .on("authenticationSASLFinal", () => (isProven = isBound));

  async function logIn(): Promise<void> {
    await client.connect();
    if (mustBind && !isProven) throw new Error(UNBOUND);
  }
  return { client, logIn };
}

async function requireRole(client: pg.Client, { target_session_attrs: role = "any" }: Target): Promise<void> {
  if (role === "any") return;
  const isWrong = role === "primary" ? "pg_is_in_recovery()" : "current_setting('transaction_read_only')::boolean";
  const { rowCount } = await client.query(`select where ${isWrong}`);
  if (rowCount) throw new Error(`the server is not ${role}, as target_session_attrs asks`);
}

/** Whether the same server might say yes with TLS switched on, or off. */
function mayDependOnTls(error: Error): boolean {
  if (error instanceof pg.DatabaseError) return Boolean(error.code?.startsWith("28"));
  return !/^(ETIMEDOUT|ECONNREFUSED|E\w+UNREACH|ENOTFOUND|EAI_AGAIN)$/.test(
    (error as NodeJS.ErrnoException).code ?? "",
  );
}

/** `first` is the server that answered last time, which spares a wait for each dead one before it. */
export async function dial(target: Target, signal: AbortSignal, first?: Server): Promise<Dialed> {
  const errors: Error[] = [];
  for (const server of new Set(first ? [first, ...target.servers] : target.servers)) {
    for (const useTls of triesOf(target, server)) {
      signal.throwIfAborted();
      const { client, logIn } = prepare(target, server, useTls);
      try {
        await within(connectSeconds(target), client, signal, () => logIn().then(() => requireRole(client, target)));
        return { client, server };
      } catch (error) {
        hangUp(client);
        const lacksOptionalTls = target.sslmode === "prefer" && /not support SSL/.test((error as Error).message);
        if (!lacksOptionalTls) errors.push(error as Error);
        if (!mayDependOnTls(error as Error)) break;
      }
    }
  }
  throw new ConnectError(errors);
}
