// Check, sign, submit. The library, the commands and the page send every decision of an approver through here.
import { type Hex, zeroHash } from "viem";
import { type Game, isCalledOff, type Warning } from "../../protocol/documents.ts";
import type { Messages, Typed } from "../../protocol/messages.ts";
import { Problem } from "../../protocol/problems.ts";
import { isSameReturn, type Return, type ReturnDocument } from "../../protocol/returns.ts";
import { digestOf, type Signable } from "../../protocol/typed-data.ts";
import type { OracleClient } from "../oracle.ts";
import { checkMessage } from "../signer.ts";
import { isReceived, type Memory, type Objection } from "./memory.ts";
import { type Pins, type Preview, previewProposal, type Review } from "./review.ts";
import { reviewReturns } from "./returns.ts";
import { refuseEarlier } from "./revisions.ts";
import type { Connected } from "./signing-request.ts";

/** `Later` is `undefined` for a signer that may only show the request, and give its signature in another run. */
export interface Desk<Later extends undefined = never> {
  oracle: Pick<OracleClient, "game" | "submit" | "submitReturn">;
  memory: Memory;
  sign: (typed: Signable) => Promise<Hex | Later>;
  /** Throws if the person has thought better of it. It is asked just before a signature is made, and just before it leaves. */
  confirm?: () => void;
}

/** Adds to a result's own warnings those of what has been said against it. */
export function withObjections<Shown extends Preview>(memory: Memory, game: Game, shown: Shown): Shown {
  const objections = memory.objectionsTo({ ...game, gameId: shown.gameId }, shown.resultHash);
  return { ...shown, warnings: [...shown.warnings, ...objections] };
}

export const unacknowledged = ({ warnings }: Review, acknowledged: readonly string[]): Warning[] =>
  warnings.filter(({ code }) => !acknowledged.includes(code));

/**
 * Signs and sends what a person has accepted, warnings and all. A game moves on while they read, and while their wallet
 * asks. The contract honours any approval that leaves, so the game is read again before the signature and after it.
 */
export async function approve<Later extends undefined = never>(
  desk: Desk<Later>,
  pins: Omit<Pins, "client">,
  reviewed: Review,
): Promise<Game | Later> {
  await requireCurrent(desk, pins, reviewed, "Nothing was signed.");
  desk.confirm?.();
  const signature = await desk.sign(reviewed.approval);
  if (signature === undefined) return signature;
  await requireCurrent(desk, pins, reviewed, "No approval was sent.");
  desk.confirm?.();
  return desk.oracle.submit(reviewed.approval, signature);
}

/** Refuses as an honest oracle would, but while the signature is still ours. An approval may be sent twice. */
async function requireCurrent(
  { oracle, memory }: Pick<Desk, "oracle" | "memory">,
  pins: Omit<Pins, "client">,
  reviewed: Review,
  consequence: string,
): Promise<void> {
  const { gameId, resultHash, result, outcome, warnings } = reviewed;
  const stale = (why: string): Problem => new Problem("stale_approval", `${why} ${consequence}`);

  const game = await oracle.game(gameId);
  const { status, proposal } = game;
  if (!proposal || (isCalledOff(status) && outcome === "settle"))
    throw new Problem("wrong_status", `Game ${gameId} is ${status} now. ${consequence}`, { gameStatus: status });

  const isSame = digestOf(pins, { type: "Result", message: proposal.result.message }) === resultHash;
  if (!isSame) refuseEarlier(reviewed, await memory.hold(gameId, () => previewProposal(pins, gameId, game)));
  const latest = memory.latest(gameId)?.result.revision ?? 0;
  if (latest > result.revision)
    throw stale(`The referee has replaced revision ${result.revision} of the result with revision ${latest}.`);

  const isRead = ({ detail }: Warning): boolean => warnings.some((warning) => warning.detail === detail);
  const unread = memory.objectionsTo({ ...game, gameId }, resultHash).find((objection) => !isRead(objection));
  if (unread?.code === "rejected") throw stale(`The result of game ${gameId} has been rejected since you reviewed it.`);
  if (unread) throw stale(`You have signed a rejection or a void of game ${gameId} since you reviewed it.`);
}

/** Signs and sends the return of one transfer. Whoever names it, the approver's own connection must show it. */
export async function approveReturn<Later extends undefined = never>(
  desk: Desk<Later>,
  pins: Connected,
  message: Return,
): Promise<ReturnDocument[] | Later> {
  const unreturned = await reviewReturns(pins, message.transferHash);
  if (!unreturned.some((stray) => isSameReturn(stray, message)))
    throw new Error("Your connection shows no such transfer that has yet to be returned. Nothing was signed.");
  desk.confirm?.();
  const signature = await desk.sign({ type: "Return", message });
  if (signature === undefined) return signature;
  desk.confirm?.();
  return desk.oracle.submitReturn(message, signature);
}

/** Sends a result back to the referee. */
export function reject<Later extends undefined = never>(
  desk: Desk<Later>,
  message: Messages["Rejection"],
): Promise<Game | Later> {
  return object(desk, { type: "Rejection", message });
}

/** Cancels a game, whatever its referee has sent. A Void has no room for a reason, so that takes a second signature. */
export function callOff<Later extends undefined = never>(
  desk: Desk<Later>,
  gameId: bigint,
  reason = "",
): Promise<Game | Later> {
  const ofNoResult = { gameId, resultHash: zeroHash };
  const explanation: Objection[] = reason ? [{ type: "Rejection", message: { ...ofNoResult, reason } }] : [];
  return object(desk, { type: "Void", message: ofNoResult }, explanation);
}

/** An objection pays nobody, so it needs no last check. But it is done only once the oracle shows it. */
async function object<Later extends undefined>(
  { oracle, memory, sign, confirm }: Desk<Later>,
  given: Objection,
  preamble: Objection[] = [],
): Promise<Game | Later> {
  const objection = checkMessage(given) as Objection;
  const signed: [Typed, Hex][] = [];
  for (const typed of [...preamble.map(checkMessage), objection]) {
    const signature = await sign(typed);
    if (signature === undefined) return signature;
    signed.push([typed, signature]);
  }
  confirm?.();
  memory.note(objection);

  const answers: Game[] = [];
  for (const [typed, signature] of signed) answers.push(await oracle.submit(typed, signature));
  const game = answers.at(-1) as Game;
  if (isReceived(objection, game)) return game;
  throw new Error(
    `The oracle answered, but does not show your ${objection.type}. Game ${game.gameId} is still ${game.status}.`,
  );
}
