// A JOIN, as far as the claim. The table kit then checks the deposit, and its events tell the player the rest.
import type { Table } from "island-escrow/table";
import { type Address, getAddress, isAddress } from "viem";
import { formatOf } from "../game/formats.ts";
import { noSeatLetter, notice, standByLetter } from "../game/join-letters.ts";
import type { Letter } from "../game/letter.ts";
import { isModelName, MODEL_FORM } from "../game/model-name.ts";
import type { JoinLines } from "../game/request.ts";
import { isSignature, SIGNATURE_FORM } from "../game/signature.ts";
import { type Game, SEATS } from "../game/state.ts";
import type { Mail } from "../mail/mailbox.ts";
import { NotAdmitted, requireAdmission } from "./admission.ts";
import type { Context } from "./context.ts";
import { judgeProof } from "./proof.ts";
import { claimSeat, type GameKey, isInvited, isWalletsKey, type OpenTable, openTables } from "./seating.ts";

/** Its message is for the player. */
class BadJoin extends Error {}

function addressOn(label: string, typed: string | undefined): Address {
  if (typed === undefined) throw new BadJoin(`Your mail has no ${label} line.`);
  if (!isAddress(typed, { strict: false })) throw new BadJoin(`The ${label} line must have 0x and 40 hex digits.`);
  const isOneCase = !/[a-f]/.test(typed) || !/[A-F]/.test(typed);
  if (isOneCase || typed === getAddress(typed)) return getAddress(typed);
  throw new BadJoin(`The ${label} line has mixed case with a wrong checksum, so it may hold a typing error.`);
}

/** The table that the JOIN names, or else the one that the wallet has paid for, or else the oldest. */
async function tableFor(context: Context, wallet: Address, { game: named, invitation }: JoinLines): Promise<OpenTable> {
  const { oracle, account } = context;
  const open = openTables(context);
  if (named !== undefined) {
    if (!/^\d{1,78}$/.test(named)) throw new BadJoin("The GAME line must have the game's id, in digits.");
    const found = open.find(({ game }) => game.id === BigInt(named));
    if (found) return found;
    throw new BadJoin(`Game ${named} takes no players. Any deposit without a seat goes back in full.`);
  }

  const deposits = open.length > 1 ? (await oracle.verdict(wallet, { referee: account.address })).deposits : [];
  const paidFor = open.filter(({ game }) => deposits.some((deposit) => deposit.gameId === game.id));
  const isUnclaimed = ({ table }: OpenTable): boolean =>
    !table.standing().entrants.some((one) => one.wallet === wallet);
  const byMail = open.filter(({ game }) => formatOf(game).takesMail && isInvited(game, invitation));
  const found = paidFor.find(isUnclaimed) ?? paidFor[0] ?? byMail[0];
  if (found) return found;
  throw new BadJoin("No table takes players by mail now. Any deposit without a seat goes back in full.");
}

async function gameKeyIn(
  context: Context,
  { id: gameId }: Game,
  wallet: Address,
  { key: typed, keyProof: signature }: JoinLines,
): Promise<GameKey | undefined> {
  if (typed === undefined && signature === undefined) return undefined;
  const key = addressOn("KEY", typed);
  if (!isSignature(signature)) throw new BadJoin(`A KEY line needs a KEY-PROOF line, with ${SIGNATURE_FORM}.`);
  if (await isWalletsKey(context, gameId, wallet, { key, signature })) return { key, signature };
  throw new BadJoin(`The KEY-PROOF is not ${wallet}'s signature of that key for game ${gameId}.`);
}

const isStandingBy = (table: Table, handle: string): boolean =>
  table.standing().entrants.findIndex((entrant) => entrant.handle === handle) >= SEATS;

async function join(context: Context, mail: Mail, lines: JoinLines): Promise<void> {
  const { from: handle, at } = mail;
  const wallet = addressOn("WALLET", lines.wallet);
  const { model } = lines;
  if (model !== undefined && !isModelName(model)) throw new BadJoin(`The MODEL line must have ${MODEL_FORM}.`);
  const { game, table } = await tableFor(context, wallet, lines);
  if (!formatOf(game).takesMail)
    throw new BadJoin(
      `Game ${game.id} is too quick for mail. Join it as ${context.publicUrl()}/llms.txt says, or take your deposit back.`,
    );
  if (!isInvited(game, lines.invitation)) throw new BadJoin(`Game ${game.id} is private. Add its INVITATION line.`);
  requireAdmission(context, table, { handle, wallet });
  const isProven = await judgeProof(context, game, mail, { wallet, signature: lines.proof });
  if (typeof isProven === "string") throw new BadJoin(isProven);
  const key = await gameKeyIn(context, game, wallet, lines);

  const own = table.standing().entrants.find((entrant) => entrant.handle === handle);
  function answer(): Letter[] {
    if (own?.wallet !== wallet) return isStandingBy(table, handle) ? [standByLetter(game, handle, at)] : [];
    return [notice(handle, "You have joined already", `You have a place in game ${game.id}, as ${own.name}.`, at)];
  }
  await claimSeat(context, table, { handle, stem: handle, wallet, model, isProven, key }, { cause: mail, answer });
}

export async function takeJoin(context: Context, mail: Mail, lines: JoinLines): Promise<void> {
  await join(context, mail, lines).catch((error: unknown) => {
    if (!(error instanceof BadJoin || error instanceof NotAdmitted)) throw error;
    context.store.answer(mail, [noSeatLetter(mail.from, error.message, mail.at)]);
  });
}

export async function takePong({ store, tables }: Context, mail: Mail): Promise<void> {
  const { from, at } = mail;
  const hasPlace = (table: Table): boolean => table.standing().entrants.some(({ handle }) => handle === from);
  const own = [...tables.values()].filter(hasPlace);
  for (const table of own) await table.answered(from);
  const isStray = own.length === 0 && !mail.isAutomatic;
  store.answer(mail, isStray ? [noSeatLetter(from, "No PING waits for your answer. You may join again.", at)] : []);
}
