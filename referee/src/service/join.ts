// A JOIN, as far as the claim. The table kit then checks the deposit, and its events tell the player the rest.
import { verifyGameKey } from "island-escrow";
import type { Table } from "island-escrow/table";
import { type Address, getAddress, isAddress } from "viem";
import { noSeatLetter, notice, standByLetter } from "../game/join-letters.ts";
import type { Letter } from "../game/letter.ts";
import { nameFor } from "../game/names.ts";
import type { JoinLines } from "../game/request.ts";
import { isSignature, SIGNATURE_FORM } from "../game/signature.ts";
import { type Game, SEATS } from "../game/state.ts";
import type { Mail } from "../mail/mailbox.ts";
import type { Context } from "./context.ts";
import { judgeProof } from "./proof.ts";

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
async function tableFor(context: Context, wallet: Address, named: string | undefined): Promise<Table> {
  const { store, tables, oracle, account } = context;
  const open = store
    .live()
    .flatMap(({ id }) => (tables.get(id)?.standing().isFilling ? (tables.get(id) as Table) : []));
  if (named !== undefined) {
    if (!/^\d{1,78}$/.test(named)) throw new BadJoin("The GAME line must have the game's id, in digits.");
    const table = open.find(({ gameId }) => gameId === BigInt(named));
    if (table) return table;
    throw new BadJoin(`Game ${named} takes no players. Any deposit without a seat goes back in full.`);
  }

  const [oldest, ...others] = open;
  if (!oldest) throw new BadJoin("No table takes players now. Any deposit without a seat goes back in full.");
  if (others.length === 0) return oldest;
  const { deposits } = await oracle.verdict(wallet, { referee: account.address });
  const paidFor = open.filter(({ gameId }) => deposits.some((deposit) => deposit.gameId === gameId));
  const isUnclaimed = (table: Table): boolean => !table.standing().entrants.some((one) => one.wallet === wallet);
  return paidFor.find(isUnclaimed) ?? paidFor[0] ?? oldest;
}

async function gameKeyIn(
  { oracle, chain }: Context,
  { id: gameId }: Game,
  wallet: Address,
  { key: typed, keyProof: signature }: JoinLines,
): Promise<Game["keys"][Address] | undefined> {
  if (typed === undefined && signature === undefined) return undefined;
  const key = addressOn("KEY", typed);
  if (!isSignature(signature)) throw new BadJoin(`A KEY line needs a KEY-PROOF line, with ${SIGNATURE_FORM}.`);
  if (await verifyGameKey({ ...oracle.deployment, client: chain.client }, { gameId, key, signature, wallet }))
    return { key, signature };
  throw new BadJoin(`The KEY-PROOF is not ${wallet}'s signature of that key for game ${gameId}.`);
}

const isStandingBy = (table: Table, handle: string): boolean =>
  table.standing().entrants.findIndex((entrant) => entrant.handle === handle) >= SEATS;

async function claimSeat(context: Context, mail: Mail, lines: JoinLines): Promise<void> {
  const { from: handle, at } = mail;
  const wallet = addressOn("WALLET", lines.wallet);
  const table = await tableFor(context, wallet, lines.game);

  const game = context.store.game(table.gameId) as Game;
  const proof = await judgeProof(context, game, mail, { wallet, signature: lines.proof });
  if (typeof proof === "string") throw new BadJoin(proof);
  const claimed = { handle, wallet, ...proof };
  const key = await gameKeyIn(context, game, wallet, lines);

  function keepKey(draft: Game): Letter[] {
    if (key && draft.phase === "filling") draft.keys[wallet] = key;
    return [];
  }
  /** It runs inside an update, so that two JOINs cannot pick one name. */
  async function claim(draft: Game): Promise<Letter[]> {
    const { entrants } = table.standing();
    const own = entrants.find((entrant) => entrant.handle === handle);
    const taken = entrants.filter((entrant) => entrant !== own).map(({ name }) => name);
    await table.claim({ ...claimed, name: nameFor(handle, taken) });
    keepKey(draft);
    if (own?.wallet !== wallet) return isStandingBy(table, handle) ? [standByLetter(game, handle, at)] : [];
    return [notice(handle, "You have joined already", `You have a place in game ${game.id}, as ${own.name}.`, at)];
  }
  // The kit saves the claim by itself. So the key is saved before it too, or a crash could leave a seat without its key.
  if (key) await context.store.update(game.id, keepKey);
  await context.store.update(game.id, claim, mail);
}

export async function takeJoin(context: Context, mail: Mail, lines: JoinLines): Promise<void> {
  await claimSeat(context, mail, lines).catch((error: unknown) => {
    if (!(error instanceof BadJoin)) throw error;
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
