// A table as its referee holds it.
import PQueue from "p-queue";
import { type Hex, zeroHash } from "viem";
import * as z from "zod";
import type { ResultOptions } from "../client/referee/referee.ts";
import { completeAnnouncement } from "../protocol/announcement.ts";
import { isFinished } from "../protocol/documents.ts";
import { address, decode, object, text } from "../protocol/fields.ts";
import { LIMITS, messageSchemas, type Result } from "../protocol/messages.ts";
import type { Seat } from "../protocol/seats.ts";
import { digestOf } from "../protocol/typed-data.ts";
import { ballotsToSign } from "../rules/sets/island-v1.ts";
import { addClaim, type Claim, noteAnswer, removeEntrant, setResult } from "./commands.ts";
import { TAKES_A_RESULT } from "./course.ts";
import { catchUp } from "./downtime.ts";
import type { Driver, DriverContext } from "./driver.ts";
import { refuse } from "./seats.ts";
import { type Entrant, isDone, isFilling, type State } from "./state.ts";
import type { Said } from "./terms.ts";

export type TableResult = Pick<ResultOptions, "winners" | "ballots" | "keys" | "transcriptHash" | "transcriptUri">;

/** How a table stands, as it was last saved. It holds handles, so it is not for the public. */
export interface Standing {
  /** Whether players can still come and go. */
  isFilling: boolean;
  /** The deadline for claims, in Unix milliseconds. */
  closesAt: number;
  /** In the order of their claims. */
  entrants: Pick<Entrant, "handle" | "name" | "wallet" | "stage">[];
}

/** Each call that tells the table something resolves once that is saved, and is safe to repeat. */
export interface Table {
  gameId: bigint;
  /** Who has a place now, and when joining closes. */
  standing(): Standing;
  /** This player claims this wallet, with this proof. An event gives the outcome. It throws where it cannot tell. */
  claim(claim: Claim): Promise<void>;
  /** As `claim`, for a player whose wallet you have seen proved in a way of your own. */
  admit(claim: Omit<Claim, "signature">): Promise<void>;
  /** A `verified` player has answered. Resolves with whether they have a seat. */
  answered(handle: string): Promise<boolean>;
  /** This player did not answer, and gets the deposit back. Resolves with false where the lock has come first. */
  silent(handle: string): Promise<boolean>;
  /** As `silent`, for a reason of your own. The `turned_away` event has `detail`. */
  dismiss(handle: string, detail: string): Promise<boolean>;
  /** Has the hosts deposit now, and the house fill what is free at the deadline. A player still goes before either. */
  topUp(): Promise<void>;
  /** Brings the deadline forward to now. */
  close(): Promise<void>;
  /** Refunds everyone. After the lock that is a result with no winners, and so waits for the approver. */
  cancel(reason: string): Promise<void>;
  /** Changes part of the announcement, such as the next deadline in play. */
  announce(changes: Said): Promise<void>;
  /** Resolves with the result hash once the oracle has it. A different result replaces the last, until that is approved. */
  result(result: TableResult): Promise<Hex>;
  /** Sends a result that the approver has rejected once more, as the next revision. It resolves as `result` does. */
  resend(): Promise<Hex>;
  /** Resolves with the seats, or with nothing where the game is called off. It waits for `onEvent`: do not await it there. */
  locked(): Promise<Seat[] | undefined>;
  /** Resolves once the game is paid or cancelled. It too waits for `onEvent`. */
  ended(): Promise<void>;
  /** Lets go of the table in this process. `openTable` takes it up again. */
  stop(): void;
}

const entrantSchema = object({
  handle: z.string().min(1, "must not be empty"),
  name: text(1, LIMITS.name),
  wallet: address,
});

const UNCHECKED = Promise.resolve({ ok: true, detail: "" });

const standingOf = (state: State): Standing => ({
  isFilling: isFilling(state),
  closesAt: state.closesAt,
  entrants: state.entrants.map(({ handle, name, wallet, stage }) => ({ handle, name, wallet, stage })),
});

export function tableOf(context: DriverContext, driver: Driver): Omit<Table, "stop"> {
  const { referee, terms, keeper, clock, downtimeMs } = context;
  const { gameId } = terms;

  async function command<Value>(change: (draft: State, now: number) => Value): Promise<Value> {
    const value = await keeper.update((draft) => {
      catchUp(draft, terms, downtimeMs(), clock.now());
      return change(draft, clock.now());
    });
    driver.wake();
    return value;
  }

  /** Proofs are checked side by side, and the claims are then taken in the order of the calls. */
  const claims = new PQueue({ concurrency: 1 });
  function enter({ handle, name, wallet }: Claim, isProven: boolean, checking = UNCHECKED): Promise<void> {
    checking.catch(() => {});
    return claims.add(async () => {
      const proof = await checking;
      const { data, error } = entrantSchema.safeParse({ handle, name, wallet });
      if (proof.ok && data)
        return command((draft, now) => addClaim(draft, terms, { ...data, isProven }, now, driver.game));
      const issue = error?.issues[0];
      const detail = proof.ok ? `The ${issue?.path.join(".")} ${issue?.message}.` : proof.detail;
      const claimant = { handle: String(handle), name: String(name) };
      return keeper.update((draft) => refuse(draft, claimant, { reason: "bad_claim", detail }));
    });
  }

  function claim(given: Claim): Promise<void> {
    const { handle, wallet, signature } = given;
    if (signature === undefined && terms.joinProof === "optional") return enter(given, false);
    return enter(given, true, referee.checkJoin({ gameId, handle, wallet, signature: signature as string }));
  }

  async function result({
    winners,
    ballots,
    keys,
    transcriptHash = zeroHash,
    transcriptUri = "",
  }: TableResult): Promise<Hex> {
    const entries = ballotsToSign(terms.rules, { ballots, keys });
    const outcome = { winners: [...winners], ballots: [...entries], transcriptHash, transcriptUri };
    const { message, before } = await command((draft) => {
      if (!draft.roster || draft.phase === "filling")
        throw new Error(`Game ${gameId} is not locked, so it takes no result.`);
      const before = { result: draft.result, cancelReason: draft.cancelReason };
      draft.cancelReason = null;
      return { before, message: setResult(draft, terms, outcome, driver.game?.proposal?.revision ?? 0) };
    });
    return hashOnceTaken(message, before);
  }

  async function resend(): Promise<Hex> {
    const { status, proposal } = await referee.game(gameId);
    const { message, before } = await command((draft) => {
      const before = { result: draft.result };
      if (status !== "rejected" || !proposal || !draft.result)
        throw new Error(`Game ${gameId} has no rejected result to send again.`);
      draft.result = { ...draft.result, revision: proposal.revision + 1 };
      return { before, message: draft.result };
    });
    return hashOnceTaken(message, before);
  }

  /** `before` is what to put back where the oracle will not take the result. */
  async function hashOnceTaken(message: Result, before: Partial<State>): Promise<Hex> {
    const game = await keeper.until(() => {
      const { game } = driver;
      if (!game || (game.proposal?.revision ?? 0) >= message.revision) return game;
      const isTooLate = isFinished(game.status) || (game.pot > 0n && !TAKES_A_RESULT.includes(game.status));
      return isTooLate && game;
    });
    const resultHash = digestOf(referee.deployment, { type: "Result", message });
    if (game.proposal?.resultHash === resultHash) return resultHash;
    // One that its caller is told has failed must never be sent, even if the game comes to take a result again.
    await command((draft) => draft.result?.revision === message.revision && Object.assign(draft, before));
    throw new Error(`Game ${gameId} is ${game.status}, and not on this result.`);
  }

  async function locked(): Promise<Seat[] | undefined> {
    const isTold = ({ outbox }: State): boolean => !outbox.some(({ type }) => type === "locked");
    const state = await keeper.until(
      (state) => (isDone(state) || (state.phase === "locked" && isTold(state))) && state,
    );
    const isOn = state.phase === "locked" ? state.cancelReason === null : state.isPaid;
    return (isOn && state.roster) || undefined;
  }

  return {
    gameId,
    standing: () => standingOf(keeper.state),
    claim,
    admit: (given) => enter(given, true),
    result,
    resend,
    locked,
    answered: (handle) => command((draft, now) => noteAnswer(draft, terms, handle, now)),
    silent: (handle) => command((draft) => removeEntrant(draft, handle, "silent")),
    dismiss: (handle, detail) => command((draft) => removeEntrant(draft, handle, { reason: "dismissed", detail })),
    topUp: () => command((draft) => void (draft.isToppedUp = true)),
    close: () => command((draft, now) => void (draft.closesAt = Math.min(draft.closesAt, now))),
    ended: () => keeper.until(isDone).then(() => {}),
    cancel: (reason) =>
      command((draft) => {
        decode(messageSchemas.Cancel, { gameId: String(gameId), reason });
        draft.cancelReason ??= reason;
      }),
    announce: (changes) =>
      command((draft) => {
        const said = { ...draft.said, ...(JSON.parse(JSON.stringify(changes)) as State["said"]) };
        completeAnnouncement({ ...terms.announcement, ...said, gameId, revision: 1 });
        draft.said = said;
      }),
  };
}
