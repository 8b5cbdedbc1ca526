import type { Address } from "viem";
import { formatUsdc } from "../protocol/amounts.ts";
import { type DepositDocument, type GameStatus, isFinished, type Verdict } from "../protocol/documents.ts";
import { inWords } from "../protocol/text.ts";
import type { EscrowState } from "./facts.ts";
import type { Deposit } from "./ledger.ts";
import { finalityOf } from "./status.ts";

/** A JOIN names a wallet. The referee may narrow the question to one game, or to its own games. */
export interface DepositQuery {
  wallet: Address;
  gameId?: bigint | undefined;
  referee?: Address | undefined;
}

/** One of the wallet's deposits, with what matters about its game. */
export interface Holding {
  deposit: Deposit;
  referee: Address;
  gameStatus: GameStatus;
}

export function depositDocument(
  { gameId, wallet, amount, status, transactionHash, blockNumber }: Deposit,
  escrow: EscrowState,
): DepositDocument {
  return { gameId, wallet, amount, status, transactionHash, finality: finalityOf(blockNumber, escrow) };
}

export function verdictOf(query: DepositQuery, holdings: Holding[], escrow: EscrowState): Verdict {
  const { wallet } = query;
  const isRefunded = ({ deposit }: Holding): boolean => deposit.status === "refunded";
  const counted = holdings.filter(
    ({ deposit, gameStatus }) => !isFinished(gameStatus) || deposit.gameId === query.gameId,
  );
  const asked = counted.filter(
    ({ deposit, referee }) =>
      (query.gameId ?? deposit.gameId) === deposit.gameId && (query.referee ?? referee) === referee,
  );
  const games = (found: Holding[]): string => inWords(found.map(({ deposit }) => `game ${deposit.gameId}`));
  const answer = (reason: Verdict["reason"], found: Holding[], detail: string): Verdict => ({
    ok: reason === null,
    reason,
    detail,
    deposits: found.map(({ deposit }) => depositDocument(deposit, escrow)),
    asOfBlock: escrow.block,
  });

  const good = asked.filter((holding) => holding.gameStatus === "open" && !isRefunded(holding));
  if (good.length > 0) {
    const amounts = inWords(good.map(({ deposit }) => `${formatUsdc(deposit.amount)} for game ${deposit.gameId}`));
    return answer(null, good, `${wallet} has deposited ${amounts}.`);
  }
  const refunded = asked.filter(isRefunded);
  if (refunded.length > 0)
    return answer("refunded", refunded, `The deposit of ${wallet} for ${games(refunded)} was refunded.`);
  if (asked.length > 0)
    return answer("game_not_open", asked, `${wallet} deposited for ${games(asked)}, where nobody can join any more.`);

  const elsewhere = counted.filter((holding) => !isRefunded(holding));
  if (elsewhere.length > 0)
    return answer("other_game", elsewhere, `${wallet} deposited for ${games(elsewhere)}, not for this table.`);

  const scope = query.gameId === undefined ? "any open game" : `game ${query.gameId}`;
  return answer(
    "no_deposit",
    [],
    `${wallet} has no deposit for ${scope} as of block ${escrow.block}. Deposit the buy-in, then join again.`,
  );
}
