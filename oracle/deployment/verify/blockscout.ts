// Blockscout's Etherscan-style API. Unlike its REST API, it tells a job that failed from one that is slow.
import { explorerVerifier } from "./explorer.ts";
import type { Step, Submission, Verifier } from "./publish.ts";

export function blockscout(url: string, submission: Submission): Verifier {
  let failures = 0;
  // Sourcify passes what it verifies on to Blockscout. Should that get there first, a new submission is told so.
  const stepAfter = (said: string): Step =>
    said.startsWith("Fail") && ++failures === 1 ? { waiting: said } : { refused: said };
  return explorerVerifier({ name: "Blockscout", url, argumentFields: ["constructorArguments"], stepAfter }, submission);
}
