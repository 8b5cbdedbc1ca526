// Wires the parts into a running referee.
import { resolve } from "node:dns/promises";
import { setMaxListeners } from "node:events";
import { type Chain, createReferee, escrowAbi } from "island-escrow";
import { type Clock, describeFault, SYSTEM_CLOCK } from "island-escrow/table";
import { type Logger, pino } from "pino";
import type { Address, LocalAccount } from "viem";
import { openDeskSocket } from "./desk/server.ts";
import type { NewTerms } from "./game/state.ts";
import { Health } from "./health/health.ts";
import { chainProbe, checkerOf, probeListener, resolverProbe, shared } from "./health/probes.ts";
import { siteProbe } from "./health/site-probe.ts";
import { Stalls } from "./health/stalls.ts";
import { runCourier } from "./mail/courier.ts";
import { Echo } from "./mail/echo.ts";
import { type MailboxOptions, openMailbox } from "./mail/mailbox.ts";
import { keepForPostmaster } from "./mail/postmaster.ts";
import { Refusal } from "./mail/refusal.ts";
import { openRelay, type RelayOptions } from "./mail/relay.ts";
import type { Context } from "./service/context.ts";
import { openDesk } from "./service/desk.ts";
import { hostWith } from "./service/house.ts";
import { type Lobby, openGame } from "./service/lobby.ts";
import { startPlay } from "./service/start.ts";
import { keepWatch } from "./service/watch.ts";
import { isDiskFault, openDatabase } from "./store/database.ts";
import { Store } from "./store/store.ts";
import { openSite } from "./web/server.ts";

export interface RefereeOptions extends RelayOptions {
  chain: Chain;
  escrow: Address;
  oracleUrl: string;
  /** Where players reach the oracle's pages. By default, `oracleUrl`. */
  oraclePublicUrl?: string | undefined;
  account: LocalAccount;
  /** The wallet of the host's seat. Without it, the host does not play. */
  hostAccount?: LocalAccount | undefined;
  /** A SQLite file. */
  database: string;
  /** Port 0 takes any free one. The resolver is the system's by default. */
  smtp: Pick<MailboxOptions, "host" | "port" | "tls" | "resolver">;
  http: { host: string; port: number };
  /** Where people reach the site. By default, the address that it listens on. */
  publicUrl?: string | undefined;
  /** The tables to keep open. Without it, only `open` opens one. */
  lobby?: Lobby;
  /** For tests. The bots and the host vote so, and are silent. That breaks their rule, so such a game does not replay. */
  houseVote?: Context["houseVote"];
  clock?: Clock;
  log?: Logger;
}

export interface RunningReferee {
  url: string;
  smtpPort: number;
  /** It holds what is private. */
  store: Store;
  health: Health;
  /** Opens one table, and resolves with its game's id. */
  open: (terms: NewTerms) => Promise<bigint>;
  stop: () => Promise<void>;
}

const withoutEndSlash = (url: string): string => url.replace(/\/+$/, "");

/** Resolves once the referee listens, and has taken up its games unless the oracle is away. */
export async function startReferee(options: RefereeOptions): Promise<RunningReferee> {
  const { chain, escrow, account, hostAccount, smtp, clock = SYSTEM_CLOCK, log = pino() } = options;
  const address = options.address.toLowerCase();
  const deployment = { chainId: chain.network.chainId, escrow };
  const token = await chain.client.readContract({ address: escrow, abi: escrowAbi, functionName: "token" });
  const { database, close: closeDatabase } = openDatabase(options.database, deployment);

  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const closers: (() => unknown)[] = [];
  async function stop(): Promise<void> {
    stopping.abort();
    for (const close of closers.splice(0)) await close();
    closeDatabase();
  }

  try {
    const store = new Store(database, () => clock.now());
    const health = new Health(() => clock.now(), log);
    function onError(error: unknown): void {
      if (signal.aborted) return;
      if (isDiskFault(error)) health.fail("disk");
      log.warn(describeFault(error));
    }

    const relay = openRelay({ ...options, address });
    closers.push(relay.close);
    const echo = new Echo({ address, relayUrl: options.relayUrl, relay, life: store.life, clock, signal, onError });
    const resolver = smtp.resolver ?? resolve;
    const probes = {
      resolver: resolverProbe(resolver, address.split("@")[1] as string),
      listener: (): Promise<void> => probeListener(smtp.host, mailbox.port),
      site: siteProbe(() => ({ own: site.url, public: context.publicUrl() }), store.life),
      route: () => echo.probe(),
      disk: () => Promise.resolve(store.life.beat(null)),
      chain: chainProbe(chain, escrow),
    };
    const check = checkerOf(health, probes, signal);

    let desk: MailboxOptions["onMail"] | undefined;
    const postmasterFolder = `${options.database}.postmaster`;
    const mailbox = await openMailbox({
      ...smtp,
      ...{ address, resolver, clock, log, onError },
      onMail: (mail) => desk?.(mail) ?? Promise.reject(new Refusal(451, "The referee is starting. Try again.")),
      onPostmaster: (raw) =>
        log.warn({ file: keepForPostmaster(postmasterFolder, raw, clock.now()) }, "mail for the postmaster"),
      onFull: () => health.fail("listener"),
      takesEcho: (raw) => echo.takes(raw),
      checkResolver: () => check("resolver"),
    });
    closers.push(mailbox.close);

    const context: Context = {
      address,
      publicUrl: (): string => withoutEndSlash(options.publicUrl ?? site.url),
      payUrlOf: (gameId) => `${withoutEndSlash(options.oraclePublicUrl ?? options.oracleUrl)}/games/${gameId}`,
      account,
      oracle: createReferee({ url: options.oracleUrl, ...deployment, account, chain }),
      oracleUrl: withoutEndSlash(options.oracleUrl),
      chain,
      token,
      host: hostAccount && hostWith(hostAccount, chain, escrow, account.address),
      houseVote: options.houseVote,
      databaseFile: options.database,
      postmasterFolder,
      store,
      tables: new Map(),
      takingUp: new Map(),
      mailbox,
      health,
      stalls: new Stalls(health, signal),
      check,
      madeUpFor: new Map(),
      clock,
      log,
      signal,
      onError,
    };
    const site = await openSite(context, options.http.host, options.http.port);
    closers.push(site.close);

    await startPlay(context, options.lobby, () => (desk = openDesk(context)));
    const probe = shared(() => echo.handOver());
    const courier = runCourier({ relay, probe, outbox: store.outbox, clock, log, signal, onError });
    closers.unshift(() => courier);
    keepWatch(context);
    if (options.lobby) closers.push(await openDeskSocket(context, options.lobby));

    log.info({ url: site.url, smtpPort: mailbox.port, referee: account.address }, "the referee is listening");
    return { url: site.url, smtpPort: mailbox.port, store, health, open: (terms) => openGame(context, terms), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
