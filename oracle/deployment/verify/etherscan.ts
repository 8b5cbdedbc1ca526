// Etherscan's API v2. One URL and one key serve all of its explorers, and Basescan is the one for Base.
import { explorerVerifier } from "./explorer.ts";
import type { Step, Submission, Verifier } from "./publish.ts";

export const BASESCAN = "Basescan";
export const ETHERSCAN_URL = "https://api.etherscan.io/v2/api";

const ADVICE: [said: RegExp, advice: string][] = [
  [/invalid api key/i, "ISLAND_ETHERSCAN_KEY must be a key from etherscan.io. A new one takes a few minutes to work."],
  [/not supported for this chain/i, "The plan of ISLAND_ETHERSCAN_KEY does not cover this chain."],
  [/deprecated V1/i, "ISLAND_ETHERSCAN_URL must be that of the v2 API."],
];

function stepAfter(said: string): Step {
  const advice = ADVICE.find(([pattern]) => pattern.test(said))?.[1];
  return { refused: advice ? `${advice} It says: ${said}` : said };
}

export function etherscan(baseUrl: string, key: string, submission: Submission): Verifier {
  // Whatever is in a verifier's URL is hidden in all that it says.
  const url = new URL(baseUrl);
  url.searchParams.set("apikey", key);
  return explorerVerifier(
    {
      name: BASESCAN,
      url: url.href,
      // It reads the chain from the query alone, even in a POST.
      query: { chainid: String(submission.chainId) },
      // Its docs have the first spelling now. For years it took only the second, and Foundry sends both.
      argumentFields: ["constructorArguments", "constructorArguements"],
      stepAfter,
    },
    submission,
  );
}
