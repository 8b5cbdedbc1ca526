import type { Address } from "viem";
import { formatUsdc } from "../protocol/amounts.ts";
import { type DepositDocument, type GameStatus, isFinished, type Verdict } from "../protocol/documents.ts";
import { inWords } from "../protocol/text.ts";
import type { EscrowState, DepositState } from "./facts.ts";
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
  state: DepositState;
  referee: Address;
  gameStatus: GameStatus;
}

export function depositDocument(
  { gameId, wallet, amount, status, transactionHash, blockNumber }: Deposit,
  escrow: EscrowState,
): DepositDocument {
  return { gameId, wallet, amount, status, transactionHash, finality: finalityOf(blockNumber, escrow) };
}

/** What a wallet with no deposit should do next depends on these. */
export interface Prospects {
  /** The games to which the relay is bringing a deposit of the wallet. */
  arriving: { gameId: bigint; referee: Address }[];
  /** The status of the game that the query names, if it names one that exists. */
  gameStatus: GameStatus | undefined;
}

const isAskedAbout = (query: DepositQuery, gameId: bigint, referee: Address): boolean =>
  (query.gameId ?? gameId) === gameId && (query.referee ?? referee) === referee;

/** Never advises a deposit that the relay and the contract would refuse. */
function adviceFor(arriving: bigint | undefined, prospects: Prospects | undefined): string {
  if (arriving !== undefined)
    return `One for game ${arriving} is on its way through the relay, so join again in a moment.`;
  const status = prospects?.gameStatus ?? "open";
  if (status !== "open") return `That game is ${status}, and takes deposits only while it is open.`;
  return "Deposit the buy-in, then join again.";
}

export function verdictOf(
  query: DepositQuery,
  holdings: Holding[],
  escrow: EscrowState,
  prospects?: Prospects,
): Verdict {
  const { wallet } = query;
  const isGivenBack = ({ state }: Holding): boolean => state !== "held" && state !== "seated";
  const counted = holdings.filter(
    ({ deposit, gameStatus }) => !isFinished(gameStatus) || deposit.gameId === query.gameId,
  );
  const asked = counted.filter(({ deposit, referee }) => isAskedAbout(query, deposit.gameId, referee));
  const games = (found: Holding[]): string => inWords(found.map(({ deposit }) => `game ${deposit.gameId}`));
  const answer = (reason: Verdict["reason"], found: Holding[], detail: string): Verdict => ({
    ok: reason === null,
    reason,
    detail,
    deposits: found.map(({ deposit }) => depositDocument(deposit, escrow)),
    asOfBlock: escrow.block,
  });

  const good = asked.filter(({ gameStatus, state }) => gameStatus === "open" && state === "held");
  if (good.length > 0) {
    const amounts = inWords(good.map(({ deposit }) => `${formatUsdc(deposit.amount)} for game ${deposit.gameId}`));
    return answer(null, good, `${wallet} has deposited ${amounts}.`);
  }
  const givenBack = asked.filter(isGivenBack);
  if (givenBack.length > 0) {
    const say = (state: DepositState, fate: string): string[] => {
      const found = givenBack.filter((holding) => holding.state === state);
      return found.length > 0 ? [`The deposit of ${wallet} for ${games(found)} ${fate}.`] : [];
    };
    const sentences = [
      ...say("released", "was released by the referee, and is on its way back"),
      ...say("withdrawn", "was withdrawn, and is on its way back"),
      ...say("refunded", "was refunded"),
    ];
    return answer("refunded", givenBack, sentences.join(" "));
  }
  if (asked.length > 0)
    return answer("game_not_open", asked, `${wallet} deposited for ${games(asked)}, where nobody can join any more.`);

  const elsewhere = counted.filter((holding) => !isGivenBack(holding));
  if (elsewhere.length > 0)
    return answer("other_game", elsewhere, `${wallet} deposited for ${games(elsewhere)}, not for this table.`);

  const scope = query.gameId === undefined ? "any open game" : `game ${query.gameId}`;
  const arriving = prospects?.arriving.find(({ gameId, referee }) => isAskedAbout(query, gameId, referee))?.gameId;
  const detail = `${wallet} has no deposit for ${scope} as of block ${escrow.block}. ${adviceFor(arriving, prospects)}`;
  return { ...answer("no_deposit", [], detail), ...(arriving !== undefined && { arriving }) };
}
