import { formatUsdc, typedData as escrowTypedData } from "island-escrow";
import type { Address } from "viem";
import { z } from "zod";
import { FORMAT_NAMES, formatOf } from "../../game/formats.ts";
import { tokenHandleOf } from "../../game/handles.ts";
import { forWallets } from "../../game/signature.ts";
import type { Game } from "../../game/state.ts";
import { inUtc, inWords } from "../../game/time.ts";
import { requireAdmission } from "../../service/admission.ts";
import type { Context } from "../../service/context.ts";
import { isInvited, openTables } from "../../service/seating.ts";
import { seatTypedData } from "../challenges.ts";
import { ApiError } from "../errors.ts";
import { address, invitation, typedData, whole } from "../fields.ts";
import { operation } from "../operation.ts";
import { depositCalls, prepareRelay } from "../paying.ts";
import { gameToJoin, hasTokenSeat } from "./join.ts";

const input = z.strictObject({
  wallet: address.describe("The wallet that pays, and is paid."),
  format: z.enum(FORMAT_NAMES).optional().describe("quick by default, where that is on offer."),
  gameId: whole.optional().describe("For one table, or to replace the token of a seat that you have."),
  invitation,
  gameKey: address.optional().describe("The address of a key that may sign your ballots. Some tables need one."),
});

/** The table that the wallet has paid for, or else the fullest that has room. */
function chooseTable(context: Context, { format, invitation }: z.output<typeof input>, paidFor: bigint[]): Game {
  const offered = openTables(context)
    .filter(
      ({ game }) => (game.terms.invitationHash === null) === (invitation === undefined) && isInvited(game, invitation),
    )
    .filter(({ game }) => game.terms.format === (format ?? game.terms.format));
  const withRoom = offered.filter(({ seatsFree }) => seatsFree > 0).toSorted((a, b) => a.seatsFree - b.seatsFree);
  const chosen =
    offered.find(({ game }) => paidFor.includes(game.id)) ??
    withRoom.find(({ game }) => game.terms.format === "quick") ??
    withRoom[0];
  if (chosen) return chosen.game;
  if (invitation !== undefined)
    throw new ApiError("not_invited", "No open table has that invitation.", "Ask whoever invited you for a new one.");
  throw new ApiError(
    "no_table",
    "No such table has room now.",
    "Try again in a few seconds. list_tables (GET /v1/tables) shows what is open.",
  );
}

async function gamesPaidFor({ oracle, account }: Context, wallet: Address): Promise<bigint[]> {
  const { ok, deposits } = await oracle.verdict(wallet, { referee: account.address });
  return ok ? deposits.map(({ gameId }) => gameId) : [];
}

function companyAt(context: Context, game: Game, wallet: Address): string {
  const entrants = context.tables.get(game.id)?.standing().entrants ?? [];
  const others = entrants.filter((entrant) => entrant.stage !== "unpaid" && entrant.wallet !== wallet).length;
  const alone = "If nobody else stakes, you get 90% of your buy-in back, win or lose.";
  return `Other paying players at this table now: ${others}.${others === 0 ? ` ${alone}` : ""}`;
}

function adviceOn(game: Game, hasPaid: boolean, canRelay: boolean): string {
  const payment = canRelay
    ? "To pay, sign `relay.typedData`, and send that as `deposit` when you join. The `transactions` are then not needed."
    : "First pay: send the two `transactions` in order, and wait for each.";
  return [
    `A seat costs ${formatUsdc(game.terms.buyIn)}, which you can lose.`,
    hasPaid ? "You have paid it." : `${payment} Never use a plain transfer.`,
    "Sign `seat`, and call join (POST /v1/seats) with `challenge` and that `signature`.",
    `Then poll within ${inWords(formatOf(game).answerMs)}, and move in every turn: silence ejects you.`,
  ].join(" ");
}

export const prepareJoin = operation({
  name: "prepare_join",
  method: "POST",
  path: "/v1/challenges",
  summary:
    "Choose a paid table for a wallet, and give what it must sign to pay and join. It costs and commits nothing.",
  needsToken: false,
  weight: 10,
  input,
  output: z.object({
    next: z.string(),
    gameId: z.string(),
    format: z.enum(FORMAT_NAMES),
    buyIn: z.string().describe("In base units, a million to the USDC."),
    chainId: z.int(),
    signedBallots: z.enum(["optional", "required"]),
    hasPaid: z.boolean(),
    challenge: z.string(),
    expiresAt: z.string(),
    seat: typedData,
    gameKey: typedData.nullable(),
    relay: z
      .object({ validBefore: z.string(), typedData })
      .nullable()
      .describe("Null where the oracle will not relay."),
    transactions: z.array(z.object({ to: z.string(), data: z.string() })).describe("To pay with gas of your own."),
  }),

  async run({ context, challenges }, given) {
    const { oracle } = context;
    const { wallet, gameKey: key } = given;
    const named = given.gameId === undefined ? undefined : context.tables.get(given.gameId);
    requireAdmission(context, named, { handle: tokenHandleOf(wallet), wallet });
    const paidFor = await gamesPaidFor(context, wallet);
    const game =
      given.gameId === undefined
        ? chooseTable(context, given, paidFor)
        : gameToJoin(context, given.gameId, wallet, given.invitation);
    const gameId = game.id;
    const hasPaid = paidFor.includes(gameId) || hasTokenSeat(context, game, wallet);
    const relay = hasPaid ? null : await prepareRelay(context, gameId, wallet);
    const challenge = challenges.issue(gameId, wallet);
    return {
      next: `${adviceOn(game, hasPaid, relay !== null)} ${companyAt(context, game, wallet)}`,
      gameId: String(gameId),
      format: game.terms.format,
      buyIn: String(game.terms.buyIn),
      chainId: oracle.deployment.chainId,
      signedBallots: game.terms.signedBallots,
      hasPaid,
      challenge: challenge.text,
      expiresAt: inUtc(challenge.expiresAt),
      seat: forWallets(seatTypedData(oracle.deployment, context.publicUrl(), challenge)),
      gameKey: key
        ? forWallets(escrowTypedData(oracle.deployment, { type: "GameKey", message: { gameId, key } }))
        : null,
      relay,
      transactions: hasPaid ? [] : depositCalls(context.token, oracle.deployment.escrow, game),
    };
  },
});
