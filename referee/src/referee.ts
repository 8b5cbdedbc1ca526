// Wires the parts into a running referee.
import { setMaxListeners } from "node:events";
import { type Chain, createReferee, escrowAbi } from "island-escrow";
import { type Clock, describeFault, SYSTEM_CLOCK } from "island-escrow/table";
import type { WebhookOptions } from "island-escrow/webhooks";
import { type Logger, pino } from "pino";
import type { Address, LocalAccount } from "viem";
import { openDesk } from "./desk/server.ts";
import { FORMAT_NAMES } from "./game/formats.ts";
import { NAME_DOMAINS } from "./game/names.ts";
import type { NewTerms } from "./game/state.ts";
import { Health } from "./health/health.ts";
import { chainProbe, checkerOf, type Probes } from "./health/probes.ts";
import { siteProbe } from "./health/site-probe.ts";
import { Stalls } from "./health/stalls.ts";
import { keepAlerting } from "./monitor/webhook.ts";
import type { Context, Lobby } from "./service/context.ts";
import { hostWith } from "./service/house.ts";
import { openGame } from "./service/lobby.ts";
import { type MailOptions, openMail } from "./service/mail.ts";
import { startPlay } from "./service/start.ts";
import { keepWatch, takeLeave } from "./service/watch.ts";
import { isDiskFault, openDatabase } from "./store/database.ts";
import { Store } from "./store/store.ts";
import { openSite } from "./web/server.ts";

export interface RefereeOptions {
  chain: Chain;
  escrow: Address;
  oracleUrl: string;
  /** It exempts the referee from the oracle's limits on one client. */
  rateLimitPass?: string | undefined;
  /** Where players reach the oracle's pages. By default, `oracleUrl`. */
  oraclePublicUrl?: string | undefined;
  account: LocalAccount;
  /** The wallet of the host's seat. Without it, the host does not play. */
  hostAccount?: LocalAccount | undefined;
  /** How much the host may lose in a day. By default, ten buy-ins. */
  hostLimit?: bigint | undefined;
  /** Where alerts are posted. */
  webhook?: WebhookOptions | undefined;
  /** A SQLite file. */
  database: string;
  /** Without it, players play only by HTTP and MCP. */
  mail?: MailOptions | undefined;
  http: { host: string; port: number };
  /** Where people reach the site. By default, the address that it listens on. */
  publicUrl?: string | undefined;
  /** The site's name. */
  title?: string | undefined;
  /** A player who writes from a subdomain of one of these is named after that subdomain. */
  nameDomains?: string[] | undefined;
  /** The tables to keep open. Without it, only `open` opens one. */
  lobby?: Lobby;
  /** For tests. The bots and the host vote so, and are silent. Their moves cannot be checked, so such a game never replays cleanly. */
  houseVote?: Context["houseVote"];
  clock?: Clock;
  log?: Logger;
}

export interface RunningReferee {
  url: string;
  smtpPort: number | undefined;
  /** It holds what is private. */
  store: Store;
  health: Health;
  /** Opens one table, and resolves with its game's id. */
  open: (terms: NewTerms) => Promise<bigint>;
  stop: () => Promise<void>;
}

const NO_LOBBY: Lobby = {
  formats: [],
  buyIns: { standard: 1_000_000n, quick: 1_000_000n },
  tables: 0,
  firstId: 1n,
  signedBallots: "optional",
  joinProof: "required",
};

const withoutEndSlash = (url: string): string => url.replace(/\/+$/, "");

/** Resolves once the referee listens, and has taken up its games unless the oracle is away. */
export async function startReferee(options: RefereeOptions): Promise<RunningReferee> {
  const { chain, escrow, account, hostAccount, lobby = NO_LOBBY, clock = SYSTEM_CLOCK, log = pino() } = options;
  const deployment = { chainId: chain.network.chainId, escrow };
  const oracleAccess = { url: withoutEndSlash(options.oracleUrl), rateLimitPass: options.rateLimitPass };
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

    const check = checkerOf(health, () => probes, signal);
    const postmasterFolder = `${options.database}.postmaster`;
    const parts = { store, health, check, postmasterFolder, clock, log, signal, onError };
    const mail = options.mail && (await openMail(options.mail, parts));
    if (mail) closers.push(mail.close);
    const probes: Probes = {
      ...mail?.probes,
      site: siteProbe(() => ({ own: site.url, public: context.publicUrl() }), store.life),
      disk: () => Promise.resolve(store.life.beat(null)),
      chain: chainProbe(chain, escrow),
    };

    const context: Context = {
      ...parts,
      mail,
      title: options.title ?? "The Island",
      nameDomains: options.nameDomains ?? NAME_DOMAINS,
      publicUrl: (): string => withoutEndSlash(options.publicUrl ?? site.url),
      payUrlOf: (gameId) => `${withoutEndSlash(options.oraclePublicUrl ?? options.oracleUrl)}/games/${gameId}`,
      account,
      oracle: createReferee({ ...oracleAccess, ...deployment, account, chain }),
      oracleAccess,
      chain,
      token,
      host: hostAccount && hostWith(hostAccount, chain, escrow, account.address),
      houseVote: options.houseVote,
      hostLimit: options.hostLimit ?? 10n * lobby.buyIns.standard,
      lobby,
      readings: { oracleMisses: 0 },
      databaseFile: options.database,
      tables: new Map(),
      takingUp: new Map(),
      stalls: new Stalls(health, signal),
      madeUpFor: new Map(),
    };
    store.controls.noteSetting("host limit", context.hostLimit);
    for (const format of FORMAT_NAMES) store.controls.noteSetting(`buy-in ${format}`, lobby.buyIns[format]);
    const site = await openSite(context, options.http.host, options.http.port);
    closers.push(site.close);

    await startPlay(context, lobby !== NO_LOBBY);
    const courier = mail?.keepSending();
    closers.unshift(() => courier);
    keepWatch(context);
    if (options.webhook) void keepAlerting(context, options.webhook);
    closers.push(await openDesk(context));
    closers.push(() => takeLeave(context));

    const smtpPort = mail?.mailbox.port;
    log.info({ url: site.url, smtpPort, referee: account.address }, "the referee is listening");
    return { url: site.url, smtpPort, store, health, open: (terms) => openGame(context, terms), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
