// Sourcify's API v2.
import * as z from "zod";
import { ask, type Step, type Submission, type Verifier } from "./publish.ts";

const refusal = z.object({ customCode: z.string(), message: z.string() });
const accepted = z.object({ verificationId: z.string() });
const progress = z.object({
  isJobCompleted: z.boolean(),
  contract: z.object({ match: z.enum(["exact_match", "match"]).nullable() }).optional(),
  error: refusal.optional(),
});

/** Sourcify's own node may not have seen the deployment yet, and a job can be lost. */
const PASSING = ["contract_not_deployed", "cannot_fetch_bytecode", "failed_to_get_bytecode", "job_not_found"];

function stepAfter({ customCode, message }: z.output<typeof refusal>): Step {
  if (customCode === "already_verified") return { verified: "It was verified already." };
  const said = `${customCode}: ${message}`;
  return PASSING.includes(customCode) ? { waiting: said } : { refused: said };
}

export function sourcify(url: string, { chainId, escrow, input, compiler, contract, creation }: Submission): Verifier {
  const at = (path: string): URL => new URL(`${url.replace(/\/+$/, "")}/v2/verify/${path}`);
  const waiting = "It is compiling the source.";
  return {
    name: "Sourcify",
    url,
    async submit() {
      const answer = await ask(at(`${chainId}/${escrow}`), z.union([accepted, refusal]), {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({
          stdJsonInput: input,
          compilerVersion: compiler,
          contractIdentifier: contract,
          creationTransactionHash: creation?.transactionHash,
        }),
      });
      return "customCode" in answer ? stepAfter(answer) : { waiting, job: answer.verificationId };
    },
    async poll(job) {
      const answer = await ask(at(encodeURIComponent(job)), z.union([progress, refusal]));
      if ("customCode" in answer) return stepAfter(answer);
      // A job that failed is answered with 200 too.
      if (answer.error) return stepAfter(answer.error);
      if (!answer.isJobCompleted) return { waiting, job };
      // The release's input gives the deployed metadata hash as well, so anything less means other source.
      return answer.contract?.match === "exact_match"
        ? { verified: "It is verified, as an exact match." }
        : { refused: "The job ended without an exact match." };
    },
  };
}
