// The free practice table: a quick game against house bots, with no wallet and no chain.
// Its games are played by the same code as paid ones. They are kept in memory alone, so they cost a paid game no disk.
import { houseBot } from "island-escrow";
import { zeroAddress } from "viem";
import { tokenHandleOf } from "../game/handles.ts";
import { BOT_NAMES, nameFor } from "../game/names.ts";
import { seatPlayers } from "../game/play.ts";
import { newGame } from "../game/state.ts";
import { MINUTE_MS } from "../game/time.ts";
import { memoryDatabase } from "../store/database.ts";
import { Store } from "../store/store.ts";
import type { Context } from "./context.ts";
import { playGame } from "./turns.ts";

export const PRACTICE_PREFIX = "practice";
export const MOST_PRACTICE_GAMES = { inAll: 100, ofOneClient: 5 };
/** After its end, for its player to read how it went. */
const KEPT_MS = 10 * MINUTE_MS;

export class Practice {
  readonly context: Context;
  /** The client of each game under way. */
  readonly #clients = new Map<bigint, string>();
  #lastId = 0n;

  constructor(paid: Context) {
    const store = new Store(memoryDatabase(), () => paid.clock.now());
    this.context = { ...paid, store, tables: new Map(), madeUpFor: new Map() };
  }

  hasRoomFor(client: string): boolean {
    const own = [...this.#clients.values()].filter((other) => other === client);
    return this.#clients.size < MOST_PRACTICE_GAMES.inAll && own.length < MOST_PRACTICE_GAMES.ofOneClient;
  }

  /** Gives the seat's token. */
  start(client: string, stem: string): string {
    const { store, health, madeUpFor, clock } = this.context;
    const id = ++this.#lastId;
    const game = newGame(id, {
      format: "quick",
      isPractice: true,
      buyIn: 0n,
      signedBallots: "optional",
      joinProof: "optional",
    });
    const name = nameFor(stem, []);
    const seats = [{ name, kind: "player" as const, wallet: zeroAddress }, ...BOT_NAMES.map(houseBot)];
    seatPlayers(game, { seats, addresses: { [name]: tokenHandleOf(zeroAddress) }, pot: 0n }, clock.now());
    store.add(game);
    madeUpFor.set(id, health.downtime("quick"));
    this.#clients.set(id, client);
    this.#play(id).catch(this.context.onError);
    return store.tokens.issue(PRACTICE_PREFIX, { gameId: id, wallet: zeroAddress }, clock.now());
  }

  async #play(id: bigint): Promise<void> {
    const { store, madeUpFor, clock, signal } = this.context;
    await playGame(this.context, id);
    this.#clients.delete(id);
    await clock.sleep(KEPT_MS, signal);
    madeUpFor.delete(id);
    store.remove(id);
  }
}
