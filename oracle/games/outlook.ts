// The statuses that a game can still come to. Only a reorg or a restored backup takes it to any other.
import { type Game, GAME_STATUSES, type GameStatus } from "../protocol/documents.ts";

const CALLED_OFF: GameStatus[] = ["cancelling", "expired"];

/** The statuses that can directly follow each one. */
const NEXT: Record<GameStatus, GameStatus[]> = {
  opening: ["open", "cancelling"],
  open: ["locking", ...CALLED_OFF],
  // A player can withdraw before the lock lands.
  locking: ["locked", "open", ...CALLED_OFF],
  locked: ["awaiting_approval", ...CALLED_OFF],
  awaiting_approval: ["settling", "rejected", ...CALLED_OFF],
  rejected: ["settling", "awaiting_approval", ...CALLED_OFF],
  // A rotation of the approver takes back the old one's approval.
  settling: ["settled", "awaiting_approval", "rejected", "expired"],
  // A rotation takes back a Void too. Where that leads depends on the game, so `statusUnderVoid` gives it.
  cancelling: ["cancelled", "expired"],
  settled: [],
  cancelled: [],
  expired: [],
};

/** Anything may follow a status of a later oracle, which this release does not know. */
const statusesAfter = (status: GameStatus): readonly GameStatus[] =>
  Object.hasOwn(NEXT, status) ? NEXT[status] : GAME_STATUSES;

type Progress = Pick<Game, "status" | "pot" | "proposal">;

/** `open` stands for `locking` as well, and `awaiting_approval` for `rejected`, since each pair leads to the other. */
function statusUnderVoid({ pot, proposal }: Progress): GameStatus {
  if (pot === 0n) return "open";
  return proposal ? "awaiting_approval" : "locked";
}

/** The game's status and all that can follow it. `mayBeVoid` is false once its referee is known to have cancelled it. */
export function statusesAhead(game: Progress, mayBeVoid: boolean): Set<GameStatus> {
  const ahead = new Set([game.status]);
  if (game.status === "cancelling" && mayBeVoid) ahead.add(statusUnderVoid(game));
  // A Set's loop also visits what is added during it.
  for (const status of ahead) for (const next of statusesAfter(status)) ahead.add(next);
  return ahead;
}
