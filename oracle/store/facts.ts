// A game's facts: reading them, and adding those that do not come from the chain.
import { type RawBuilder, sql } from "kysely";
import type { Address } from "viem";
import type { z } from "zod";
import { countsFor, type EscrowState, type Failure, type GameFacts } from "../games/facts.ts";
import { type SignedWithdrawal, withdrawalSchema } from "../protocol/exits.ts";
import type { Signed } from "../protocol/messages.ts";
import * as v1 from "../protocol/v1/messages.ts";
import { appendFailure, appendMessage } from "./feed.ts";
import { parseMessage } from "./parsed-messages.ts";
import { inChunks, toDeposit, toGame } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";
import { noteIfUnopened } from "./unopened.ts";

/**
 * The facts of each game, in four queries. A game that nobody opened has facts too, all empty. Deposits are most of
 * the rows and have no say in a status, so a caller that wants only statuses can leave them out.
 */
export function readFactsOfAll(
  db: Db,
  gameIds: bigint[],
  escrow: EscrowState,
  { withDeposits = true } = {},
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
    const messages = byGame(
      await db.selectFrom("messages").selectAll().where("gameId", "in", ids).orderBy("id").execute(),
    );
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

/** Safe under the write lock, and the same in both databases. */
export const nextId = (table: keyof Tables): RawBuilder<number> =>
  sql<number>`(select coalesce(max(id), 0) + 1 from ${sql.table(table)})`;

export const insertMessage = (db: Db, signed: Signed): Promise<void> =>
  insertSigned(db, signed, v1.messageSchemas[signed.type]);

export const insertWithdrawal = (db: Db, signed: SignedWithdrawal): Promise<void> =>
  insertSigned(db, { ...signed, type: "Withdrawal", signer: signed.message.wallet }, withdrawalSchema);

async function insertSigned(db: Db, signed: Stored, schema: z.ZodObject): Promise<void> {
  const { type, message, digest, signature, signer } = signed;
  // Encoding checks it too, so nothing is stored that could not be read back.
  const body = JSON.stringify(schema.encode(message));
  await db
    .insertInto("messages")
    .values({
      id: nextId("messages"),
      gameId: String(message.gameId),
      type,
      body,
      digest,
      signature,
      signer,
      receivedAt: Date.now(),
    })
    .execute();
  if (type === "Open") await noteIfUnopened(db, message.gameId);
  await appendMessage(db, signed);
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
  await appendMessage(db, signed);
}

export async function insertFailure(db: Db, gameId: bigint, failure: Failure): Promise<void> {
  await db
    .insertInto("failures")
    .values({
      ...failure,
      id: nextId("failures"),
      gameId: String(gameId),
      wallets: JSON.stringify(failure.wallets),
      failedAt: Date.now(),
    })
    .execute();
  await appendFailure(db, gameId, failure);
}
