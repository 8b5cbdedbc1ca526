// Conditions on the table `games` that go by what a referee has announced.
import { type RawBuilder, sql } from "kysely";
import { gameIdOf } from "../protocol/game-name.ts";

const announces = (condition: RawBuilder<boolean>): RawBuilder<boolean> =>
  sql`exists (select 1 from announcements
    where announcements."gameId" = games."gameId" and announcements.signer = games.referee and ${condition})`;

/** A referee that announces no count of seats has not said that they are taken. */
export const HAS_FREE_SEATS = sql<boolean>`not ${announces(sql`"seatsFree" = 0 and "seatsTaken" > 0`)}`;

/** Whether a title holds `words`, in any letter case. */
function titleHolds(words: string): RawBuilder<boolean> {
  const wanted = words.normalize().toLowerCase();
  // SQLite's lower() knows only ASCII, so each other letter that is looked for is lowered by itself.
  const letters = new Set(wanted.match(/(?![a-z])\p{Ll}/gu));
  let title = sql`lower(title)`;
  for (const letter of letters) title = sql`replace(${title}, ${letter.toUpperCase()}, ${letter})`;
  const pattern = `%${wanted.replace(/[!%_]/g, "!$&")}%`;
  return sql`length(title) >= ${[...wanted].length} and ${title} like ${pattern} escape '!'`;
}

/** Whether the game was made from the name `words`, or has them in its title. */
export const isFoundBy = (words: string): RawBuilder<boolean> =>
  sql`(games."gameId" = ${String(gameIdOf(words))} or ${announces(titleHolds(words))})`;
