import { onchainTable } from "ponder";

export const game = onchainTable("game", (t) => ({
  id: t.text().primaryKey(),
  referee: t.hex().notNull(),
  buyIn: t.bigint().notNull(),
  status: t.text().notNull(),
  deadline: t.bigint().notNull(),
}));

export const deposit = onchainTable("deposit", (t) => ({
  id: t.text().primaryKey(),
  game: t.text().notNull(),
  wallet: t.hex().notNull(),
  amount: t.bigint().notNull(),
  status: t.text().notNull(),
  blockNumber: t.bigint().notNull(),
  timestamp: t.bigint().notNull(),
  transactionHash: t.hex().notNull(),
}));
