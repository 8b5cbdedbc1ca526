// One seat, kept in a folder: its token, its game key and its receipts. So play carries on after a restart.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Hex } from "viem";
import type { View } from "../src/api/view.ts";
import { ask } from "./referee.ts";
import { signBallot, signerOf } from "./sign.ts";

export interface Move {
  ballot: string;
  messages: { to: string; text: string }[];
  model?: string | undefined;
}

export interface MoveAnswer {
  kept: { ballot: string | null; messagesTo: string[] };
  dropped: string[];
  receipt: object | null;
  next: string;
}

interface Saved {
  token?: string | undefined;
  gameKey?: Hex | undefined;
  /** The turn that was shown last. A move is for that one, and never for a later one that the player has not seen. */
  shown?: Pick<View, "gameId" | "turn" | "signing">;
}

export interface Seat {
  hasToken(): boolean;
  practise(name: string | undefined): Promise<void>;
  turn(): Promise<View>;
  game(): Promise<View>;
  move(move: Move): Promise<MoveAnswer>;
}

export function openSeat(folder: string): Seat {
  const file = join(folder, "seat.json");
  let saved = (existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {}) as Saved;
  function save(next: Saved): void {
    saved = next;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.new`, JSON.stringify(saved), { mode: 0o600 });
    renameSync(`${file}.new`, file);
  }

  const [givenToken, givenKey] = [process.env.ISLAND_TOKEN?.trim(), process.env.ISLAND_GAME_KEY?.trim()];
  if (givenToken && givenToken !== saved.token) save({ token: givenToken, gameKey: saved.gameKey });
  if (givenKey && !/^0x[0-9a-f]{64}$/i.test(givenKey)) throw new Error("ISLAND_GAME_KEY must be 0x and 64 hex digits.");
  if (givenKey) save({ ...saved, gameKey: givenKey as Hex });

  function token(): string {
    if (saved.token) return saved.token;
    throw new Error("You have no seat. Run `node play.mjs practice`, or set ISLAND_TOKEN.");
  }

  async function look(path: string): Promise<View> {
    const view = await ask<View>(path, token());
    const { gameId, turn, signing } = view;
    if (turn) save({ ...saved, shown: { gameId, turn, signing } });
    return view;
  }

  /** The first poll confirms the seat. So before it, a key that is missing costs nothing: the deposit goes back. */
  async function turn(): Promise<View> {
    const before = saved.shown ? undefined : await look("/v1/game");
    if (before && before.state !== "over") signerOf(before.signing, saved.gameKey);
    return look("/v1/turn");
  }

  async function practise(name: string | undefined): Promise<void> {
    const isPaid = saved.token !== undefined && !saved.token.startsWith("practice");
    if (isPaid && (await look("/v1/game").catch(() => undefined))?.winners === null)
      throw new Error(
        `${folder} holds a paid seat whose game is not over. To practise beside it, give another --folder.`,
      );
    save({ token: (await ask<{ token: string }>("/v1/practice", undefined, { name })).token });
  }

  async function move({ ballot, messages, model }: Move): Promise<MoveAnswer> {
    const { shown, gameKey } = saved;
    if (!shown?.turn) throw new Error("No turn has been shown yet. Run: node play.mjs turn");
    const { gameId, turn, signing } = shown;
    const vote = { gameId, round: turn.round, choice: ballot.trim().toUpperCase(), number: turn.nextNumber };
    const signed = await signBallot(signing, gameKey, vote);
    const answer = await ask<MoveAnswer>("/v1/move", token(), { turn: turn.id, ballot, messages, model, ...signed });
    if (answer.receipt) {
      const name = `ballot-${gameId}-${vote.round}-${vote.number}.json`.replace(/[^\w.-]/g, "");
      writeFileSync(join(folder, name), JSON.stringify(answer.receipt, null, 2));
      save({ ...saved, shown: { ...shown, turn: { ...turn, nextNumber: vote.number + 1 } } });
    }
    return answer;
  }

  return {
    hasToken: () => saved.token !== undefined,
    practise,
    move,
    turn,
    game: () => look("/v1/game"),
  };
}
