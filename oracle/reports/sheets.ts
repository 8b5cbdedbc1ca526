// The lists that `--list` names, each as a table of its own.
import { formatEther } from "viem";
import { usdcDecimal } from "../protocol/amounts.ts";
import { timeCell } from "./cells.ts";
import type { Report } from "./report.ts";

export const SHEET_NAMES = ["owed", "games", "calls", "returns"] as const;
export type SheetName = (typeof SHEET_NAMES)[number];

export interface Sheet {
  columns: string[];
  /** The cells are plain text. An empty one stands for "none" or "not known". */
  pages: AsyncIterable<string[][]>;
}

type Pages<Row> = AsyncIterable<Row[]> | Iterable<Row[]>;

async function* cellsOf<Row>(pages: Pages<Row>, cells: ((row: Row) => string)[]): AsyncGenerator<string[][]> {
  for await (const page of pages) yield page.map((row) => cells.map((cell) => cell(row)));
}

const sheet = <Row>(pages: Pages<Row>, columns: Record<string, (row: Row) => string>): Sheet => ({
  columns: Object.keys(columns),
  pages: cellsOf(pages, Object.values(columns)),
});

const usdcIfKnown = (amount: bigint | null): string => (amount === null ? "" : usdcDecimal(amount));

export const SHEETS: Record<SheetName, (report: Report) => Sheet> = {
  owed: ({ readOwed }) =>
    sheet(readOwed(), {
      wallet: ({ wallet }) => wallet,
      game: ({ gameId }) => String(gameId),
      kind: ({ kind }) => kind,
      detail: ({ detail }) => detail,
      usdc: ({ amount }) => usdcDecimal(amount),
      since_utc: ({ since }) => timeCell(since),
      block: ({ blockNumber }) => String(blockNumber),
      transaction: ({ transactionHash }) => transactionHash,
      // Someone else's text comes last in its line, where it cannot pose as another column.
      name: ({ name }) => name ?? "",
    }),
  games: ({ readGames }) =>
    sheet(readGames(), {
      game: ({ gameId }) => String(gameId),
      status: ({ status }) => status ?? "",
      pot: ({ pot }) => usdcDecimal(pot),
      deposits: ({ deposits }) => usdcDecimal(deposits),
      refunds: ({ refunds }) => usdcDecimal(refunds),
      prizes: ({ prizes }) => usdcDecimal(prizes),
      fee: ({ fee }) => usdcDecimal(fee),
      house_staked: ({ houseStaked }) => usdcIfKnown(houseStaked),
      house_won: ({ houseWon }) => usdcIfKnown(houseWon),
      house_earned: ({ houseEarned }) => usdcDecimal(houseEarned),
      gas_eth: ({ gasWei }) => formatEther(gasWei),
    }),
  calls: ({ readCalls }) =>
    sheet(readCalls(), {
      call: ({ call }) => call,
      paid_by: ({ paidBy }) => paidBy,
      transactions: ({ transactions }) => String(transactions),
      gas_eth: ({ wei }) => formatEther(wei),
    }),
  returns: ({ returns }) =>
    sheet([returns], {
      time_utc: ({ timestamp }) => timeCell(timestamp),
      wallet: ({ wallet }) => wallet,
      base_units: ({ amount }) => String(amount),
      token: ({ asset }) => asset,
      transfer: ({ transferHash }) => transferHash,
      transfer_index: ({ transferIndex }) => String(transferIndex),
      block: ({ blockNumber }) => String(blockNumber),
      transaction: ({ transactionHash }) => transactionHash,
    }),
};
