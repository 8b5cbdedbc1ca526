// The replay of a result's transcript, by a rule set that the approver has added.
import { type Hex, sha256, zeroHash } from "viem";
import type { Warning } from "../../protocol/documents.ts";
import type { Result } from "../../protocol/messages.ts";
import { nameKey, sameMembers } from "../../protocol/seats.ts";
import { inWords } from "../../protocol/text.ts";
import { replayerOf } from "../../rules/registry.ts";
import type { Recorded, Replay, RuleSet } from "../../rules/rule-set.ts";
import { fetchTranscript, type TranscriptSource } from "./transcripts.ts";

export interface ReplayPins {
  /** Rules besides the built-in ones. */
  ruleSets?: readonly RuleSet[] | undefined;
  transcripts?: TranscriptSource | undefined;
}

/** `failed` is also for a transcript that cannot be had, or a referee could escape a replay by hiding it. */
export interface ReplayCheck {
  outcome: "clean" | "partial" | "failed";
  /** What was found, a sentence for each thing. */
  findings: string[];
  /** Whether the moves of house bots were found to follow a rule. */
  hasCheckedBots: boolean;
}

const FAULTS_SPELLED_OUT = 5;

const failed = (faults: string[]): ReplayCheck => ({
  outcome: "failed",
  findings: faults.slice(0, FAULTS_SPELLED_OUT),
  hasCheckedBots: false,
});

async function signedTranscriptOf({ transcripts }: ReplayPins, result: Result): Promise<Uint8Array> {
  const { transcriptHash, transcriptUri } = result;
  if (transcriptHash === zeroHash) throw new Error("The referee signed none.");
  const own = await transcripts?.(result);
  if (!own && !transcriptUri) throw new Error("The result has no link to it, and you have given no copy.");
  const transcript = own ?? (await fetchTranscript(transcriptUri));
  const hash = sha256(transcript);
  if (hash !== transcriptHash) throw new Error(`Its SHA-256 is ${hash}, but the referee signed ${transcriptHash}.`);
  return transcript;
}

const COMMITMENT_UNCHECKED = "The referee committed to a secret, which these rules do not check.";

function judge({ result, commitment }: Recorded, replay: Replay): ReplayCheck {
  const { winners, summary, faults = [], hasCheckedBots, hasCheckedCommitment } = replay;
  if (faults.length > 0) return failed(faults);
  if (!sameMembers([...new Set(winners.map(nameKey))], result.winners.map(nameKey))) {
    const [said, found] = [result.winners, winners].map((names) => inWords(names) || "nobody");
    return failed([`The referee names ${said}, but the transcript gives ${found}.`]);
  }
  const unchecked = [
    ...(replay.unchecked ?? []),
    ...(commitment && !hasCheckedCommitment ? [COMMITMENT_UNCHECKED] : []),
  ];
  if (unchecked.length > 0) return { outcome: "partial", findings: [summary, ...unchecked], hasCheckedBots: false };
  return { outcome: "clean", findings: [summary], hasCheckedBots: hasCheckedBots === true };
}

/** A game that is called off pays nobody, and has nothing to replay. */
const isCallOff = ({ winners, transcriptHash }: Result): boolean => winners.length === 0 && transcriptHash === zeroHash;

/** Null where no rule set replays this result. It never throws. */
export async function replayResult(
  pins: ReplayPins,
  result: Result,
  commitment: Hex | null,
): Promise<ReplayCheck | null> {
  const replay = replayerOf(result, pins.ruleSets);
  if (!replay || isCallOff(result)) return null;
  let obstacle = "The transcript cannot be had.";
  try {
    const recorded = { result, commitment, transcript: await signedTranscriptOf(pins, result) };
    obstacle = "The rule set cannot read the transcript.";
    return judge(recorded, await replay(recorded));
  } catch (error) {
    return failed([`${obstacle} ${error instanceof Error ? error.message : String(error)}`]);
  }
}

const NO_RULE_SET =
  "The referee committed to a secret, but none of your rule sets replays these rules. Name one in ISLAND_RULE_SETS.";

/** A result's warnings, as its replay leaves them. */
export function withReplay(
  { warnings, result, commitment }: { warnings: Warning[]; result: Result; commitment: Hex | null },
  replay: ReplayCheck | null,
): Warning[] {
  if (!replay)
    return commitment && !isCallOff(result) ? [...warnings, { code: "not_replayed", detail: NO_RULE_SET }] : warnings;
  // A bot's win is a warning only because the referee could have played it as it liked.
  if (replay.outcome === "clean")
    return warnings.filter(({ code }) => code !== "house_bot_wins" || !replay.hasCheckedBots);
  const code = replay.outcome === "failed" ? "replay_failed" : "not_replayed";
  return [...warnings, { code, detail: replay.findings.join(" ") }];
}

/** Such a game is approved only by itself, with its warning accepted by name. */
export const lacksReplay = (warnings: Warning[]): boolean =>
  warnings.some(({ code }) => code === "replay_failed" || code === "not_replayed");
