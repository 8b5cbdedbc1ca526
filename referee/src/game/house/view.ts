// All that a house seat is told. A player is told as much, and also which seats are the house's.
import { currentStage, pastStages, type Stage } from "../stages.ts";
import type { DeliveredMessage, Game, Message, Turn } from "../state.ts";

export interface PastStage {
  stage: string;
  /** The name on each vote that counted, in alphabetical order, so that it does not tell who cast it. */
  votes: string[];
}

export interface HouseView {
  you: string;
  /** In alphabetical order, like `candidates`. So the order of the seats, which the referee chooses, decides nothing. */
  names: string[];
  stage: string;
  pass: number;
  /** Without the seat itself. */
  candidates: string[];
  past: PastStage[];
  /** What the seat has sent and been sent, oldest first. */
  messages: Omit<DeliveredMessage, "turnNumber">[];
  /** The seat's own, oldest first. */
  ballots: { stage: string; target: string }[];
}

export interface HouseMove {
  ballot: string;
  messages: Message[];
}

/** For the turn that has just opened. */
export function viewFor(game: Game, you: string): HouseView {
  const { stage, candidates } = currentStage(game) as Stage;
  return {
    you,
    names: game.seats.map(({ name }) => name).toSorted(),
    stage,
    pass: (game.turn as Turn).pass,
    candidates: candidates.filter((name) => name !== you).toSorted(),
    past: pastStages(game).map(({ stage, votes }) => ({ stage, votes: votes.map(({ target }) => target).toSorted() })),
    messages: game.messages
      .filter(({ from, to }) => from === you || to === you)
      .map(({ stage, pass, from, to, text }) => ({ stage, pass, from, to, text })),
    ballots: game.ballots.filter(({ voter }) => voter === you).map(({ stage, target }) => ({ stage, target })),
  };
}
