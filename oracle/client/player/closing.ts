// A Roster or a Cancel reaches the oracle some blocks before it reaches the chain, which takes deposits until then.
import { withTimeout } from "viem";
import { Problem } from "../../protocol/problems.ts";
import { createOracleClient, type OracleClientOptions } from "../oracle.ts";

const PATIENCE_MS = 3_000;

/** Throws where the oracle says that the game is past taking deposits. Its silence stops nothing: a player needs no oracle. */
export async function requireNotClosing(oracle: OracleClientOptions | undefined, gameId: bigint): Promise<void> {
  if (!oracle) return;
  const client = createOracleClient({ ...oracle, patienceMs: 0 });
  const game = await withTimeout(() => client.game(gameId), { timeout: PATIENCE_MS }).catch(() => undefined);
  // The oracle may be a block behind the player, and still take an open game for one that is opening.
  if (!game || game.status === "opening" || game.status === "open") return;
  throw new Problem("wrong_status", `Game ${gameId} is ${game.status} now, and takes no deposit. No USDC has moved.`, {
    gameStatus: game.status,
    hint: "Choose a game that is open.",
  });
}
