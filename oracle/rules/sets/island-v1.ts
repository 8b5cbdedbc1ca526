// The Island's rules with ballots that players sign. The game is that of v0. Whether a signature is genuine takes the
// chain to tell, so that is checked apart from the count, in client/ballots.ts.
import type { Result } from "../../protocol/messages.ts";
import { isStaked, type Seat, seatsNamed } from "../../protocol/seats.ts";
import { type SignedBallot, unpackBallots } from "../../protocol/votes.ts";
import type { RuleSet } from "../rule-set.ts";
import { asTally, type Recount, recount } from "./island-v0.ts";

/** Under `required`, a player's ballot counts only if it is signed. */
export const SIGNED_RULES = { optional: "island-v1", required: "island-v1-signed" } as const;

type Played = Pick<Result, "rules" | "seats" | "ballots">;

export const hasSignedBallots = ({ rules }: Pick<Result, "rules">): boolean =>
  rules === SIGNED_RULES.optional || rules === SIGNED_RULES.required;

const kindOf = (seats: Seat[], { voter }: SignedBallot): Seat["kind"] | undefined =>
  seatsNamed(seats, [voter])[0]?.kind;

/** The recount, and the ballots that went into it. */
export function recountSigned({ rules, seats, ballots: entries }: Played): Recount & { counted: SignedBallot[] } {
  const { ballots, stray } = unpackBallots(entries);
  // A house bot has no wallet to sign with. The referee plays it.
  const isBarred = (ballot: SignedBallot): boolean =>
    rules === SIGNED_RULES.required && !ballot.signature && seatsNamed(seats, [ballot.voter]).some(isStaked);
  const allowed = ballots.filter((ballot) => !isBarred(ballot));
  const outcome = recount({ seats, ballots: allowed });
  const uncounted = new Set(outcome.dropped.map(({ ballot }) => ballot));
  return {
    ...outcome,
    counted: allowed.filter((ballot) => !uncounted.has(ballot)),
    dropped: [
      ...ballots.filter(isBarred).map((ballot) => ({ ballot, why: "this table counts only signed ballots" })),
      ...outcome.dropped,
      ...stray.map((ballot) => ({ ballot, why: "it is not a whole key or signature" })),
    ],
  };
}

export const ISLAND_V1: RuleSet[] = Object.values(SIGNED_RULES).map((rules) => ({
  label: rules,
  tally: (game) => asTally(recountSigned({ ...game, rules })),
}));

/** Of the ballots that count. */
export interface BallotCount {
  /** Those of `player` seats. The host runs the table, so its signature is no check on the referee. */
  ofPlayers: number;
  /** Those among them that are signed. */
  signed: number;
  ofBots: number;
}

/** `isGenuine` says which signatures to believe. Null under rules that have none. */
export function countBallots(result: Played, isGenuine: (ballot: SignedBallot) => boolean): BallotCount | null {
  if (!hasSignedBallots(result)) return null;
  const { counted } = recountSigned(result);
  const ofPlayers = counted.filter((ballot) => kindOf(result.seats, ballot) === "player");
  const ofBots = counted.filter((ballot) => kindOf(result.seats, ballot) === "house");
  const signed = ofPlayers.filter((ballot) => ballot.signature && isGenuine(ballot));
  return { ofPlayers: ofPlayers.length, signed: signed.length, ofBots: ofBots.length };
}

export function explainCount({ ofPlayers, signed }: BallotCount): string {
  return ofPlayers === 0 ? "No player signed a ballot." : `Players signed ${signed} of their ${ofPlayers} ballots.`;
}
