// Which calls must wait for which. A call is simulated on a chain that does not show what is in flight, so two that
// can affect each other share a lane, and the second is not signed until the first has an outcome.
import type { Call } from "../games/work.ts";

/** A call or a transaction. */
export interface Traveller {
  kind: Call["kind"];
  gameId: bigint | string | null;
  cause: string;
}

const gameLane = ({ gameId }: Traveller): string => `game ${gameId}`;

/** A game's steps go one at a time. So do one transfer's returns, one account's claims, and the deposits that draw on one wallet. */
export function laneOf(traveller: Traveller): string {
  const { kind, cause } = traveller;
  if (kind === "return") return cause;
  const [, account] = cause.split(":");
  return kind === "deposit" || kind === "claim" ? `${kind} ${account}` : gameLane(traveller);
}

/** The calls that may be signed together now, in their order. A deposit also waits for the steps of its game. */
export function withFreeLanes(calls: Call[], inFlight: Traveller[]): Call[] {
  const taken = new Set(inFlight.map(laneOf));
  return calls.filter((call) => {
    if (taken.has(laneOf(call)) || taken.has(gameLane(call))) return false;
    // One wallet's deposits may leave together, since they are simulated one after the other.
    if (call.kind !== "deposit") taken.add(laneOf(call));
    return true;
  });
}
