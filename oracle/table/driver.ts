// The loop that takes a table through its course: look at the game, decide, save, and only then send.
import pMap from "p-map";
import type { Address } from "viem";
import { GameWatch } from "../client/game-watch.ts";
import type { Referee } from "../client/referee/referee.ts";
import type { Game } from "../protocol/documents.ts";
import type { Messages } from "../protocol/messages.ts";
import { Problem, type ProblemCode } from "../protocol/problems.ts";
import type { Clock } from "../protocol/time.ts";
import { advance, dropRoster, nextAnnouncement, nextStep, type Step } from "./course.ts";
import { catchUp } from "./downtime.ts";
import { hostsWanted, type Look, nextDueAt, walletsToCheck } from "./filling.ts";
import type { Keeper } from "./keeper.ts";
import type { ReleasedDeposit, State } from "./state.ts";
import type { Host, Terms } from "./terms.ts";

/** The pause after a fault, and between two tries at a host's deposit. */
export const RETRY_MS = 3_000;
/** An oracle that is restored from a backup may have lost a Release, and nothing in the game shows that. */
const RESEND_MS = 30_000;
const VERDICTS_AT_ONCE = 8;

export interface DriverContext {
  referee: Referee;
  terms: Terms;
  keeper: Keeper;
  clock: Clock;
  downtimeMs: () => number;
  signal: AbortSignal;
  onError: (error: unknown) => void;
}

const isProblem = (error: unknown, ...codes: ProblemCode[]): error is Problem =>
  error instanceof Problem && codes.includes(error.code);

/** Whether the oracle has said no, rather than failed to answer. */
const isRefusal = (error: unknown): boolean => error instanceof Problem && error.document.status < 429;

const isOver = ({ phase, owesAnnouncement }: State): boolean => phase === "ended" && !owesAnnouncement;

export class Driver {
  /** As the oracle last showed it. */
  game: Game | undefined;

  readonly #context: DriverContext;
  readonly #watch: GameWatch;
  /** When each Release was last sent. */
  readonly #released = new Map<string, number>();
  readonly #depositing = new Set<Address>();

  constructor(context: DriverContext) {
    const { referee, terms, clock, signal } = context;
    this.#context = context;
    this.#watch = new GameWatch((query) => referee.events(query), terms.gameId, clock);
    signal.addEventListener("abort", () => this.#watch.close());
  }

  /** The referee has said something. */
  wake(): void {
    this.#watch.wake();
  }

  /** Runs until the game has ended or the signal aborts. It rejects only where the oracle will not open the game. */
  async run(): Promise<void> {
    const { keeper, signal, onError } = this.#context;
    try {
      // Even a table that has ended gets one look, since `result` answers from that.
      while (!signal.aborted && !(this.game && isOver(keeper.state))) {
        const waitMs = await this.#step().catch((error: unknown) => {
          if (!this.game && keeper.state.phase === "opening" && isRefusal(error)) throw error;
          onError(error);
          return RETRY_MS;
        });
        if (waitMs > 0 && !signal.aborted) await this.#watch.pause(waitMs);
      }
    } finally {
      this.#watch.close();
    }
  }

  /** Returns how long the next step may wait for news. */
  async #step(): Promise<number> {
    const { terms, keeper, clock, downtimeMs, onError } = this.#context;
    const look = await this.#look();
    const { game } = look;
    this.game = game;
    await keeper.update((draft) => {
      catchUp(draft, terms, downtimeMs(), clock.now());
      advance(draft, terms, look);
    });

    const { state } = keeper;
    for (const host of hostsWanted(state, terms, game)) void this.#deposit(host);
    const isSent = (release: ReleasedDeposit): boolean =>
      look.now < (this.#released.get(keyOfRelease(release)) ?? 0) + RESEND_MS;
    const step = nextStep(state, terms, game, isSent);
    if (step) return this.#send(step);

    if (state.phase === "ended") {
      await this.#announce(game);
      await keeper.update((draft) => void (draft.owesAnnouncement = false));
      return 0;
    }
    // It decides nothing, so it comes last and its failure holds nothing up.
    await this.#announce(game).catch(onError);
    return nextDueAt(state, terms, look.now) - clock.now();
  }

  /** It throws where another try may help. */
  async #announce(game: Game): Promise<void> {
    const { referee, terms, keeper, onError } = this.#context;
    const announcement = nextAnnouncement(keeper.state, terms, game);
    if (!announcement) return;
    await referee.announce(announcement).catch((error: unknown) => {
      if (!isRefusal(error) || isProblem(error, "conflict")) throw error;
      onError(error);
    });
  }

  async #look(): Promise<Look> {
    const { referee, terms, keeper, clock } = this.#context;
    const { gameId, buyIn } = terms;
    const now = clock.now();
    // An Open that is sent again changes nothing. It shows that the game is this referee's, at this buy-in.
    const game = await (this.game ? referee.game(gameId) : referee.open({ gameId, buyIn })).catch((error: unknown) => {
      if (isProblem(error, "unknown_game")) return referee.open({ gameId, buyIn });
      throw error;
    });
    const wallets = walletsToCheck(keeper.state, terms, game, now);
    const check = async (wallet: Address) => [wallet, await referee.verdict(wallet, { gameId })] as const;
    return { game, now, verdicts: new Map(await pMap(wallets, check, { concurrency: VERDICTS_AT_ONCE })) };
  }

  /** Returns how long to wait: not at all where something has changed. */
  async #send(step: Step): Promise<number> {
    const { referee, clock, signal } = this.#context;
    signal.throwIfAborted();
    try {
      if (step.kind === "lock") return await this.#lock(step.message);
      if (step.kind === "cancel") await referee.cancel(step.message);
      else if (step.kind === "result") await referee.result(step.message);
      else {
        await referee.release(step.message);
        this.#released.set(keyOfRelease(step.message), clock.now());
      }
      return 0;
    } catch (error) {
      // The game has moved on since the look, and the next one will show it.
      const isOvertaken = step.kind === "release" && isProblem(error, "not_a_depositor", "conflict");
      if (isOvertaken || isProblem(error, "wrong_status")) return RETRY_MS;
      throw error;
    }
  }

  async #lock(roster: Messages["Roster"]): Promise<number> {
    const { referee, keeper } = this.#context;
    const gone = await referee.lock(roster).then(
      // A Roster that the oracle has, in a game that is open, is one whose lock failed.
      ({ status, problem }) => (status === "open" && problem?.code === "not_a_depositor" ? problem.wallets : undefined),
      (error: unknown) => {
        if (isProblem(error, "not_a_depositor")) return error.document.wallets ?? [];
        throw error;
      },
    );
    if (!gone) return RETRY_MS;
    const before = keeper.state.entrants.length;
    await keeper.update((draft) => dropRoster(draft, roster.revision, gone));
    // Where it is a host that is leaving, the game shows that only once its refund is mined.
    return keeper.state.entrants.length < before ? 0 : RETRY_MS;
  }

  /** The contract takes one deposit from a wallet, so one that is tried again cannot pay twice. */
  async #deposit({ player, relay }: Host): Promise<void> {
    const { terms, clock, signal, onError } = this.#context;
    if (this.#depositing.has(player.wallet)) return;
    this.#depositing.add(player.wallet);
    await player.deposit({ gameId: terms.gameId, maxBuyIn: terms.buyIn, relay }).catch(onError);
    await clock.sleep(RETRY_MS, signal).catch(() => {});
    this.#depositing.delete(player.wallet);
    this.wake();
  }
}

const keyOfRelease = ({ wallet, depositTransaction }: ReleasedDeposit): string => wallet + depositTransaction;
