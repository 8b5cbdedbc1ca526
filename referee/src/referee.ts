// Wires the parts into a running referee.
import { setMaxListeners } from "node:events";
import { type Chain, createReferee } from "island-escrow";
import { type Clock, describeFault, SYSTEM_CLOCK } from "island-escrow/table";
import { type Logger, pino } from "pino";
import type { Address, LocalAccount } from "viem";
import type { Terms } from "./game/state.ts";
import { type CourierOptions, runCourier } from "./mail/courier.ts";
import { type MailboxOptions, openMailbox } from "./mail/mailbox.ts";
import { Refusal } from "./mail/refusal.ts";
import type { Context } from "./service/context.ts";
import { openDesk } from "./service/desk.ts";
import { hostWith, voteAtRandom } from "./service/house.ts";
import { keepTablesOpen, type Lobby, openGame, resumeGames } from "./service/tables.ts";
import { openDatabase } from "./store/database.ts";
import { Store } from "./store/store.ts";
import { openSite } from "./web/server.ts";

export interface RefereeOptions extends Pick<CourierOptions, "address" | "relayUrl" | "dkim"> {
  chain: Chain;
  escrow: Address;
  oracleUrl: string;
  account: LocalAccount;
  /** The wallet of the host's seat. Without it, the host does not play. */
  hostAccount?: LocalAccount | undefined;
  /** A SQLite file. */
  database: string;
  /** Port 0 takes any free one. */
  smtp: Pick<MailboxOptions, "host" | "port" | "tls" | "resolver">;
  http: { host: string; port: number };
  /** Where people reach the site. By default, the address that it listens on. */
  publicUrl?: string | undefined;
  /** The tables to keep open. Without it, only `open` opens one. */
  lobby?: Lobby;
  /** How the bots and the host vote. By default, at random. */
  houseVote?: Context["houseVote"];
  clock?: Clock;
  log?: Logger;
}

export interface RunningReferee {
  url: string;
  smtpPort: number;
  /** It holds what is private. */
  store: Store;
  /** Opens one table, and resolves with its game's id. */
  open: (terms: Terms) => Promise<bigint>;
  stop: () => Promise<void>;
}

/** Resolves once the referee listens, and has taken up the games in its database. */
export async function startReferee(options: RefereeOptions): Promise<RunningReferee> {
  const { chain, escrow, account, hostAccount, clock = SYSTEM_CLOCK, log = pino() } = options;
  const address = options.address.toLowerCase();
  const deployment = { chainId: chain.network.chainId, escrow };
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);

  const database = openDatabase(options.database, deployment);
  const store = new Store(database, () => clock.now());
  const closers: (() => unknown)[] = [];
  async function stop(): Promise<void> {
    stopping.abort();
    for (const close of closers.splice(0)) await close();
    database.close();
  }

  const onError = (error: unknown): void => (signal.aborted ? undefined : log.warn(describeFault(error)));
  let publicUrl = "";
  const context: Context = {
    address,
    publicUrl: () => publicUrl,
    account,
    oracle: createReferee({ url: options.oracleUrl, ...deployment, account, chain }),
    chain,
    host: hostAccount && hostWith(hostAccount, chain, escrow, account.address),
    houseVote: options.houseVote ?? voteAtRandom,
    databaseFile: options.database,
    store,
    tables: new Map(),
    mailbox: { drained: () => Promise.resolve(), wasFullSince: () => false },
    deferredAt: new Map(),
    clock,
    log,
    signal,
    onError,
  };

  try {
    // Both ports are taken first. So a second referee with the same settings fails before it has touched a game.
    let onMail: MailboxOptions["onMail"] = () =>
      Promise.reject(new Refusal(451, "The referee is starting. Try again."));
    const mailbox = await openMailbox({ ...options.smtp, address, clock, onError, onMail: (mail) => onMail(mail) });
    closers.push(mailbox.close);
    context.mailbox = mailbox;
    const site = await openSite(context, options.http.host, options.http.port);
    closers.push(site.close);
    publicUrl = options.publicUrl?.replace(/\/+$/, "") ?? site.url;

    await resumeGames(context);
    onMail = openDesk(context);
    const courier = runCourier({ ...options, address, outbox: store.outbox, clock, log, signal, onError });
    closers.push(() => courier);
    if (options.lobby) void keepTablesOpen(context, options.lobby);

    log.info({ url: site.url, smtpPort: mailbox.port, referee: account.address }, "the referee is listening");
    return { url: site.url, smtpPort: mailbox.port, store, open: (terms) => openGame(context, terms), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
