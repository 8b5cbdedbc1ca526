import type { Warning, WarningCode } from "../../protocol/documents.ts";

const HEADLINES: Record<WarningCode, string> = {
  ballots_disagree: "The ballots name other winners",
  invalid_ballot: "Some ballots break the rules",
  players_silent: "Players were silent",
  not_recounted: "The votes cannot be recounted",
  revised: "The referee has changed its result",
  host_wins: "The host's own seat wins",
  house_bot_wins: "A house bot wins",
  no_transcript: "There is no transcript",
  rejected: "This result has been rejected",
  not_received: "Your objection has not reached the oracle",
  replay_failed: "The transcript does not replay",
  not_replayed: "The game was not fully replayed",
};

/** A later oracle may have codes that this page does not know. */
export const headlineOf = ({ code }: Warning): string =>
  Object.hasOwn(HEADLINES, code) ? HEADLINES[code] : "The oracle has a warning that this page does not know";
