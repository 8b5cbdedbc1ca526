// The house rule "house-v1". Transcripts name it, so this folder is frozen: a change of any move or word is a new rule.
import type { Message } from "../../state.ts";
import type { Dice } from "../seed.ts";
import type { HouseMove, HouseView } from "../view.ts";
import { goodwillFor, ownBallotIn, proposalOf } from "./goodwill.ts";
import { type Intent, phrase } from "./words.ts";

/**
 * - A `loyal` seat keeps the deal that it has made by the second pass.
 * - A `follower` goes with the most proposals, up to the last pass.
 * - A `schemer` talks like a follower. In half of the rounds it then breaks its word, and votes for the front runner.
 * - An `informer` turns on whoever asks it to eject a friend, and warns that friend.
 */
const CHARACTERS = ["loyal", "follower", "schemer", "informer"] as const;
type Character = (typeof CHARACTERS)[number];

/** How much goodwill one proposal outweighs. */
const PROPOSAL_WEIGHT: Record<Character, number> = { loyal: 4, follower: 10, schemer: 10, informer: 4 };
const LAST_PASS = 3;
const MESSAGES = 2;

interface Mind {
  view: HouseView;
  dice: Dice;
  character: Character;
  goodwill: (name: string) => number;
  /** What that seat has proposed in this round, if it names a candidate. */
  proposal: (writer: string) => string | undefined;
}

function mindOf(view: HouseView, dice: Dice): Mind {
  const { candidates, stage } = view;
  const goodwills = new Map(candidates.map((name) => [name, goodwillFor(view, dice, name)]));
  const proposals = new Map(candidates.map((name) => [name, proposalOf(view, name, stage)]));
  return {
    view,
    dice,
    character: CHARACTERS[dice(CHARACTERS.length, "character")] as Character,
    goodwill: (name) => goodwills.get(name) ?? 0,
    proposal: (writer) => candidates.find((name) => name === proposals.get(writer)),
  };
}

/** The highest score first. Chance breaks a tie. */
function ranked({ view, dice }: Mind, names: string[], score: (name: string) => number): string[] {
  const lot = (name: string): number => dice(2 ** 32, "tie", view.stage, name);
  return names.toSorted((a, b) => score(b) - score(a) || lot(b) - lot(a));
}

const best = (mind: Mind, score: (name: string) => number): string =>
  ranked(mind, mind.view.candidates, score)[0] as string;

/** The seat that an informer likes better than the writer who wants it out. */
function friendAtRisk({ character, goodwill, proposal }: Mind, writer: string): string | undefined {
  const target = proposal(writer);
  return character === "informer" && target && goodwill(target) > goodwill(writer) ? target : undefined;
}

/** The target that the seat speaks for. */
function statedTarget(mind: Mind): string {
  const { view, character, goodwill, proposal } = mind;
  const proposersOf = (name: string): string[] => view.candidates.filter((writer) => proposal(writer) === name);
  const onFile = ownBallotIn(view, view.stage);
  if (character === "loyal" && view.pass === LAST_PASS && onFile) return onFile;

  const plotters = view.candidates.filter((writer) => friendAtRisk(mind, writer));
  if (plotters.length > 0) return ranked(mind, plotters, (name) => -goodwill(name))[0] as string;
  return best(mind, (name) => proposersOf(name).length * PROPOSAL_WEIGHT[character] - goodwill(name));
}

/** The front runner is the one with the fewest votes so far. Of several, it is the one who has been most charming. */
function ballotFor(mind: Mind, stated: string): string {
  const { view, dice, character, goodwill } = mind;
  const betrays = character === "schemer" && view.pass === LAST_PASS && dice(2, "betrayal", view.stage) === 0;
  if (!betrays) return stated;
  const votesFor = (name: string): number =>
    view.past.flatMap(({ votes }) => votes).filter((vote) => vote === name).length;
  return best(mind, (name) => goodwill(name) - 100 * votesFor(name));
}

/** Whether that seat has written in this round, and has had no word back since. */
function awaitsAnswer({ messages, stage }: HouseView, name: string): boolean {
  const lastPassOf = (side: "from" | "to"): number =>
    messages.findLast((message) => message.stage === stage && message[side] === name)?.pass ?? 0;
  return lastPassOf("from") > 0 && lastPassOf("from") >= lastPassOf("to");
}

function intentFor(mind: Mind, to: string, target: string): Intent {
  if (to === target) return "evade";
  if (to === friendAtRisk(mind, target)) return "warn";
  if (mind.proposal(to) === target) return "agree";
  return awaitsAnswer(mind.view, to) ? "counter" : "propose";
}

/** A warning goes first, then the answers that it owes, and then a word to those who have had the fewest. */
function messagesFor(mind: Mind, target: string): Message[] {
  const { view, dice, goodwill } = mind;
  const sentTo = (name: string): number =>
    view.messages.filter(({ stage, to }) => stage === view.stage && to === name).length;
  function urgency(name: string): number {
    if (name === friendAtRisk(mind, target)) return 10_000;
    return 1_000 * Number(awaitsAnswer(view, name)) - 100 * sentTo(name) + goodwill(name);
  }
  const readers = view.candidates.filter((name) => name !== target || awaitsAnswer(view, name));
  return ranked(mind, readers, urgency)
    .slice(0, MESSAGES)
    .map((to) => ({ to, text: phrase(view, dice, intentFor(mind, to, target), to, target) }));
}

export function moveV1(view: HouseView, dice: Dice): HouseMove {
  const mind = mindOf(view, dice);
  const isForWinner = view.stage === "finale" || view.stage === "jury";
  if (isForWinner) return { ballot: best(mind, mind.goodwill), messages: [] };
  const target = statedTarget(mind);
  return { ballot: ballotFor(mind, target), messages: messagesFor(mind, target) };
}
