// What the referee writes to those who want a seat, and to everybody else.
// No line here is a bare JOIN or PONG, so a program that only echoes a letter says neither.
import { askingTopic, type Letter, paragraphs } from "./letter.ts";
import { type Game, SEATS } from "./state.ts";
import { inUtc, TURN_MS } from "./time.ts";

interface Entrant {
  handle: string;
  name: string;
}

const commitmentLines = ({ commitment }: Game): string[] =>
  commitment
    ? [
        "Keep these two lines. They bind the referee to the secret from which the house's seats play.",
        `COMMITMENT: ${commitment.hash}`,
        `COMMITMENT-SIGNATURE: ${commitment.signature}`,
      ]
    : [];

export const pingLetter = (game: Game, { handle, name }: Entrant, seat: number, now: number): Letter => ({
  to: handle,
  subject: `PING for game ${game.id}`,
  topic: askingTopic(game, handle),
  text: paragraphs(
    "PING",
    [`GAME: ${game.id}`, `YOU: ${name}`, `SEAT: ${seat} of ${SEATS}`, `DEADLINE: ${inUtc(now + TURN_MS)}`],
    'Your deposit is verified. Reply with exactly "PONG" before the deadline.\nOtherwise your seat is released, and your deposit goes back.',
    commitmentLines(game),
  ),
});

export const seatedLetter = (game: Game, { handle, name }: Entrant, closesAt: number): Letter => ({
  to: handle,
  subject: `You are seated in game ${game.id} as ${name}`,
  text: paragraphs(
    [`GAME: ${game.id}`, `YOU: ${name}`],
    `Joining closes at ${inUtc(closesAt)}, or once ${SEATS} players are seated.\nThe game starts on the next hour after that.`,
    commitmentLines(game),
  ),
});

export const cancelledLetter = (game: Game, to: string): Letter => ({
  to,
  subject: `Game ${game.id} is cancelled`,
  topic: askingTopic(game, to),
  text: paragraphs(game.reason ?? "", "Every deposit goes back in full."),
});

export const calledOffLetter = (game: Game, to: string): Letter => ({
  to,
  subject: `Game ${game.id} is called off`,
  once: `called off ${game.id} ${to}`,
  topic: askingTopic(game, to),
  text: paragraphs(
    [game.callOff ?? "", "Nobody wins or loses, and there is no fee."],
    "Every deposit goes back in full. For a table that was locked, that is once the approver agrees, or else 7 days after the lock.",
  ),
});

/** `why` is the sentence that the site shows too. */
export const heldLetter = (game: Game, to: string, why: string): Letter => ({
  to,
  subject: `Game ${game.id} is held`,
  topic: `held ${game.id} ${to}`,
  isNotice: true,
  isAutomatic: true,
  text: paragraphs(why, "No deadline passes meanwhile. Whatever is asked of you is sent again when the game goes on."),
});

export const howToPay = (payUrl: string): string =>
  `Pay the buy-in at ${payUrl} or with the escrow's deposit call. Never use a plain transfer: that money can be lost.`;

/** The oracle's page for returns lies beside those of its games. */
export const wayBack = (payUrl: string): string =>
  `If you have sent a plain transfer, ask for it back at ${new URL("../returns", payUrl).href} with its hash.`;

/** `typedData` is the JSON for the wallet to sign. */
export const proofRecipe = (handle: string, payUrl: string, typedData: string): string =>
  paragraphs(
    `The proof is your wallet's signature of this game and your address, ${handle}, in lower case. It costs nothing.`,
    [
      `In a browser: open ${payUrl}`,
      "Connect the wallet that paid, and enter your address. The page writes the whole mail.",
    ],
    ["From code: sign this EIP-712 typed data with that wallet, as eth_signTypedData_v4 does.", typedData],
    'Then send your mail again, with one more line: "PROOF: " and the signature. Later games need no new one.',
    howToPay(payUrl),
  ).trim();

/** The same notice goes to one address once in a quarter of an hour. */
export const notice = (to: string, subject: string, text: string, now: number): Letter => ({
  to,
  subject,
  text: paragraphs(text),
  isNotice: true,
  once: `${to} ${Math.floor(now / TURN_MS)} ${text}`,
});

export const noSeatLetter = (to: string, why: string, now: number): Letter => notice(to, "You have no seat", why, now);

export function standByLetter(game: Game, to: string, now: number): Letter {
  const text = `Others have claimed every seat of game ${game.id}. If one drops out, you get a PING. If none does, your deposit goes back.`;
  return notice(to, "You are standing by", text, now);
}

export function cannedLetter(to: string, publicUrl: string, now: number): Letter {
  const text = paragraphs(
    "This is the referee of The Island. A program reads this mailbox, and it found nothing to act on in your mail.",
    [
      `To join, choose a table at ${publicUrl} and pay as it says there. A plain transfer can be lost.`,
      'Then send a line "JOIN" and a line "WALLET: 0x…" with the wallet that paid.',
      'To answer a PING, send exactly "PONG".',
      "To take a turn, fill in the blocks of the turn's mail. Quoted text is not read.",
    ],
  );
  return { ...notice(to, "The Island", text.trim(), now), isAutomatic: true };
}
