// island-referee/rules: The Island's replay, for an approver to name in ISLAND_RULE_SETS. It runs in a browser too.
import {
  type Ballot,
  ISLAND_RULES,
  type Recorded,
  type Replay,
  type Result,
  type RuleSet,
  SIGNED_RULES,
  unpackBallots,
} from "island-escrow";
import type { Hex } from "viem";
import { commitmentOf } from "../game/house/seed.ts";
import { BOT_NAMES, HOST_NAME, nameFor } from "../game/names.ts";
import { countedBallots } from "../game/stages.ts";
import type { Game } from "../game/state.ts";
import { isSame, playAgain } from "./play-again.ts";
import { type ReadTranscript, readTranscript } from "./read.ts";

/** A seat that is passed off as a player's would be free of the house's rule. */
function faultsOfSeats({ seats }: ReadTranscript): string[] {
  const botNames = BOT_NAMES.slice(0, seats.filter(({ kind }) => kind === "house").length);
  const mayHave = {
    player: (name: string) => nameFor(name, []) === name,
    host: (name: string) => name === HOST_NAME,
    house: (name: string) => botNames.includes(name),
  };
  const misnamed = seats.filter(({ name, kind }) => !mayHave[kind](name));
  return misnamed.map(({ name, kind }) => `${name} cannot be the name of a ${kind} seat at this table.`);
}

function faultsOfHeading({ gameId, rules, seats }: ReadTranscript, result: Result): string[] {
  const rowsOf = (table: Result["seats"]): unknown => table.map(({ name, kind, wallet }) => [name, kind, wallet]);
  if (BigInt(gameId) !== result.gameId) return [`The transcript is that of game ${gameId}.`];
  if (rules !== result.rules) return [`The transcript's rules are ${rules}, which are not the result's.`];
  return isSame(rowsOf(seats), rowsOf(result.seats)) ? [] : ["The transcript's seats are not the result's."];
}

function faultsOfSecret({ house }: ReadTranscript, commitment: Hex | null): string[] {
  if (commitment === null) return [];
  if (!house) return ["The referee committed to a secret, but the transcript reveals none."];
  return commitmentOf(house) === commitment ? [] : ["The transcript's secret is not the one that was committed to."];
}

/** The players' signatures and receipts are held to the result. So this ties the transcript to those too. */
function faultsOfBallots(game: Game, result: Result): string[] {
  const rowsOf = (ballots: Ballot[]): string[] =>
    ballots.map(({ stage, voter, target }) => JSON.stringify([stage, voter, target])).toSorted();
  const isAlike = isSame(rowsOf(countedBallots(game)), rowsOf(unpackBallots(result.ballots).ballots));
  return isAlike ? [] : ["The result's ballots are not those that count in the transcript."];
}

function uncheckedIn({ seats, house }: ReadTranscript, commitment: Hex | null): string[] {
  if (seats.every(({ kind }) => kind === "player")) return [];
  if (!house) return ["The house's moves cannot be checked, since a transcript of version 1 has no secret."];
  return commitment ? [] : ["No commitment is on record, so the referee may have chosen its secret to suit the game."];
}

function summaryOf({ house }: ReadTranscript): string {
  const moves = house ? `Every house move follows from ${house.rule}, and every` : "Every";
  return `${moves} delivery, count and winner follows from the transcript.`;
}

async function replay({ result, transcript: bytes, commitment }: Recorded): Promise<Replay> {
  const transcript = readTranscript(new TextDecoder().decode(bytes));
  const found = {
    winners: transcript.winners,
    summary: summaryOf(transcript),
    unchecked: uncheckedIn(transcript, commitment),
    hasCheckedBots: true,
    hasCheckedCommitment: true,
  };
  const atOutset = [
    ...faultsOfHeading(transcript, result),
    ...faultsOfSeats(transcript),
    ...faultsOfSecret(transcript, commitment),
  ];
  if (atOutset.length > 0) return { ...found, faults: atOutset };
  const { game, faults } = await playAgain(transcript);
  return { ...found, faults: faults.length > 0 ? faults : faultsOfBallots(game, result) };
}

/** This referee never signs `island-v0`. It is here since a result under that label would otherwise pass on a recount. */
const LABELS = [...Object.values(SIGNED_RULES), ISLAND_RULES];

export default LABELS.map((label): RuleSet => ({ label, replay }));
