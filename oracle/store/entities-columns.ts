// Where each entity of the GraphQL schema lives in the tables. All the SQL text here is constant.
import { type RawBuilder, sql } from "kysely";
import type { Address } from "viem";
import { checksummed } from "../protocol/checksum.ts";
import { BY_THE_REFEREE } from "./announcements.ts";
import { IN_ESCROW_TEXT, UNCLAIMED, UNCLAIMED_TEXT } from "./conditions.ts";
import type { Cursor } from "./cursor.ts";

export interface Column {
  /** The field's value, spelt as The Graph spells it. */
  value: string;
  /** How values compare. A `decimal` is an integer too large for the database, held as text. */
  type: "text" | "decimal" | "integer";
  canBeNull?: true;
  /** The parts of an id, which sort as the whole does. The first is its leading digits, and an index has it in order. */
  parts?: [string, ...string[]];
  /** The same as `value in (…)`, in a form that can use an index. */
  isAnyOf?(values: string[]): RawBuilder<unknown>;
  /** For a boolean: a small part of the source, which has every row where it is true. */
  whereTrue?: RawBuilder<unknown>;
}

export interface Source {
  from(cursor: Cursor, escrow: Address): RawBuilder<unknown>;
  columns: { id: Column } & Record<string, Column>;
  /** The fields by which an index finds it. */
  keys: string[];
}

const text = (value: string): Column => ({ value, type: "text" });
const decimal = (value: string): Column => ({ value, type: "decimal" });
const integer = (value: string): Column => ({ value, type: "integer" });

export const among = (column: string, values: unknown[]): RawBuilder<unknown> =>
  values.length === 0 ? sql`false` : sql`${sql.raw(column)} in (${sql.join(values)})`;

const isAddress = (value: string): value is Address => /^0x[0-9a-f]{40}$/.test(value);
const asStored = (values: string[]): Address[] => values.filter(isAddress).map(checksummed);

const address = (column: string): Column => ({
  ...text(`lower(${column})`),
  isAnyOf: (values) => among(column, asStored(values)),
});

const choice = (column: string): Column => ({
  ...text(`upper(${column})`),
  isAnyOf: (values) =>
    among(
      column,
      values.map((value) => value.toLowerCase()),
    ),
});

const depositId: Column = {
  ...text(`"gameId" || '-' || lower(wallet)`),
  // The hyphen sorts before every digit.
  parts: [`"gameId"`, "lower(wallet)"],
  isAnyOf(ids) {
    const keys = ids.flatMap((id) => {
      const [, gameId, wallet = ""] = /^(\d+)-(.*)$/.exec(id) ?? [];
      return isAddress(wallet) ? [sql`(${gameId}, ${checksummed(wallet)})`] : [];
    });
    if (keys.length <= 1) return keys[0] ? sql`("gameId", wallet) = ${keys[0]}` : sql`false`;
    return sql`("gameId", wallet) in (select column1, column2 from (values ${sql.join(keys)}) as ids)`;
  },
};

const payoutId: Column = {
  ...text(`cast(serial as text) || '-' || kind || '-' || lower(wallet)`),
  parts: ["cast(serial as text)", "payments.kind", "lower(wallet)"],
  isAnyOf(ids) {
    const serials = ids.flatMap((id) => /^\d{1,15}(?=-)/.exec(id) ?? []).map(Number);
    return sql`${among("serial", serials)} and ${among(payoutId.value, ids)}`;
  },
};

const credit: Column = {
  ...text(`case when ${UNCLAIMED_TEXT} then lower(wallet) end`),
  canBeNull: true,
  isAnyOf: (ids) => sql`${UNCLAIMED} and ${among("wallet", asStored(ids))}`,
};

const delivered: Column = {
  ...integer("delivered"),
  isAnyOf(values) {
    const cases = values.map((value) => (value === "true" ? sql`delivered = 1` : UNCLAIMED));
    return sql`(${cases.length > 0 ? sql.join(cases, sql` or `) : sql`false`})`;
  },
};

const inEscrow: Column = {
  ...integer(`case when ${IN_ESCROW_TEXT} then 1 else 0 end`),
  // The cross join makes SQLite begin at the few games that hold a deposit, whatever the other filters and the order.
  // The empty text keeps a range of ids from being carried over to an index of all games.
  whereTrue: sql`(select deposits.* from games cross join deposits
    where games.unpaid > 0 and deposits."gameId" = games."gameId" || '') as deposits`,
};

const MOVEMENT = {
  wallet: address("wallet"),
  amount: decimal("amount"),
  serial: integer("serial"),
  blockNumber: integer(`"blockNumber"`),
  timestamp: integer(`"timestamp"`),
  transactionHash: text(`"transactionHash"`),
};

export const SOURCES: Record<string, Source> = {
  Game: {
    from: () => sql`games`,
    keys: ["id", "gameId", "serial"],
    columns: {
      id: text(`"gameId"`),
      gameId: decimal(`"gameId"`),
      referee: address("referee"),
      buyIn: decimal(`"buyIn"`),
      status: choice("status"),
      pot: decimal("pot"),
      deadline: integer("deadline"),
      resultHash: { ...text(`"resultHash"`), canBeNull: true },
      serial: integer("serial"),
    },
  },
  Announcement: {
    from: () => sql`(select * from announcements where ${BY_THE_REFEREE}) as announcements`,
    keys: ["id", "game"],
    columns: {
      id: text(`"gameId"`),
      game: text(`"gameId"`),
      revision: integer("revision"),
      title: text("title"),
      description: text("description"),
      rulesUrl: text(`"rulesUrl"`),
      joinUrl: text(`"joinUrl"`),
      seatsTaken: integer(`"seatsTaken"`),
      seatsFree: integer(`"seatsFree"`),
      deadline: integer("deadline"),
      deadlineLabel: text(`"deadlineLabel"`),
      transcriptUrl: text(`"transcriptUrl"`),
    },
  },
  Deposit: {
    from: () => sql`deposits`,
    keys: ["id", "game", "wallet"],
    columns: { id: depositId, status: choice("status"), inEscrow, game: text(`"gameId"`), ...MOVEMENT },
  },
  Payout: {
    from: () => sql`payments`,
    keys: ["id", "game", "serial", "credit"],
    columns: { id: payoutId, kind: choice("kind"), delivered, credit, game: text(`"gameId"`), ...MOVEMENT },
  },
  Credit: {
    from: () => sql`(select distinct wallet from payments where ${UNCLAIMED}) as credits`,
    keys: ["id"],
    columns: { id: address("wallet") },
  },
  Return: {
    from: () => sql`returns`,
    keys: ["serial", "transferHash"],
    columns: {
      id: text("cast(serial as text)"),
      transferHash: text(`"transferHash"`),
      transferIndex: decimal(`"transferIndex"`),
      asset: address("asset"),
      ...MOVEMENT,
    },
  },
  Escrow: {
    from: ({ operator, approver, tip }, escrow) => sql`(select
      cast(${escrow} as text) as address, cast(${operator} as text) as operator, cast(${approver} as text) as approver,
      cast(${tip.serial} as bigint) as serial) as escrow`,
    keys: ["id"],
    columns: {
      id: address("address"),
      operator: address("operator"),
      approver: address("approver"),
      serial: integer("serial"),
    },
  },
};
