// Blockscout's Etherscan-style API. Unlike its REST API, it tells a job that failed from one that is slow.
import { z } from "zod";
import { ask, type Submission, type Verifier } from "./publish.ts";

const reply = z.object({ status: z.string(), message: z.string(), result: z.string().nullish() });

/** What it says of a contract that it has not indexed yet. */
const NOT_INDEXED = /not a smart.contract|unable to locate/i;
const ALREADY = /already verified/i;

export function blockscout(url: string, { escrow, input, compiler, contract, creation }: Submission): Verifier {
  function at(action: string, more?: Record<string, string>): URL {
    const target = new URL(url);
    for (const [name, value] of Object.entries({ module: "contract", action, ...more }))
      target.searchParams.set(name, value);
    return target;
  }
  const waiting = "It is compiling the source.";
  let failures = 0;

  return {
    name: "Blockscout",
    url,
    async submit() {
      const { status, message, result } = await ask(at("verifysourcecode"), reply, {
        method: "POST",
        body: new URLSearchParams({
          codeformat: "solidity-standard-json-input",
          contractaddress: escrow,
          contractname: contract,
          compilerversion: `v${compiler}`,
          sourceCode: JSON.stringify(input),
          ...(creation && { constructorArguments: creation.constructorArguments.slice(2) }),
        }),
      });
      if (status === "1" && result) return { waiting, job: result };
      const said = result || message;
      if (ALREADY.test(said)) return { verified: "It was verified already." };
      return NOT_INDEXED.test(said) ? { waiting: "It has not indexed the contract yet." } : { refused: said };
    },
    // Every state of a job comes with status 1, even a failure.
    async poll(job) {
      const { message, result } = await ask(at("checkverifystatus", { guid: job }), reply);
      const said = result || message;
      if (said.startsWith("Pending")) return { waiting, job };
      if (said.startsWith("Pass") || ALREADY.test(said)) return { verified: "It is verified." };
      if (said === "Unknown UID") return { waiting: "It has lost the job." };
      // Sourcify passes what it verifies on to Blockscout. Should that get there first, a new submission is told so.
      return said.startsWith("Fail") && ++failures === 1 ? { waiting: said } : { refused: said };
    },
  };
}
