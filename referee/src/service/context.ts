// What the parts of a running referee share.
import type { Chain, OracleClientOptions, Referee } from "island-escrow";
import type { Clock, HouseSeat, Table } from "island-escrow/table";
import type { DNSResolver } from "mailauth";
import type { Logger } from "pino";
import type { Address, LocalAccount } from "viem";
import type { FormatName } from "../game/formats.ts";
import type { Terms } from "../game/state.ts";
import type { Health, Part } from "../health/health.ts";
import type { Check } from "../health/probes.ts";
import type { Stalls } from "../health/stalls.ts";
import type { Downtime } from "../health/tally.ts";
import type { Echo } from "../mail/echo.ts";
import type { Mailbox } from "../mail/mailbox.ts";
import type { RelayOptions } from "../mail/relay.ts";
import type { Store } from "../store/store.ts";

/** The tables to keep open. */
export interface Lobby extends Pick<Terms, "signedBallots" | "joinProof"> {
  /** Those on offer. */
  formats: FormatName[];
  /** The settings. `buyInOf` has any change that the desk has made. */
  buyIns: Record<FormatName, bigint>;
  /** How many public tables of each format have room at any time. */
  tables: number;
  firstId: bigint;
}

/** What the referee must ask of others to know. What has not been read is missing. */
export interface Readings {
  diskFreeBytes?: number;
  hostFunds?: { usdc: bigint; wei: bigint };
  /** How many readings in a row have found the oracle not ready. */
  oracleMisses: number;
}

export interface RunningMail extends Pick<RelayOptions, "address" | "dkim"> {
  resolver: DNSResolver;
  echo: Echo;
  mailbox: Mailbox;
  /** Until this is called, each sender is told to try again. */
  startTaking: (context: Context) => void;
}

/** What a house seat that follows no rule is told. */
export interface HouseTurn {
  name: string;
  stage: string;
  /** In the order of the seats, without the seat itself. */
  candidates: string[];
}

export interface Context {
  /** The site's name. */
  title: string;
  /** Without it, no text may tell a player to mail anything. */
  mail: RunningMail | undefined;
  /** A player who writes from a subdomain of one of these is named after that subdomain. */
  nameDomains: string[];
  publicUrl: () => string;
  /** The oracle's page on which a player pays for a game, and makes the Join proof. */
  payUrlOf: (gameId: bigint) => string;
  account: LocalAccount;
  oracle: Referee;
  oracleAccess: OracleClientOptions;
  chain: Chain;
  /** USDC's address. */
  token: Address;
  host: { account: LocalAccount; seat: Exclude<HouseSeat, string> } | undefined;
  /** The setting for how much the host may lose in a day. */
  hostLimit: bigint;
  lobby: Lobby;
  houseVote: ((turn: HouseTurn) => string) | undefined;

  databaseFile: string;
  postmasterFolder: string;
  store: Store;
  /** The table kit's table of each game that is open and not done. */
  tables: Map<bigint, Table>;
  /** The tables that are being opened. */
  takingUp: Map<bigint, Promise<void>>;

  health: Health;
  stalls: Stalls;
  check: Check;
  readings: Readings;
  /** By game, the downtime that its players have been given back. */
  madeUpFor: Map<bigint, Downtime<Part>>;

  clock: Clock;
  log: Logger;
  signal: AbortSignal;
  /** Logs a fault that will be tried again. */
  onError: (error: unknown) => void;
}

export const RETRY_MS = 3_000;

/** Takes `step` again and again for as long as `isWanted`, with a pause after a fault. */
export async function repeat(context: Context, isWanted: () => boolean, step: () => Promise<unknown>): Promise<void> {
  const { clock, signal, onError } = context;
  while (!signal.aborted && isWanted()) {
    try {
      await step();
    } catch (error) {
      onError(error);
      await clock.sleep(RETRY_MS, signal).catch(() => {});
    }
  }
}
