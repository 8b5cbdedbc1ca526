import * as decide from "../client/approver/decide.ts";
import { awaitEnd } from "../client/approver/queue.ts";
import { ProposalMismatch, type Review, reviewProposal } from "../client/approver/review.ts";
import { createOracleClient } from "../client/oracle.ts";
import { readSetup } from "../escrow/contract.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import { UsageError } from "../settings/files.ts";
import { CHAIN_NEEDS, need } from "../settings/needs.ts";
import { loadRuleSets } from "../settings/rule-sets.ts";
import { Advised, command, connectChain, type Flags, jsonOption, oracleOptions, settingsOf } from "./command.ts";
import { describeReview, reportGame } from "./describe.ts";
import { hashIn } from "./hashes.ts";
import { gameOperand, nextSteps } from "./next-steps.ts";
import { onGame } from "./one-game.ts";
import { APPROVER_NEEDS, externalOption, openDesk, signatureOption, type SigningFlags } from "./signing.ts";
import { ask, Declined, hasTerminal, note, requireYes, say } from "./terminal.ts";
import { givenTranscript, type TranscriptFlags, withTranscript } from "./transcript.ts";

interface Consent {
  confirm?: string;
  acknowledge?: string[];
}

/** Returns only once a person has accepted each warning by its name, and then this very result. `signal` withdraws the question. */
export async function obtainConsent(
  review: Review,
  { confirm, acknowledge = [] }: Consent,
  signal?: AbortSignal,
): Promise<void> {
  if (confirm !== undefined && hashIn(confirm) !== review.resultHash) {
    throw new Error(`--confirm is not this result's hash, which is ${review.resultHash}. Nothing was signed.`);
  }
  const open = decide.unacknowledged(review, acknowledge).map(({ code }) => code);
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
    if ((await ask(`To accept the warning ${code}, type its name`, signal)) !== code) throw new Declined();
  if (confirm) return;
  const effect =
    review.outcome === "void" ? "Void the game and refund everyone" : `Pay out ${formatUsdc(review.pot)} as shown`;
  await requireYes(`${effect}? Check the result hash against the referee's first: an approval is final.`, signal);
}

const approving = command("approve", "Check a game's payout for yourself, and approve it.", [
  need("oracleUrl"),
  ...CHAIN_NEEDS,
  need("referees"),
  "ruleSets",
  ...APPROVER_NEEDS,
])
  .option("--confirm <resultHash>", "approve this result without being asked; needed without a terminal")
  .option(
    "--acknowledge <code>",
    "accept a warning; repeat it, or separate codes with commas",
    (codes: string, earlier: string[] = []) => [...earlier, ...codes.split(/[\s,]+/)],
  )
  .option("--no-wait", "return once the oracle has the approval, before it is on chain")
  .addOption(externalOption())
  .addOption(signatureOption())
  .addOption(jsonOption());

export const approve = onGame(
  withTranscript(approving, "which must have the hash that the referee signed"),
  async (gameId, flags: Flags<Consent & SigningFlags & TranscriptFlags & { wait: boolean }>) => {
    const settings = settingsOf(flags);
    const transcript = givenTranscript(flags);
    const ruleSets = await loadRuleSets(settings);
    const oracle = createOracleClient(oracleOptions(settings));
    const [escrow, referees] = [settings.required("escrow"), settings.required("referees")];
    const { client, network } = await connectChain(settings);
    const pins = { chainId: network.chainId, escrow, referees, client, ruleSets, transcripts: () => transcript?.bytes };

    const game = await oracle.game(gameId);
    const checked = await reviewProposal(pins, gameId, game).catch((error: unknown) => {
      const isWaiting = game.status === "awaiting_approval" || game.status === "rejected";
      throw isWaiting || error instanceof ProposalMismatch ? error : new Advised(error, nextSteps(game, flags));
    });
    const mismatch = transcript?.mismatch(checked.result.transcriptHash);
    if (mismatch) {
      throw new Advised(new Error(`Nothing was signed. ${mismatch}`), [
        `Ask the referee for the transcript, or send the result back: island-escrow reject ${gameOperand(gameId, flags)} --reason <text>`,
      ]);
    }
    const { approver } = await readSetup({ client, address: escrow });
    const desk = await openDesk(settings, flags, { ...pins, approver });
    const review = decide.withObjections(desk.memory, game, checked);
    (flags.json ? note : say)(...describeReview(review, transcript !== undefined));
    await obtainConsent(review, flags);

    const accepted = await decide.approve(desk, pins, review);
    if (!accepted) return;
    note("The oracle has your approval.");
    reportGame(flags, flags.wait ? await awaitEnd(oracle, pins, review) : accepted);
  },
);
