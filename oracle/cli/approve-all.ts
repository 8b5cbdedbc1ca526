// Many approvals in one sitting. Each is still the person's signature over one settlement.
import { type Hex, zeroHash } from "viem";
import { approve } from "../client/approver/decide.ts";
import { awaitEnd, reviewQueue, type Waiting } from "../client/approver/queue.ts";
import { lacksReplay } from "../client/approver/replay.ts";
import type { Pins, Review } from "../client/approver/review.ts";
import { explainBallots } from "../client/ballots.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import { inWords } from "../protocol/text.ts";
import { explain } from "../rpc/errors.ts";
import { UsageError } from "../settings/files.ts";
import { needKey } from "../settings/keys/load.ts";
import { CHAIN_NEEDS, need } from "../settings/needs.ts";
import { loadRuleSets } from "../settings/rule-sets.ts";
import { listOf, parseAs } from "../settings/settings.ts";
import { command, type Flags, jsonOption, parseGameId, settingsOf } from "./command.ts";
import { parseHash } from "./hashes.ts";
import { type CommandDesk, openDesk, readPins } from "./signing.ts";
import { ask, Declined, hasTerminal, note, report, requireYes, say, table } from "./terminal.ts";
import { transcriptsIn } from "./transcript-folder.ts";

interface Choices {
  include?: bigint[];
  confirm?: Hex[];
  transcripts?: string;
  wait: boolean;
}

interface Outcome {
  gameId: bigint;
  resultHash: Hex;
  status: "approved" | "settled" | "cancelled" | "failed";
  reason?: string;
}

/** For a flag that takes a list, and may be repeated. */
const gather =
  <Value>(flag: string, parse: (text: string) => Value) =>
  (text: string, earlier: Value[] = []): Value[] => [...earlier, ...parseAs(flag, text, listOf(parse))];

export const approveAll = command("approve-all", "Check every game that waits, and approve those that you confirm.", [
  need("oracleUrl"),
  ...CHAIN_NEEDS,
  need("referees"),
  "ruleSets",
  needKey(["approver"]),
])
  .option("--include <ids>", "also offer these games, and accept their warnings", gather("--include", parseGameId))
  .option("--confirm <resultHashes>", "approve these results without being asked", gather("--confirm", parseHash))
  .option("--transcripts <folder>", "your copies of transcripts, for a replay; the others are fetched")
  .option("--no-wait", "return once the oracle has the approvals, before they are on chain")
  .addOption(jsonOption())
  .action(async (flags: Flags<Choices>) => {
    const settings = settingsOf(flags);
    const ruleSets = await loadRuleSets(settings);
    const transcripts = flags.transcripts === undefined ? undefined : transcriptsIn(flags.transcripts);
    const pins = { ...(await readPins(settings)), referees: settings.required("referees"), ruleSets, transcripts };
    const desk = await openDesk(settings, {}, pins);

    const { include = [] } = flags;
    const queue = await reviewQueue(desk.oracle, pins);
    const reviews = queue.flatMap((waiting) => ("review" in waiting ? waiting.review : []));
    const isIncluded = ({ gameId, warnings }: Review): boolean => include.includes(gameId) && !lacksReplay(warnings);
    const offered = reviews.filter((review) => review.warnings.length === 0 || isIncluded(review));
    (flags.json ? note : say)(...describeQueue(queue, offered));
    const strange = include.filter((gameId) => !offered.some((review) => review.gameId === gameId));
    if (strange.length > 0)
      throw new UsageError(
        `Nothing was signed. --include names ${gamesInWords(strange)}, which cannot be approved now.`,
      );

    const chosen = await choose(offered, flags.confirm);
    const outcomes = await approveEach(desk, pins, chosen, flags.wait);
    const lines = outcomes.map(({ gameId, status, reason }) => `Game ${gameId}: ${reason ?? status}`);
    report(flags, outcomes, lines.length > 0 ? lines : ["Nothing was signed."]);
    if (outcomes.some(({ status }) => status === "failed")) throw new Error("Not every game went through.");
  });

const gamesInWords = (gameIds: bigint[]): string => inWords(gameIds.map((gameId) => `game ${gameId}`));

function payoutInWords({ outcome, payouts }: Review): string {
  if (outcome === "void") return "void: everyone is refunded";
  return inWords(payouts.map(({ name, amount }) => `${formatUsdc(amount)} to ${name}`));
}

/** A name is someone else's text, so it comes last in its line, where it cannot pose as another column. */
function describeQueue(queue: Waiting[], offered: Review[]): string[] {
  if (queue.length === 0) return ["No game awaits approval."];
  const rows = offered.map((review) => [
    String(review.gameId),
    review.resultHash,
    formatUsdc(review.pot),
    payoutInWords(review),
  ]);
  const accepted = offered.flatMap(({ gameId, warnings }) => warnings.map(({ detail }) => [String(gameId), detail]));
  // Where nothing is recounted, the transcript is the only evidence.
  const unchecked = offered
    .filter(({ warnings }) => warnings.some(({ code }) => code === "not_recounted"))
    .filter(({ result }) => result.transcriptHash !== zeroHash)
    .map(({ gameId, result }) => [String(gameId), result.transcriptHash]);
  const ballots = offered.filter(({ tally }) => tally).map((review) => [String(review.gameId), explainBallots(review)]);
  const replays = offered.flatMap(({ gameId, replay }) => (replay ? [[String(gameId), ...replay.findings]] : []));
  const leftOut = queue.flatMap((waiting) => {
    const { gameId } = waiting;
    if ("failure" in waiting) return [[String(gameId), waiting.failure]];
    if (offered.includes(waiting.review)) return [];
    const { warnings } = waiting.review;
    const codes = inWords(warnings.map(({ code }) => code));
    const orInclude = lacksReplay(warnings) ? "" : `, or add --include ${gameId}`;
    return [[String(gameId), `${codes}. Read it with \`approve ${gameId}\`${orInclude}.`]];
  });
  const section = (title: string, lines: string[][]): string[] =>
    lines.length > 0 ? [title, ...table(lines), ""] : [];
  return [
    ...section(
      "Checked against the referee's signature and your own RPC",
      rows.length > 0 ? [["Game", "Result hash", "Pot", "Payout"], ...rows] : [],
    ),
    ...section("Warnings that you accept by --include", accepted),
    ...section("Signed transcript hashes, which only `approve --transcript <file>` checks", unchecked),
    ...section("Ballots", ballots),
    ...section("Replayed from the signed transcript", replays),
    ...section("Left out", leftOut),
  ];
}

/** Returns only those that a person has confirmed, by their hashes or at the terminal. */
async function choose(offered: Review[], confirmed: Hex[] | undefined): Promise<Review[]> {
  if (confirmed) {
    const unknown = confirmed.filter((hash) => !offered.some(({ resultHash }) => resultHash === hash));
    if (unknown.length > 0) throw new Error(`Nothing was signed. No game above has the result ${inWords(unknown)}.`);
    return offered.filter(({ resultHash }) => confirmed.includes(resultHash));
  }
  if (offered.length === 0) return [];
  if (!hasTerminal()) {
    throw new UsageError(
      "Nothing was signed. Without a terminal, this needs --confirm, with the hashes that the referees announced.",
    );
  }

  const answer = await ask('Which games do you approve? Type their ids, or "all"');
  if (answer === "") throw new Declined();
  const isAll = answer.toLowerCase() === "all";
  const gameIds = isAll ? offered.map(({ gameId }) => gameId) : parseAs("Your answer", answer, listOf(parseGameId));
  const strange = gameIds.filter((gameId) => !offered.some((review) => review.gameId === gameId));
  if (strange.length > 0) throw new UsageError(`Nothing was signed, since ${gamesInWords(strange)} was not offered.`);

  const chosen = offered.filter(({ gameId }) => gameIds.includes(gameId));
  const pots = formatUsdc(chosen.reduce((sum, { pot }) => sum + pot, 0n));
  await requireYes(
    `Approve ${chosen.length} of them, with ${pots} in all? Check the hashes against the referees' first: an approval is final.`,
  );
  return chosen;
}

/** A game that fails holds up no other. All are handed in before any is waited for. */
async function approveEach(desk: CommandDesk, pins: Pins, chosen: Review[], waits: boolean): Promise<Outcome[]> {
  const outcomes = new Map<Review, Outcome>();

  async function attempt(review: Review, step: () => Promise<Outcome["status"]>, preamble = ""): Promise<void> {
    const { gameId, resultHash } = review;
    const outcome = await step().then(
      (status) => ({ status }),
      (error: unknown) => ({ status: "failed" as const, reason: preamble + explain(error) }),
    );
    outcomes.set(review, { gameId, resultHash, ...outcome });
  }

  for (const review of chosen) await attempt(review, () => approve(desk, pins, review).then(() => "approved"));
  const approved = chosen.filter((review) => outcomes.get(review)?.status === "approved");
  for (const review of waits ? approved : [])
    await attempt(
      review,
      async () => (await awaitEnd(desk.oracle, pins, review)).status,
      "The oracle has your approval. ",
    );
  return [...outcomes.values()];
}
