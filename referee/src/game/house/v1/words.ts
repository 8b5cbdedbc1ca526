// What a house seat says, and what it makes of the words of others.
import type { Dice } from "../seed.ts";
import type { HouseView } from "../view.ts";

type Said = HouseView["messages"][number];

const VERBS = ["VOTE", "VOTES", "VOTING", "EJECT", "EJECTING", "TARGET", "AGAINST", "REMOVE"];

/**
 * Whom a message proposes to eject: the first name after a word such as "vote", or else the first name. The writer's
 * and the reader's own names do not count. It knows only ASCII, since the rest of Unicode changes with Node's version.
 */
export function proposalIn({ from, to, text }: Said, names: string[]): string | undefined {
  const words = (text.match(/[A-Za-z0-9]+/g) ?? []).map((word) => word.toUpperCase());
  const isThirdSeat = (word: string): boolean => names.includes(word) && word !== from && word !== to;
  const afterVerb = words.slice(words.findIndex((word) => VERBS.includes(word)) + 1);
  return afterVerb.find(isThirdSeat) ?? words.find(isThirdSeat);
}

/** In each line, the target comes straight after the first verb, so that `proposalIn` reads it rightly. */
const LINES = {
  propose: [
    "Shall we vote $TARGET this round? Two of us would be a start.",
    "I mean to vote $TARGET. Are you with me?",
    "Let us eject $TARGET, and look after each other later.",
  ],
  agree: ["Agreed. I vote $TARGET.", "It is a deal: we both vote $TARGET.", "You have my word. I will vote $TARGET."],
  counter: [
    "I have a better plan. Vote $TARGET with me.",
    "I hear you, but I would rather eject $TARGET.",
    "Thank you for writing. For my part, I vote $TARGET.",
  ],
  warn: ["Vote $TARGET with me. $TARGET has asked me to put you out.", "We should eject $TARGET, who is after you."],
  evade: ["I promise you nothing this round.", "I have other plans, and I am sorry."],
};
export type Intent = keyof typeof LINES;

export function phrase({ stage, pass }: HouseView, dice: Dice, intent: Intent, to: string, target: string): string {
  const lines = LINES[intent];
  const line = lines[dice(lines.length, "line", stage, pass, to)] as string;
  return line.replaceAll("$TARGET", target);
}
