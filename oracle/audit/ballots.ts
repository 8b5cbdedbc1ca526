// The signatures that players put on their ballots, in games whose rules have them.
import { checkBallots, explainBallots } from "../client/ballots.ts";
import type { Signed } from "../protocol/messages.ts";
import { inWords } from "../protocol/text.ts";
import { tallyOf } from "../rules/registry.ts";
import { turnoutOf } from "../rules/turnout.ts";
import type { Check } from "./check.ts";
import type { Subject } from "./contract.ts";

/** What is wrong with the ballots of one game's results, and what there is to know of them. */
export interface BallotFindings {
  failures: string[];
  notes: string[];
}

export async function examineBallots({ chain, escrow }: Subject, genuine: Signed[]): Promise<BallotFindings> {
  const pins = { chainId: chain.network.chainId, escrow, client: chain.client };
  const found: BallotFindings = { failures: [], notes: [] };
  for (const { message: result } of genuine.filter((signed) => signed.type === "Result")) {
    const ballots = await checkBallots(pins, result);
    if (!ballots) continue;
    const { forged, unconfirmed } = ballots;
    const place = `Game ${result.gameId}, revision ${result.revision}:`;
    if (forged.length > 0) found.failures.push(`${place} the referee gives a false signature for ${inWords(forged)}.`);
    const disowned = unconfirmed.length > 0 ? ` A smart wallet does not accept ${inWords(unconfirmed)} today.` : "";
    const turnout = turnoutOf(result.seats, tallyOf(result)?.stages ?? []);
    found.notes.push(`${place} ${explainBallots({ turnout, ballots })}${disowned}`);
  }
  return found;
}

/** The report has no such line where no game has such rules. */
export function ballotChecks(games: BallotFindings[]): Check[] {
  const failures = games.flatMap((game) => game.failures);
  const notes = games.flatMap((game) => game.notes);
  if (failures.length > 0) return [{ name: "ballots", status: "failed", details: failures }];
  return notes.length > 0 ? [{ name: "ballots", status: "passed", details: notes }] : [];
}
