// A Result with a forged ballot is refused. One that a smart wallet disowns is taken, or that player could stop a game.
import { setImmediate } from "node:timers/promises";
import { checkBallots } from "../client/ballots.ts";
import type { Result } from "../protocol/messages.ts";
import { Problem } from "../protocol/problems.ts";
import { explain } from "../rpc/errors.ts";
import type { Service } from "./context.ts";

export async function requireGenuineBallots({ deployment, chain }: Service, result: Result): Promise<void> {
  const check = await checkBallots({ ...deployment, client: chain.client }, result, setImmediate).catch(
    (error: unknown) => {
      throw new Problem("chain_unavailable", `A ballot's signature could not be checked on chain. ${explain(error)}`);
    },
  );
  const [first, ...others] = check?.forged ?? [];
  if (!first) return;
  const more = others.length > 0 ? `, and nor are ${others.length} more` : "";
  throw new Problem("invalid_message", `The signature on ${first} is not that player's${more}.`, {
    field: "message.ballots",
    hint: "Check each with verifyVote or verifyGameKey, and leave out a signature that fails.",
  });
}
