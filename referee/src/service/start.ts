// From a start of the process until its games go on. For their players, all of that is one outage.
import { isMailHandle } from "../game/handles.ts";
import { isOn } from "../game/holds.ts";
import { type Context, repeat } from "./context.ts";
import { playersOf } from "./holds.ts";
import { demandProofs, keepTablesOpen } from "./lobby.ts";
import { compareWithOracle } from "./restore.ts";
import { takeUp, tendTables } from "./tables.ts";

/** They could not be heard, and would lose their stakes by their silence. */
function requireNoMailPlayers(context: Context): void {
  const game = context.store.live().find((game) => isOn(game) && playersOf(context, game).some(isMailHandle));
  if (game) throw new Error(`Game ${game.id} has players by mail. Set REFEREE_ADDRESS again until it has ended.`);
}

/** Resolves after its first try. Where that has failed, as when the oracle is away, the games stay held until one works. */
export async function startPlay(context: Context, hasLobby: boolean): Promise<void> {
  const { store, health, clock, onError } = context;
  const { aliveAt } = store.life.read();
  const downMs = Math.max(clock.now() - (aliveAt ?? Infinity), 0);
  if (store.live().length > 0) health.fail("start", downMs);
  let hasStarted = false;

  async function start(): Promise<void> {
    await compareWithOracle(context);
    if (hasLobby && context.lobby.joinProof === "required") await demandProofs(context);
    // A game that has had no event may wait long for the oracle, and has no player to write to it.
    for (const game of store.live().filter(({ lastEvent }) => lastEvent > 0)) await takeUp(context, game);
    if (context.mail) context.mail.startTaking(context);
    else requireNoMailPlayers(context);
    health.mend("start");
    hasStarted = true;
    void tendTables(context);
    if (hasLobby) void keepTablesOpen(context);
  }

  await start().catch(onError);
  void repeat(context, () => !hasStarted, start);
}
