// Each game's latest announcement. An earlier one is of no use to anybody, so it is overwritten.
import { sql } from "kysely";
import type { Address, Hex } from "viem";
import type { EscrowState } from "../games/facts.ts";
import type { Announcement } from "../protocol/announcement.ts";
import { isLive } from "./conditions.ts";
import { appendMessages } from "./feed.ts";
import { oldestFirst } from "./rows.ts";
import type { Db } from "./schema.ts";

export interface SignedAnnouncement {
  message: Announcement;
  digest: Hex;
  signature: Hex;
  signer: Address;
}

/** Leaves out that of a referee whose Open was accepted, but whose game id the chain then gave to another. */
export const BY_THE_REFEREE = sql<boolean>`not exists (
  select 1 from games where games."gameId" = announcements."gameId" and games.referee <> announcements.signer)`;

export async function readAnnouncements(db: Db, gameIds: bigint[]): Promise<Map<bigint, SignedAnnouncement>> {
  if (gameIds.length === 0) return new Map();
  const rows = await db
    .selectFrom("announcements")
    .selectAll()
    .where("gameId", "in", gameIds.map(String))
    .where(BY_THE_REFEREE)
    .execute();
  return new Map(
    rows.map(({ digest, signature, signer, ...fields }) => {
      const gameId = BigInt(fields.gameId);
      return [gameId, { message: { ...fields, gameId }, digest, signature, signer }];
    }),
  );
}

export async function saveAnnouncement(db: Db, signed: SignedAnnouncement): Promise<void> {
  const { message, ...proof } = signed;
  const row = { ...message, ...proof, gameId: String(message.gameId) };
  await db
    .insertInto("announcements")
    .values(row)
    .onConflict((conflict) => conflict.column("gameId").doUpdateSet(row))
    .execute();
  await appendMessages(db, [{ ...signed, type: "Announcement" }]);
}

/** The games that are on and have an announcement, oldest first. */
export async function findAnnouncedGames(db: Db, { timestamp }: EscrowState, referee?: Address): Promise<bigint[]> {
  const rows = await db
    .selectFrom("games")
    .select(["gameId", "serial"])
    .where(isLive(timestamp))
    .where(sql<boolean>`exists (select 1 from announcements where announcements."gameId" = games."gameId")`)
    .$if(referee !== undefined, (query) => query.where("referee", "=", referee as Address))
    .execute();
  return oldestFirst(rows);
}
