// What the referee writes to players from the lock to the payment.
import { formatUsdc, type Seat, type VoteReceipt } from "island-escrow";
import { MESSAGE_PLACEHOLDER } from "./blocks.ts";
import { askingTopic, type Letter, paragraphs, tagOf } from "./letter.ts";
import { PLACEHOLDER } from "./names.ts";
import { paymentNews } from "./payment.ts";
import { type Judgement, MESSAGE_LENGTH, MOST_MESSAGES, type Reply } from "./reply.ts";
import {
  awaitedIn,
  ballotOnFile,
  conclusionOf,
  currentStage,
  ejectedIn,
  isRound,
  pastStages,
  type Stage,
  summaryOf,
  titleOf,
  votersIn,
  wasShared,
} from "./stages.ts";
import { type Game, PASSES, type Payment, type Turn } from "./state.ts";
import { inUtc, MINUTE_MS } from "./time.ts";
import { pageUrlOf, transcriptHashOf, transcriptUrlOf } from "./transcript.ts";

type Content = Omit<Letter, "to">;

/** House seats have no address, and get nothing. */
function toPlayers(game: Game, names: string[], write: (name: string) => Content): Letter[] {
  return names.flatMap((name) => (game.addresses[name] ? { to: game.addresses[name], ...write(name) } : []));
}

const toEveryone = (game: Game, write: (name: string) => Content): Letter[] =>
  toPlayers(game, Object.keys(game.addresses), write);

const LABELS: Record<Seat["kind"], string> = { player: "", host: " (HOST)", house: " (house bot)" };

function rosterOf(game: Game): string {
  const ejected = ejectedIn(pastStages(game));
  const seats = game.seats.map(({ name, kind }) => name + LABELS[kind] + (ejected.includes(name) ? " (ejected)" : ""));
  return `ROSTER: ${seats.join(", ")}`;
}

const resultsOf = (game: Game): string[] => pastStages(game).map((stage) => summaryOf(game, stage));

const messagesTo = (game: Game, name: string, turnNumber: number): Game["messages"] =>
  game.messages.filter((message) => message.to === name && message.turnNumber === turnNumber);

/** Each message is one line, behind a mark that no line of the referee's has. */
function inboxOf(game: Game, name: string, turnNumber: number): string[] {
  const messages = messagesTo(game, name, turnNumber);
  if (messages.length === 0) return ["You have no new messages."];
  const lines = messages.map(({ from, text }) => `| ${from}: ${text}`);
  return ["Your new messages. A line that begins with | is a player's, and never the referee's.", ...lines];
}

export const startLetters = (game: Game): Letter[] =>
  toEveryone(game, (name) => ({
    subject: `Game ${game.id} starts at ${inUtc(game.dueAt)}`,
    text: paragraphs(
      [`GAME: ${game.id}`, `YOU: ${name}`, `START: ${inUtc(game.dueAt)}`, rosterOf(game)],
      `The table is locked, with ${formatUsdc(game.pot)} in the pot. Your first turn comes at the start.`,
    ),
  }));

function instructionsOf(game: Game, { stage }: Stage): string[] {
  const mustSign = game.terms.signedBallots === "required";
  const signedBallot = `<<<BALLOT number=NUMBER signature=SIGNATURE>>>${PLACEHOLDER}<<<END>>>`;
  const ballot = mustSign ? signedBallot : `<<<BALLOT>>>${PLACEHOLDER}<<<END>>>`;
  const signing = mustSign
    ? ["This table takes only signed ballots."]
    : ["To sign your ballot, write it so:", signedBallot];
  if (!isRound(stage)) return ["Reply with one ballot, for the candidate who should WIN.", ballot, ...signing];
  return [
    `Reply with up to ${MOST_MESSAGES} messages of at most ${MESSAGE_LENGTH} characters, and one ballot for whom to EJECT.`,
    `<<<MESSAGE to=${PLACEHOLDER}>>>\n${MESSAGE_PLACEHOLDER}\n<<<END>>>\n${ballot}`,
    ...signing,
    "Your last ballot of the round counts. With none, you vote against yourself.",
  ];
}

const REMARKS = {
  first: "",
  repeat:
    "The referee was interrupted, so this turn is sent again. A reply that it has taken still stands: see ON FILE.",
  reminder:
    "You have sent no ballot in this turn. Your new messages are left out here, in case a filter stopped the first mail for them.",
};

/** A rival could write words that a spam filter stops. So whoever has been written to, and is silent, gets a plain copy. */
export function reminderLetters(game: Game): Letter[] {
  const isWrittenTo = (name: string): boolean => messagesTo(game, name, game.turnNumber - 1).length > 0;
  const handles = awaitedIn(game)
    .filter(isWrittenTo)
    .map((name) => game.addresses[name]);
  return turnLetters(game, "reminder").filter(({ to }) => handles.includes(to));
}

export function turnLetters(game: Game, occasion: keyof typeof REMARKS = "first"): Letter[] {
  const held = currentStage(game) as Stage;
  const { stage, candidates } = held;
  const { pass } = game.turn as Turn;
  const title = isRound(stage) ? `${titleOf(stage)}, pass ${pass}` : titleOf(stage);

  return toPlayers(game, votersIn(game, held), (name) => {
    const onFile = ballotOnFile(game, stage, name);
    const facts = [
      `GAME: ${game.id}`,
      `YOU: ${name}`,
      `ROUND: ${stage}`,
      isRound(stage) && `PASS: ${pass} of ${PASSES}`,
      `DEADLINE: ${inUtc(game.dueAt)}`,
      `CANDIDATES: ${candidates.filter((other) => other !== name).join(", ")}`,
      `ON FILE: ${onFile?.target ?? "no ballot"}`,
      `NEXT NUMBER: ${(onFile?.number ?? 0) + 1}`,
      rosterOf(game),
    ];
    return {
      subject: `${title}: reply by ${inUtc(game.dueAt)}`,
      tag: tagOf(game),
      topic: askingTopic(game, game.addresses[name] as string),
      text: paragraphs(
        facts,
        REMARKS[occasion],
        resultsOf(game),
        occasion !== "reminder" && inboxOf(game, name, game.turnNumber - 1),
        ...instructionsOf(game, held),
      ),
    };
  });
}

/** For those who left in the round that has just been counted, while the game goes on. */
export const ejectionLetters = (game: Game): Letter[] =>
  toPlayers(game, ejectedIn(pastStages(game).slice(-1)), (name) => ({
    subject: `You are ejected from game ${game.id}`,
    text: paragraphs(
      resultsOf(game),
      inboxOf(game, name, game.turnNumber - 1),
      "Your stake stays in the pot. Keep reading your mail: you have a ballot if the game goes to the jury.",
    ),
  }));

export const endLetters = (game: Game, publicUrl: string): Letter[] =>
  toEveryone(game, () => ({
    subject: `Game ${game.id} is over`,
    text: paragraphs(
      [...resultsOf(game), conclusionOf(game)],
      [`TRANSCRIPT: ${transcriptUrlOf(publicUrl, game)}`, `SHA-256: ${transcriptHashOf(game)}`],
      `Nothing is paid until a person approves the result. Follow it at ${pageUrlOf(publicUrl, game)}`,
    ),
  }));

export const rejectionLetters = (game: Game): Letter[] =>
  toEveryone(game, () => ({
    subject: `The result of game ${game.id} is rejected`,
    text: paragraphs(
      [
        "The approver has not accepted the result, and nothing has been paid.",
        `The reason: ${game.reason || "none was given."}`,
      ],
      "The approver may yet accept it, or call the game off. Otherwise every deposit goes back in full, 7 days after the lock.",
    ),
  }));

function paymentSubject(game: Game, { prizes, credited }: Payment, name: string): string {
  const own = prizes.find((prize) => prize.name === name);
  if (!own) return `Game ${game.id} is settled`;
  const amount = formatUsdc(own.amount);
  if (credited.includes(name)) return `${amount} from game ${game.id} waits for you to claim it`;
  return wasShared(game) ? `You get ${amount} back from game ${game.id}` : `You have won ${amount} in game ${game.id}`;
}

export const paymentLetters = (game: Game, payment: Payment, payUrl: string): Letter[] =>
  toEveryone(game, (name) => ({
    subject: paymentSubject(game, payment, name),
    text: paragraphs(
      [`GAME: ${game.id}`, `TRANSACTION: ${payment.transactionHash}`],
      paymentNews(game, payment),
      payment.credited.includes(name) &&
        `A credit does not expire. Once USDC lets your wallet receive, claim it at ${payUrl} or with: island-escrow claim`,
    ),
  }));

/** An agent that sends its move again for every letter would otherwise never stop. */
const SAME_ANSWER_MS = 5 * MINUTE_MS;

/** The answer to a reply that needs one: a block was dropped, the ballot is missing, or a receipt is due. */
export function answerLetters(
  game: Game,
  { from: name, at }: Pick<Reply, "from" | "at">,
  judgement: Judgement,
  receipt?: VoteReceipt,
): Letter[] {
  const { messages, ballot, dropped } = judgement;
  const isFlawless = ballot !== undefined && dropped.length === 0;
  if (isFlawless && !receipt) return [];

  const { stage } = currentStage(game) as Stage;
  const kept = [
    ...messages.map(({ to }) => `a message to ${to}`),
    ...(ballot ? [`a ballot for ${ballot.target}`] : []),
  ];
  const filename = `ballot-${game.id}-${stage}-${ballot?.number}.json`;
  const text = paragraphs(
    dropped.map((sentence) => `DROPPED: ${sentence}`),
    [`KEPT: ${kept.join(", ") || "nothing"}`, `ON FILE: ${ballotOnFile(game, stage, name)?.target ?? "no ballot"}`],
    !ballot && "A ballot is required every pass.",
    !isFlawless && `Send the whole reply again before ${inUtc(game.dueAt)}. It will replace this one.`,
    receipt && `Keep the attached receipt. After the game, check it with: island-escrow ballot ${filename}`,
  );
  return toPlayers(game, [name], () => ({
    subject: isFlawless ? "The receipt for your ballot" : "Your reply was not complete",
    tag: tagOf(game),
    once: `${tagOf(game)} ${name} ${Math.floor(at / SAME_ANSWER_MS)} ${text}`,
    attachment: receipt && { filename, content: `${JSON.stringify(receipt, null, 2)}\n` },
    text,
  }));
}
