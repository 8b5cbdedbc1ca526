// What an approver knows of each game that an oracle cannot take back: its latest result, and what was said against it.
import { type Hex, zeroHash } from "viem";
import { type Game, isCalledOff, type Warning } from "../../protocol/documents.ts";
import type { Typed } from "../../protocol/messages.ts";
import { latestOf, refuseEarlier, type Revision } from "./revisions.ts";

/** The two ways of saying no. */
export type Objection = Typed<"Rejection" | "Void">;

/** Where objections are kept. A `Map` will do. */
export interface Notes {
  get(key: string): string | undefined;
  set(key: string, text: string): unknown;
}

export interface Memory {
  /** Reads a game's result, and refuses one that goes back on what was read before. */
  hold<Shown extends Revision>(gameId: bigint, read: () => Promise<Shown>): Promise<Shown>;
  /** The highest revision that has been read. */
  latest(gameId: bigint): Revision | undefined;
  /** Notes an objection that has been signed, before it is sent. */
  note(objection: Objection): void;
  /** A warning for what has been said against a game or its result, by the oracle's account and by this one. */
  objectionsTo(game: Game, resultHash?: Hex): Warning[];
}

/** Whether the oracle's document of a game shows that it has an objection, or has no more use for it. */
export function isReceived({ type, message }: Objection, { status, proposal }: Game): boolean {
  if (type === "Void") return isCalledOff(status);
  return proposal?.resultHash !== message.resultHash || proposal.rejection !== null;
}

export function createMemory(notes: Notes = new Map<string, string>()): Memory {
  const seen = new Map<bigint, Revision>();

  return {
    async hold(gameId, read) {
      // An honest answer can be overtaken by a later one, so it is held only to what was seen before it was asked for.
      const seenBefore = seen.get(gameId);
      const shown = await read();
      refuseEarlier(seenBefore, shown);
      seen.set(gameId, latestOf(seen.get(gameId), shown));
      return shown;
    },

    latest: (gameId) => seen.get(gameId),

    note({ type, message }) {
      if (type === "Void") notes.set(`voided ${message.gameId}`, "You signed a void of this game.");
      else notes.set(`objected ${message.resultHash}`, "You signed a rejection of this result.");
    },

    objectionsTo({ gameId, status, proposal }, resultHash = proposal?.resultHash ?? zeroHash) {
      if (proposal?.rejection && proposal.resultHash === resultHash)
        notes.set(`rejected ${resultHash}`, `This result was rejected: "${proposal.rejection.reason}"`);
      const rejected = notes.get(`rejected ${resultHash}`);
      const unreceived = [
        proposal && !rejected && notes.get(`objected ${resultHash}`),
        !isCalledOff(status) && notes.get(`voided ${gameId}`),
      ].filter(Boolean);

      const warnings: Warning[] = rejected ? [{ code: "rejected", detail: rejected }] : [];
      if (unreceived.length > 0) {
        const detail = `${unreceived.join(" ")} The oracle does not show that, so it has no effect. Sign it again.`;
        warnings.push({ code: "not_received", detail });
      }
      return warnings;
    },
  };
}
