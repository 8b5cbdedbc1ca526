import { provesOwner } from "island-escrow";
import type { Table } from "island-escrow/table";
import { type Address, hashTypedData } from "viem";
import { z } from "zod";
import { formatOf } from "../../game/formats.ts";
import { tokenHandleOf } from "../../game/handles.ts";
import { wayBack } from "../../game/join-letters.ts";
import type { Game } from "../../game/state.ts";
import { inWords } from "../../game/time.ts";
import { requireAdmission } from "../../service/admission.ts";
import type { Context } from "../../service/context.ts";
import { claimSeat, isInvited, isWalletsKey, openTables } from "../../service/seating.ts";
import { seatTypedData } from "../challenges.ts";
import { ApiError } from "../errors.ts";
import { address, commitment, model, name, signature, whole } from "../fields.ts";
import { operation } from "../operation.ts";
import { relay } from "../paying.ts";

export const SEAT_PREFIX = "seat";
/** A relayed deposit is looked for so often, at growing intervals: about 14 s in all. */
const DEPOSIT_LOOKS = 10;
const JOIN_ANOTHER =
  "Any deposit without a seat goes back in full. Call prepare_join with no gameId, for another table.";

const input = z.strictObject({
  challenge: z.string().max(300),
  signature: signature.describe("The wallet's signature of `seat`."),
  name,
  model,
  deposit: z
    .strictObject({ validBefore: whole, signature })
    .optional()
    .describe("To pay in this request: `relay.validBefore`, and the wallet's signature of `relay.typedData`."),
  gameKey: z
    .strictObject({ address, signature })
    .optional()
    .describe("A key that may sign your ballots, and the wallet's signature of `gameKey`."),
});

export function hasTokenSeat({ tables }: Context, game: Game, wallet: Address): boolean {
  const handles = tables
    .get(game.id)
    ?.standing()
    .entrants.map(({ handle }) => handle);
  return handles?.includes(tokenHandleOf(wallet)) ?? false;
}

/** One in which the wallet has a seat, or may ask for one. */
export function gameToJoin(context: Context, gameId: bigint, wallet: Address, invitation: string | undefined): Game {
  const game = context.store.game(gameId);
  if (game && hasTokenSeat(context, game, wallet)) return game;
  const open = openTables(context).find((one) => one.game.id === gameId);
  if (!open) throw new ApiError("no_seat", `Game ${gameId} takes no players.`, JOIN_ANOTHER);
  if (isInvited(open.game, invitation)) return open.game;
  throw new ApiError("not_invited", `Game ${gameId} is private.`, "Give its `invitation`, or join another table.");
}

async function requireDeposit(
  context: Context,
  gameId: bigint,
  wallet: Address,
  deposit: z.output<typeof input>["deposit"],
): Promise<void> {
  const { oracle, clock, signal } = context;
  let verdict = await oracle.verdict(wallet, { gameId });
  if (!verdict.ok && deposit) {
    await relay(context, gameId, { wallet, ...deposit });
    for (let look = 1; look <= DEPOSIT_LOOKS && !verdict.ok; look++) {
      await clock.sleep(250 * look, signal);
      verdict = await oracle.verdict(wallet, { gameId });
    }
  }
  if (verdict.ok) return;
  const next =
    "If your deposit is on its way, send this same request again. Otherwise pay as prepare_join says, and never by a plain transfer.";
  throw new ApiError("no_deposit", verdict.detail, `${next} ${wayBack(context.payUrlOf(gameId))}`);
}

async function takeSeat(context: Context, game: Game, wallet: Address, given: z.output<typeof input>): Promise<void> {
  const table = context.tables.get(game.id) as Table;
  requireAdmission(context, table, { handle: tokenHandleOf(wallet), wallet });
  const key = given.gameKey && { key: given.gameKey.address, signature: given.gameKey.signature };
  if (key && !(await isWalletsKey(context, game.id, wallet, key)))
    throw new ApiError(
      "bad_signature",
      `${wallet} did not sign that game key for game ${game.id}.`,
      "Sign the `gameKey` that prepare_join gives for it.",
    );

  if (!hasTokenSeat(context, game, wallet)) await requireDeposit(context, game.id, wallet, given.deposit);
  await claimSeat(context, table, {
    handle: tokenHandleOf(wallet),
    stem: given.name ?? "",
    wallet,
    model: given.model,
    isProven: true,
    key,
  });
  if (hasTokenSeat(context, game, wallet)) return;
  if (table.standing().entrants.some((entrant) => entrant.wallet === wallet))
    throw new ApiError("no_seat", `${wallet} plays game ${game.id} by mail.`, "Play that seat by mail.");
  throw new ApiError("no_seat", `Game ${game.id} has closed meanwhile.`, JOIN_ANOTHER);
}

/** A seat's key is fixed when its table closes. An agent that was given another would have every ballot dropped. */
function requireOnFile({ id, keys }: Game, wallet: Address, key: Address): void {
  if (keys[wallet]?.key === key) return;
  throw new ApiError(
    "bad_request",
    `Game ${id} has closed, so it takes no new game key. Your token has not been replaced.`,
    "Join again without `gameKey`. Sign your ballots with the game key that you joined with, or with the wallet.",
  );
}

export const join = operation({
  name: "join",
  method: "POST",
  path: "/v1/seats",
  summary:
    "Join the paid table of a challenge, paying in the same request if `deposit` is given. It gives your seat's token, and ends any earlier one.",
  needsToken: false,
  weight: 10,
  input,
  output: z.object({ token: z.string(), gameId: z.string(), commitment, next: z.string() }),

  async run({ context, challenges }, given) {
    const { store, oracle, chain, clock } = context;
    const challenge = challenges.read(given.challenge);
    const { gameId, wallet } = challenge;
    const digest = hashTypedData(seatTypedData(oracle.deployment, context.publicUrl(), challenge));
    if (!(await provesOwner(chain.client, oracle.deployment.escrow, { wallet, digest, signature: given.signature })))
      throw new ApiError(
        "bad_signature",
        `${wallet} did not sign this challenge.`,
        "Sign prepare_join's `seat` as it is, with eth_signTypedData_v4.",
      );

    // The challenge was given only for an invitation, so it stands for that.
    const game = store.game(gameId);
    const isOpen = openTables(context).some((one) => one.game.id === gameId);
    if (game && isOpen) await takeSeat(context, game, wallet, given);
    else if (!game || !hasTokenSeat(context, game, wallet))
      throw new ApiError("no_seat", `Game ${gameId} takes no players.`, JOIN_ANOTHER);
    if (given.gameKey) requireOnFile(store.game(gameId) as Game, wallet, given.gameKey.address);

    challenges.use(challenge);
    return {
      token: store.tokens.issue(SEAT_PREFIX, { gameId, wallet }, clock.now()),
      gameId: String(gameId),
      commitment: game.commitment,
      next: `Keep the token secret. Call wait_for_turn (GET /v1/turn) with it within ${inWords(formatOf(game).answerMs)}, or the seat is released and the deposit goes back.`,
    };
  },
});
