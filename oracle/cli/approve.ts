import { UsageError } from "../app/files.ts";
import { loadSettings } from "../app/settings.ts";
import { unacknowledged } from "../client/approver.ts";
import { createOracleClient } from "../client/oracle.ts";
import { type Review, reviewProposal } from "../client/review.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import { typedData } from "../protocol/typed-data.ts";
import {
  CHAIN_SETTINGS,
  command,
  connectChain,
  type Flags,
  gameIdArgument,
  jsonOption,
  oracleOptions,
} from "./command.ts";
import { describeReview, reportGame } from "./describe.ts";
import { keySettings, loadAccount } from "./keys.ts";
import { ask, Declined, hasTerminal, note, requireYes, say } from "./terminal.ts";

interface Consent {
  confirm?: string;
  acknowledge?: string[];
}

/** Returns only once a person has accepted each warning by its name, and then this very result. */
export async function obtainConsent(review: Review, { confirm, acknowledge = [] }: Consent): Promise<void> {
  if (confirm !== undefined && confirm.trim().toLowerCase() !== review.resultHash) {
    throw new Error(`--confirm is not this result's hash, which is ${review.resultHash}. Nothing was signed.`);
  }
  const open = unacknowledged(review, acknowledge).map(({ code }) => code);
  if (!hasTerminal()) {
    const missing = [
      ...(confirm ? [] : ["--confirm <resultHash>, with the hash that the referee announced"]),
      ...open.map((code) => `--acknowledge ${code}`),
    ];
    if (missing.length > 0)
      throw new UsageError(`Nothing was signed. Without a terminal, this approval needs ${missing.join(" and ")}.`);
    return;
  }
  for (const code of open)
    if ((await ask(`To accept the warning ${code}, type its name`)) !== code) throw new Declined();
  if (confirm) return;
  const effect =
    review.outcome === "void" ? "Void the game and refund everyone" : `Pay out ${formatUsdc(review.pot)} as shown`;
  await requireYes(`${effect}? Check the result hash against the referee's first: an approval is final.`);
}

export const approve = command("approve", "Check a game's payout for yourself, and approve it.", [
  "oracleUrl",
  ...CHAIN_SETTINGS,
  "referees",
  ...keySettings("approver"),
])
  .addArgument(gameIdArgument())
  .option("--confirm <resultHash>", "approve this result without being asked; needed without a terminal")
  .option(
    "--acknowledge <code>",
    "accept a warning; repeat it, or separate codes with commas",
    (codes: string, earlier: string[] = []) => [...earlier, ...codes.split(/[\s,]+/)],
  )
  .option("--no-wait", "return once the oracle has the approval, before it is on chain")
  .addOption(jsonOption())
  .action(async (gameId: bigint, flags: Flags<Consent & { wait: boolean }>) => {
    const settings = loadSettings(flags);
    const oracle = createOracleClient(oracleOptions(settings));
    const [escrow, referees] = [settings.required("escrow"), settings.required("referees")];
    const account = await loadAccount(settings, "approver");
    const { client, network } = await connectChain(settings);
    const pins = { chainId: network.chainId, escrow, referees, client };

    const review = await reviewProposal(pins, gameId, await oracle.game(gameId));
    (flags.json ? note : say)(...describeReview(review));
    await obtainConsent(review, flags);

    const accepted = await oracle.submit(
      review.approval,
      await account.signTypedData(typedData(pins, review.approval)),
    );
    note("The oracle has your approval.");
    reportGame(
      flags,
      flags.wait ? await oracle.waitFor(gameId, review.outcome === "void" ? "cancelled" : "settled") : accepted,
    );
  });
