// Wires the parts into a running oracle.
import { setMaxListeners } from "node:events";
import { type Logger, pino } from "pino";
import { type Address, getAddress, type LocalAccount } from "viem";
import { readSetup } from "../escrow/contract.ts";
import { requireUsdc } from "../escrow/usdc/token.ts";
import { raiseAlert, runNotifier } from "../feed/notifier.ts";
import type { WebhookOptions } from "../feed/post.ts";
import { type Receiver, receiversOf } from "../feed/receivers.ts";
import { EventStream } from "../feed/stream.ts";
import { createServer } from "../http/server.ts";
import { Indexer } from "../indexer/indexer.ts";
import { warnOfProviders } from "../monitor/providers.ts";
import { Watch } from "../monitor/watch.ts";
import { type Clock, SYSTEM_CLOCK } from "../protocol/time.ts";
import { connect } from "../rpc/connection.ts";
import type { Network } from "../rpc/networks.ts";
import type { RuleModule } from "../rules/module.ts";
import { OperatorKey } from "../sender/key.ts";
import { Sender } from "../sender/sender.ts";
import type { Service } from "../service/context.ts";
import { WATCHED_MS } from "../service/games.ts";
import { openStore } from "../store/store.ts";
import { DEFAULTS } from "./defaults.ts";

export interface OracleOptions {
  /** The network that the URLs must serve. Without it, they say which. */
  network?: Network["name"];
  rpcUrls: string[];
  escrow: Address;
  referees?: Address[];
  /** Any viem account that signs by itself, such as one backed by a KMS. Without it, the oracle is a read-only index. */
  operator?: LocalAccount;
  /** A SQLite file, or a `postgres://` URL. */
  database?: string;
  host?: string;
  /** 0 takes any free port. */
  port?: number;
  /** Where people reach the oracle, for the links in webhooks and /llms.txt. By default, the address that it listens on. */
  publicUrl?: string;
  /** Other sites whose pages may call /mcp from a browser, such as `https://agent.example`. `*` is any site. */
  mcpOrigins?: string[];
  /** Where changes of status and alerts go. */
  webhook?: WebhookOptions;
  /** More places for them to go, each with its own secret and filter. */
  webhooks?: Receiver[];
  minBuyIn?: bigint;
  maxBuyIn?: bigint;
  /** The most that is ever bid for a unit of gas, in wei. */
  maxFeePerGas?: bigint;
  /** The most transactions that may wait to be mined. The oracle keeps to fewer where a provider says so. */
  maxInFlight?: number;
  /** An operator with less than this many wei raises the `low_gas` alert. */
  lowGas?: bigint;
  /** Requests a minute for one client. 0 turns the limit off. */
  rateLimit?: number;
  /** A secret. A client that shows it, such as your own referee, has no limit on its requests or its streams. */
  rateLimitPass?: string;
  /** How many reverse proxies stand in front. A client's address is read from X-Forwarded-For, that far back. */
  trustProxy?: number;
  /** Relays deposits at the operator's cost, up to so many for one game and in 24 hours. */
  relay?: { perGame?: number; perDay?: number };
  /**
   * For a machine that also holds a referee's key, and so must not get to show the approver what to sign. The oracle then
   * serves no approval page, and its notices lead to the approver's own machine.
   */
  approveElsewhere?: boolean;
  /** Rules besides the built-in ones. The oracle recounts by them, and its approval page also replays by them. */
  ruleModules?: RuleModule[];
  /** What paces the index, the sender and the watch. A test can hurry it. */
  clock?: Clock;
  log?: Logger;
}

export interface Oracle {
  url: string;
  /** Sends an alert of your own to the webhook, once for each code, cause and game. */
  alert: Service["alert"];
  /** Answers the requests under way, ends the work in hand, and closes the database. */
  stop: () => Promise<void>;
}

/** Resolves once the oracle listens. Its index may still be catching up: `/readyz` says when it has. */
export async function startOracle(options: OracleOptions): Promise<Oracle> {
  const { approveElsewhere = false, clock = SYSTEM_CLOCK, log = pino(), ruleModules = [] } = options;
  const receivers = receiversOf(options.webhook, options.webhooks);
  // viem leaves a custom account's address as it was typed, and addresses are compared in their checksummed form.
  const operator = options.operator && { ...options.operator, address: getAddress(options.operator.address) };
  const escrow = getAddress(options.escrow);
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);

  const chain = await connect({ rpcUrls: options.rpcUrls, network: options.network, signal });
  const setup = await readSetup({ client: chain.client, address: escrow });
  await requireUsdc(chain, setup.token);
  if (operator?.address === setup.approver) {
    throw new Error("The key given as the operator's is the approver's, which the oracle must never hold.");
  }
  if (operator?.address !== setup.operator) {
    log.warn(
      { operator: setup.operator, held: operator?.address ?? null },
      "read-only: this oracle does not hold the escrow's operator key",
    );
  }

  const deployment = { chainId: chain.network.chainId, escrow };
  const store = await openStore(options.database ?? DEFAULTS.database, deployment);
  const ruleSets = ruleModules.flatMap((module) => module.ruleSets);
  const indexer = new Indexer({ chain, escrow, store, ruleSets, log, signal }, clock);
  const maxFeePerGas = options.maxFeePerGas ?? DEFAULTS.maxFeePerGas;
  const maxInFlight = options.maxInFlight ?? DEFAULTS.maxInFlight;
  const key = operator && new OperatorKey(operator, clock, signal);
  const sender =
    key &&
    new Sender(
      { chain, escrow, store, ruleSets, operator: key, maxFeePerGas, maxInFlight, clock, log },
      indexer,
      signal,
    );
  const publicUrl = (): string => options.publicUrl?.replace(/\/+$/, "") ?? url;
  const beatMs = Math.min(chain.network.pollMs, 1_000);
  const notifier =
    receivers.length > 0
      ? { deployment, store, ruleSets, log, receivers, publicUrl, approveElsewhere, beatMs }
      : undefined;
  const events = new EventStream({ store, log, onWatched: () => indexer.nudge(WATCHED_MS) });
  indexer.on("synced", (_, changed) => changed && events.wake());
  const service: Service = {
    deployment,
    setup,
    referees: options.referees?.map((referee) => getAddress(referee)) ?? [],
    ruleSets,
    ruleSources: ruleModules.map(({ source }) => source),
    limits: { minBuyIn: options.minBuyIn ?? DEFAULTS.minBuyIn, maxBuyIn: options.maxBuyIn ?? DEFAULTS.maxBuyIn },
    key,
    relay: options.relay && {
      perGame: options.relay.perGame ?? DEFAULTS.relayPerGame,
      perDay: options.relay.perDay ?? DEFAULTS.relayPerDay,
    },
    publicUrl,
    approveElsewhere,
    chain,
    store,
    indexer,
    events,
    clock,
    log,
    onAsked: (call) => sender?.hurry(call),
    onMessage() {
      sender?.wake();
      events.wake();
    },
    alert: async (alert) => notifier && raiseAlert(notifier, alert),
  };

  const watch = new Watch(service, options.lowGas ?? DEFAULTS.lowGas);
  const server = createServer(service, {
    watch,
    rateLimit: options.rateLimit ?? DEFAULTS.rateLimit,
    rateLimitPass: options.rateLimitPass,
    trustProxy: options.trustProxy ?? 0,
    mcpOrigins: options.mcpOrigins ?? [],
  });
  const port = options.port ?? DEFAULTS.port;
  const url = await server.listen({ host: options.host ?? DEFAULTS.host, port }).catch(async (error: unknown) => {
    await store.close();
    if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
    throw new Error(`Port ${port} is in use, perhaps by another oracle. Stop that, or set ISLAND_PORT.`, {
      cause: error,
    });
  });
  const workers = Promise.all([
    indexer.run(),
    warnOfProviders(options.rpcUrls, { ...chain, escrow, log, signal }),
    sender?.run(),
    watch.run(signal),
    notifier && runNotifier(notifier, signal),
  ]);
  log.info({ url, network: chain.network.name, escrow }, "the oracle is listening");

  return {
    url,
    alert: service.alert,
    async stop() {
      await server.close();
      stopping.abort();
      await workers;
      await store.close();
      log.info("the oracle has stopped");
    },
  };
}
