// The Island's rules with ballots that players sign. The game is that of v0. Whether a signature is genuine takes the
// chain to tell, so that is checked apart from the count, in client/ballots.ts.
import {
  type BallotBox,
  ballotBoxSchema,
  type NamedKey,
  packBallots,
  type SignedBallot,
  unpackBallots,
} from "../../protocol/ballot-box.ts";
import { decode } from "../../protocol/fields.ts";
import type { Ballot, Result } from "../../protocol/messages.ts";
import { Problem } from "../../protocol/problems.ts";
import { isStaked, type Seat, seatsNamed } from "../../protocol/seats.ts";
import type { RuleSet } from "../rule-set.ts";
import { asTally, type Recount, recount } from "./island-v0.ts";

/** Under `required`, a player's ballot counts only if it is signed. */
export const SIGNED_RULES = { optional: "island-v1", required: "island-v1-signed" } as const;

type Played = Pick<Result, "rules" | "seats" | "ballots">;

export const hasSignedBallots = ({ rules }: Pick<Result, "rules">): boolean =>
  rules === SIGNED_RULES.optional || rules === SIGNED_RULES.required;

/** What a referee has collected. Only under signed rules are there keys, and a `number` and a `signature` on a ballot. */
export interface Collected {
  ballots?: readonly SignedBallot[];
  keys?: readonly NamedKey[];
}

/** The `ballots` of a Result. */
export function ballotsToSign(rules: string, { ballots = [], keys = [] }: Collected): readonly Ballot[] {
  if (hasSignedBallots({ rules })) return packBallots(decode(ballotBoxSchema, { keys, ballots }, "message"));
  if (keys.length === 0) return ballots;
  throw new Problem("invalid_message", "keys must be left out, since these rules have no signed ballots.", {
    field: "keys",
  });
}

/** The ballots and keys in a Result, as its referee collected them. Null under rules with no signatures. */
export function ballotBoxOf(result: Played): BallotBox | null {
  if (!hasSignedBallots(result)) return null;
  const { keys, ballots } = unpackBallots(result.ballots);
  return { keys, ballots };
}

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
