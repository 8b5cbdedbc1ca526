// The verification API that Etherscan defined and Blockscout copied. Its outcomes are sentences, mostly under HTTP 200.
import * as z from "zod";
import { ask, type Step, type Submission, type Verifier } from "./publish.ts";

const reply = z.object({ status: z.string(), message: z.string(), result: z.string().nullish() });

/** What it says of a contract that it has not indexed yet. */
const NOT_INDEXED = /not a smart.contract|unable to locate/i;
const ALREADY = /already verified/i;
const BUSY = /rate limit|too busy/i;
/** A limit that no wait of ours outlasts. */
const USED_UP = /daily|per day/i;

/** Where one explorer differs from another. */
export interface Explorer {
  name: string;
  url: string;
  /** Added to the query of every request. */
  query?: Record<string, string>;
  /** The names under which it may look for the constructor's arguments. */
  argumentFields: string[];
  /** What follows from an answer that is neither progress nor success. */
  stepAfter: (said: string) => Step;
}

export function explorerVerifier(explorer: Explorer, submission: Submission): Verifier {
  const { name, url, query, argumentFields, stepAfter } = explorer;
  const { escrow, input, compiler, contract, creation } = submission;
  const waiting = "It is compiling the source.";

  function at(action: string, more?: Record<string, string>): URL {
    const target = new URL(url);
    for (const [field, value] of Object.entries({ ...query, module: "contract", action, ...more }))
      target.searchParams.set(field, value);
    return target;
  }

  function setback(said: string, job?: string): Step {
    if (NOT_INDEXED.test(said)) return { waiting: "It has not indexed the contract yet." };
    if (BUSY.test(said) && !USED_UP.test(said)) return { waiting: said, job };
    return stepAfter(said);
  }

  return {
    name,
    url,
    async submit() {
      const body = new URLSearchParams({
        codeformat: "solidity-standard-json-input",
        contractaddress: escrow,
        contractname: contract,
        compilerversion: `v${compiler}`,
        sourceCode: JSON.stringify(input),
      });
      if (creation) for (const field of argumentFields) body.set(field, creation.constructorArguments.slice(2));
      const { status, message, result } = await ask(at("verifysourcecode"), reply, { method: "POST", body });
      if (status === "1" && result) return { waiting, job: result };
      const said = result || message;
      return ALREADY.test(said) ? { verified: "It was verified already." } : setback(said);
    },
    // The status is no guide here. Blockscout gives 1 for a job that failed, and Etherscan 0 for one that is pending.
    async poll(job) {
      const { message, result } = await ask(at("checkverifystatus", { guid: job }), reply);
      const said = result || message;
      if (said.startsWith("Pending")) return { waiting, job };
      if (said.startsWith("Pass") || ALREADY.test(said)) return { verified: "It is verified." };
      if (said === "Unknown UID") return { waiting: "It has lost the job." };
      return setback(said, job);
    },
  };
}
