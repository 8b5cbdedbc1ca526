// The six things that `init` needs to know. Each comes from its flag, the settings, or a person, in that order.
import { isIP } from "node:net";
import { parseUsdc } from "island-escrow";
import { parseAddress, parseAs, parseBaseUrl, parseUrls, UsageError } from "island-escrow/settings";
import { ask, isAtTerminal } from "../ask.ts";
import { givenSettings } from "../given.ts";

interface Question {
  flag: string;
  words: string;
  /** Gives the answer as it is saved, or throws a RangeError that does not repeat it. */
  read: (text: string) => string;
  /** The answer of whoever gives none. */
  usual?: (earlier: Answers) => string | undefined;
  /** The escrow fixes it. */
  isOnChain?: true;
}

/** A bare host name is taken to mean HTTPS. */
function parseSite(text: string): string {
  const { origin, pathname } = new URL(parseBaseUrl(text.includes("://") ? text : `https://${text}`));
  if (pathname !== "/") throw new RangeError("It must have no path.");
  return origin;
}

function oracleBeside(site: string): string | undefined {
  const { protocol, hostname, host } = new URL(site);
  return protocol === "https:" && !isIP(hostname.replace(/[[\]]/g, "")) ? `https://oracle.${host}` : undefined;
}

function parseBuyIn(text: string): string {
  if (parseUsdc(text) === 0n) throw new RangeError("It must be more than 0.");
  return text;
}

const QUESTIONS: Record<Asked, Question> = {
  ISLAND_RPC_URL: {
    flag: "--rpc-url",
    words: "Your RPC provider's URL, which decides the network",
    read: (text) => parseUrls(text).join(),
  },
  REFEREE_PUBLIC_URL: { flag: "--site", words: "The site's host name, such as island.example.com", read: parseSite },
  ISLAND_PUBLIC_URL: {
    flag: "--oracle-site",
    words: "The oracle's host name, where players pay and get refunds",
    read: parseSite,
    usual: ({ REFEREE_PUBLIC_URL: site }) => site && oracleBeside(site),
  },
  REFEREE_FEE_RECIPIENT: {
    flag: "--fee-recipient",
    words: "The address that gets 10% of every pot, for ever",
    read: parseAddress,
    isOnChain: true,
  },
  REFEREE_APPROVER: {
    flag: "--approver",
    words: "The address of the person who approves each payout, whose key is not on this machine",
    read: parseAddress,
    isOnChain: true,
  },
  REFEREE_BUY_IN: { flag: "--buy-in", words: "The buy-in, in USDC", read: parseBuyIn, usual: () => "1" },
};

type Asked =
  "ISLAND_RPC_URL" | "ISLAND_PUBLIC_URL" | `REFEREE_${"PUBLIC_URL" | "FEE_RECIPIENT" | "APPROVER" | "BUY_IN"}`;
export type Answers = Partial<Record<Asked, string>>;

function askPerson({ words, read }: Question, usual: string | undefined): Promise<string> {
  return ask(words, usual, (text) => {
    try {
      return void read(text.trim());
    } catch (error) {
      return (error as Error).message;
    }
  });
}

/** `typed` has the flags' values, by flag. It changes nothing, and names all that is missing at once. */
export async function gatherAnswers(typed: Record<string, string | undefined>): Promise<Answers> {
  const given = givenSettings();
  const answers: Answers = {};
  const missing: string[] = [];

  for (const [variable, question] of Object.entries(QUESTIONS) as [Asked, Question][]) {
    const { flag, words, read } = question;
    const readFrom = (source: string, text: string | undefined): string | undefined =>
      text === undefined ? undefined : parseAs(source, text.trim(), read);
    const flagged = readFrom(flag, typed[flag]);

    if (question.isOnChain && given.ISLAND_ESCROW) {
      if (flagged && flagged !== readFrom(variable, given[variable]))
        throw new UsageError(`The escrow is deployed, so ${flag} cannot change it. For another, use another folder.`);
      continue;
    }
    const usual = question.usual?.(answers);
    answers[variable] = flagged ?? readFrom(variable, given[variable]);
    answers[variable] ??= readFrom(flag, isAtTerminal ? await askPerson(question, usual) : usual);
    if (!answers[variable]) missing.push(`  ${flag.padEnd(16)} ${words}`);
  }

  if (missing.length > 0) throw new UsageError(["Without a terminal, init needs these flags:", ...missing].join("\n"));
  // A wallet trusts a whole origin, and the site shows what strangers write.
  if (answers.ISLAND_PUBLIC_URL === answers.REFEREE_PUBLIC_URL)
    throw new UsageError("The oracle needs a host name of its own. Give --oracle-site another than the site's.");
  return answers;
}
