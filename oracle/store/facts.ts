// A game's facts: reading them, and adding those that do not come from the chain.
import type { Address } from "viem";
import { countsFor, type EscrowState, type Failure, type GameFacts } from "../games/facts.ts";
import type { SignedWithdrawal } from "../protocol/exits.ts";
import type { MessageType, Signed } from "../protocol/messages.ts";
import { appendFailure, appendMessages } from "./feed.ts";
import { parseMessage, schemaOf } from "./parsed-messages.ts";
import { inChunks, insertAll, lastIdOf, toDeposit, toGame } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";
import { noteIfUnopened } from "./unopened.ts";

/**
 * The facts of each game, in four queries. A game that nobody opened has facts too, all empty. Deposits are most of
 * the rows and have no say in a status, so a caller that wants only statuses can leave them out. With `only`, it
 * gets no messages but those of that type.
 */
export function readFactsOfAll(
  db: Db,
  gameIds: bigint[],
  escrow: EscrowState,
  { withDeposits = true, only }: { withDeposits?: boolean; only?: MessageType } = {},
): Promise<GameFacts[]> {
  return inChunks(gameIds.map(String), async (ids) => {
    const byGame = <Row extends { gameId: string }>(rows: Row[]): Map<string, Row[]> =>
      Map.groupBy(rows, (row) => row.gameId);
    const games = byGame(await db.selectFrom("games").selectAll().where("gameId", "in", ids).execute());
    const deposits = byGame(
      withDeposits
        ? await db.selectFrom("deposits").selectAll().where("gameId", "in", ids).orderBy("serial").execute()
        : [],
    );
    const allMessages = db.selectFrom("messages").selectAll().where("gameId", "in", ids).orderBy("id");
    const messages = byGame(await (only ? allMessages.where("type", "=", only) : allMessages).execute());
    const failures = byGame(
      await db.selectFrom("failures").selectAll().where("gameId", "in", ids).orderBy("id").execute(),
    );

    return ids.map((id) => {
      const chain = games.get(id)?.map(toGame)[0];
      const signed = messages.get(id)?.map(toSigned) ?? [];
      return {
        gameId: BigInt(id),
        escrow,
        chain,
        deposits: deposits.get(id)?.map(toDeposit) ?? [],
        messages: signed.filter((one) => one.type !== "Withdrawal").filter((one) => countsFor(chain, one)),
        withdrawals: signed.filter((one) => one.type === "Withdrawal"),
        failures:
          failures.get(id)?.map(({ cause, code, detail, wallets }) => ({
            cause,
            code,
            detail,
            wallets: JSON.parse(wallets) as Address[],
          })) ?? [],
      };
    });
  });
}

export async function readFacts(db: Db, gameId: bigint, escrow: EscrowState): Promise<GameFacts> {
  return (await readFactsOfAll(db, [gameId], escrow))[0] as GameFacts;
}

/** A row that is not the message that was stored. */
export class DamagedMessage extends Error {
  readonly gameId: bigint;

  constructor({ gameId, type, digest }: Tables["messages"], cause: unknown) {
    super(`The stored ${type} ${digest} of game ${gameId} cannot be read. Restore a backup.`, { cause });
    this.gameId = BigInt(gameId);
  }
}

type Stored = Signed | (SignedWithdrawal & { type: "Withdrawal"; signer: Address });

function toSigned(row: Tables["messages"]): Stored & { receivedAt: number } {
  const { type, digest, signature, signer, receivedAt } = row;
  try {
    const message = parseMessage(row);
    return { type, message, digest, signature, signer, receivedAt } as Stored & { receivedAt: number };
  } catch (cause) {
    throw new DamagedMessage(row, cause);
  }
}

export const insertWithdrawal = (db: Db, signed: SignedWithdrawal): Promise<void> =>
  insertMessages(db, [{ ...signed, type: "Withdrawal", signer: signed.message.wallet }]);

export async function insertMessages(db: Db, messages: Stored[]): Promise<void> {
  if (messages.length === 0) return;
  const firstId = (await lastIdOf(db, "messages")) + 1;
  const receivedAt = Date.now();
  const rows = messages.map(({ type, message, digest, signature, signer }, i) => {
    // Encoding checks it too, so nothing is stored that could not be read back.
    const body = JSON.stringify(schemaOf(type).encode(message));
    return { id: firstId + i, gameId: String(message.gameId), type, body, digest, signature, signer, receivedAt };
  });
  await insertAll(db, rows, (chunk) => db.insertInto("messages").values(chunk));
  const opened = messages.flatMap(({ type, message }) => (type === "Open" ? message.gameId : []));
  await noteIfUnopened(db, opened);
  await appendMessages(db, messages);
}

/** The one change that a stored message can have. The old signature is of no more use, even as evidence. */
export async function renewSignature(db: Db, signed: Signed): Promise<void> {
  const { message, digest, signer, signature } = signed;
  await db
    .updateTable("messages")
    .set({ signature })
    .where("gameId", "=", String(message.gameId))
    .where("digest", "=", digest)
    .where("signer", "=", signer)
    .execute();
  await appendMessages(db, [signed]);
}

export async function insertFailure(db: Db, gameId: bigint, failure: Failure): Promise<void> {
  await db
    .insertInto("failures")
    .values({
      ...failure,
      id: (await lastIdOf(db, "failures")) + 1,
      gameId: String(gameId),
      wallets: JSON.stringify(failure.wallets),
      failedAt: Date.now(),
    })
    .execute();
  await appendFailure(db, gameId, failure);
}
