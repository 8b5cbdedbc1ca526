// The route by which a referee commits to a game's secret.
import { commitmentSchema } from "../protocol/commitment.ts";
import { takeCommitment } from "../service/commitments.ts";
import { envelope, gamePath, requireSameGame } from "./messages.ts";
import { route, STORED } from "./route.ts";

export const COMMITMENT_ROUTE = route({
  name: "postCommitment",
  method: "POST",
  path: "/v1/games/:id/commitment",
  summary: "Commit to a secret that a game's transcript will reveal. It is taken only before the game's Open.",
  params: gamePath,
  body: envelope(commitmentSchema),
  answer: commitmentSchema,
  statuses: STORED,
  problems: ["bad_signature", "read_only", "wrong_status"],
  async handle(service, { params, body: { message, signature } }) {
    requireSameGame(params.id, message);
    const isRepeat = await takeCommitment(service, message, signature);
    return { status: isRepeat ? 200 : 202, document: message };
  },
});
