// The audit of a whole deployment. It believes the RPC, and nobody else.
import pMap from "p-map";
import type { Address } from "viem";
import type { OracleClient } from "../client/oracle.ts";
import { readActivity } from "../escrow/contract.ts";
import { balanceOf } from "../escrow/usdc/token.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import type { GameMessages } from "../protocol/receipt.ts";
import { readBlock } from "../rpc/blocks.ts";
import type { Chain } from "../rpc/connection.ts";
import { READS_AT_ONCE } from "../rpc/mined.ts";
import { ballotChecks, type BallotFindings, examineBallots } from "./ballots.ts";
import type { Books } from "./books.ts";
import { type MinedCall, eventsNamed, gameOf, readHistory } from "./calls.ts";
import { type Check, check, count, failed, noneFailed, skipped } from "./check.ts";
import { checkConstructor, identify, type Subject } from "./contract.ts";
import { unexplainedSteps } from "./operator.ts";
import { returnChecks } from "./returns.ts";
import { type GameRecord, sortMessages } from "./signatures.ts";
import { type OnProgress, replayHistory } from "./transfers.ts";

export interface AuditOptions {
  chain: Chain;
  escrow: Address;
  /** Where the signed messages come from. Without it, the operator's transactions are not questioned. */
  oracle?: Pick<OracleClient, "messages"> | undefined;
  onProgress?: OnProgress;
}

/** An audit stops at a contract that is not a release, and then has only the fields found until then. */
export interface AuditReport {
  ok: boolean;
  network: string;
  escrow: Address;
  /** The block that the history and the balance are as of. */
  block?: number;
  release?: number;
  token?: Address;
  feeRecipient?: Address;
  operator?: Address;
  approver?: Address;
  rotations?: number;
  /** The operator names each game's referee, so compare these with the ones that you expect. */
  referees?: Address[];
  games?: number;
  owed?: Books["owed"];
  balance?: bigint;
  checks: Check[];
}

export async function auditEscrow({ chain, escrow, oracle, onProgress }: AuditOptions): Promise<AuditReport> {
  const { checks, subject } = await identify(chain, escrow);
  const report = (found: Partial<AuditReport>): AuditReport => ({
    ok: noneFailed(checks),
    network: chain.network.name,
    escrow,
    ...found,
    checks,
  });
  if (!subject) return report({});
  const { token, feeRecipient } = subject;
  const identity = { release: subject.release.version, token, feeRecipient };
  if (!noneFailed(checks)) return report(identity);

  // Both are read at one block, and at once: by the end of a long walk the node may have pruned it.
  const head = await readBlock(chain, "latest");
  const [top, balance] = await Promise.all([
    readActivity({ client: chain.client, address: escrow }, head.hash),
    balanceOf(chain, token, escrow, head.hash),
  ]);
  const pages = await readHistory(subject, head, top, (left) => onProgress?.("calls", top.serial - left, top.serial));
  const first = pages[0]?.logs[0];
  checks.push(
    first
      ? await checkConstructor(subject, first.transactionHash, first.blockNumber)
      : failed("constructor", "The contract has no first call, so the release's constructor never ran."),
  );
  if (!noneFailed(checks)) return report(identity);

  const { calls, ledger, owed, transfers } = await replayHistory(subject, pages, onProgress);
  checks.push(
    transfers,
    checkBalance(balance, owed),
    ...(await returnChecks(subject, calls)),
    ...(oracle
      ? await checkOperator(subject, calls, oracle, onProgress)
      : [skipped("operator", "Matching its transactions with signed messages takes an oracle's URL.")]),
  );

  const keys = eventsNamed(calls, "Rotated");
  return report({
    block: head.number,
    ...identity,
    operator: keys.at(-1)?.operator,
    approver: keys.at(-1)?.approver,
    rotations: keys.length - 1,
    referees: [...new Set(eventsNamed(calls, "Opened").map(({ referee }) => referee))],
    games: ledger.games.size,
    owed,
    balance,
  });
}

function checkBalance(balance: bigint, { deposits, credits }: Books["owed"]): Check {
  const spare = balance - deposits - credits;
  const books = `The escrow holds ${formatUsdc(balance)}, and owes ${formatUsdc(deposits)} in deposits and ${formatUsdc(credits)} in credits.`;
  if (spare < 0n) return failed("balance", `${books} It falls short by ${formatUsdc(-spare)}.`);
  return check("balance", [], spare > 0n ? `${books} The other ${formatUsdc(spare)} came by plain transfer.` : books);
}

/** Of one game's messages. */
interface Findings {
  signed: number;
  forged: string[];
  unexplained: string[];
  ballots: BallotFindings;
}

async function checkOperator(
  subject: Subject,
  calls: MinedCall[],
  oracle: Pick<OracleClient, "messages">,
  onProgress?: OnProgress,
): Promise<Check[]> {
  const rotations = eventsNamed(calls, "Rotated");
  const byGame = Map.groupBy(calls, gameOf);
  const openings = new Map(eventsNamed(calls, "Opened").map((opened) => [opened.gameId, opened]));

  let done = 0;
  async function examine({ gameId, messages }: GameMessages): Promise<Findings> {
    const game = { opened: openings.get(gameId) as GameRecord["opened"], rotations, calls: byGame.get(gameId) ?? [] };
    const { genuine, failures } = await sortMessages(subject, game, messages);
    const unexplained = await unexplainedSteps(subject, game, genuine);
    const ballots = await examineBallots(subject, genuine);
    onProgress?.("games", ++done, openings.size);
    return { signed: genuine.length, forged: failures, unexplained, ballots };
  }
  const games = await pMap(oracle.messages([...openings.keys()]), examine, { concurrency: READS_AT_ONCE });

  const signed = games.reduce((total, game) => total + game.signed, 0);
  return [
    check(
      "signatures",
      games.flatMap(({ forged }) => forged),
      `The right keys signed the oracle's ${count(signed, "message")}.`,
    ),
    check(
      "operator",
      games.flatMap(({ unexplained }) => unexplained),
      "A signed message or an automatic refund explains each of its transactions.",
    ),
    ...ballotChecks(games.map(({ ballots }) => ballots)),
  ];
}
