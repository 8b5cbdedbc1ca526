// The audit of a whole deployment. It believes the RPC, and nobody else.
import pMap from "p-map";
import type { Address } from "viem";
import type { OracleClient } from "../client/oracle.ts";
import { readActivity } from "../escrow/contract.ts";
import type { EscrowLog } from "../escrow/logs.ts";
import { balanceOf } from "../escrow/usdc/token.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import { Problem } from "../protocol/problems.ts";
import { readBlock } from "../rpc/blocks.ts";
import type { Chain } from "../rpc/connection.ts";
import { READS_AT_ONCE } from "../rpc/mined.ts";
import { ballotChecks, examineBallots } from "./ballots.ts";
import { type Books, replay } from "./books.ts";
import { type MinedCall, eventsNamed, gameOf, readCalls, readLogs, reorganised } from "./calls.ts";
import { type Check, check, count, failed, noneFailed, skipped } from "./check.ts";
import { checkConstructor, identify, type Subject } from "./contract.ts";
import { unexplainedSteps } from "./operator.ts";
import { returnChecks } from "./returns.ts";
import { sortMessages } from "./signatures.ts";

type OnProgress = (step: "calls" | "transactions" | "games", done: number, total: number) => void;

export interface AuditOptions {
  chain: Chain;
  escrow: Address;
  /** Where the signed messages come from. Without it, the operator's transactions are not questioned. */
  oracle?: Pick<OracleClient, "receipt"> | undefined;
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
  const logs = await readLogs(subject, head, top, (left) => onProgress?.("calls", top.serial - left, top.serial));
  checks.push(
    logs[0]
      ? await checkConstructor(subject, logs[0].transactionHash, logs[0].blockNumber)
      : failed("constructor", "The contract has no first call, so the release's constructor never ran."),
  );
  if (!noneFailed(checks)) return report(identity);

  const calls = await readAllCalls(subject, logs, onProgress);
  const { ledger, owed, transfers } = replay(subject, calls);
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

/** Reads a few items side by side, and reports each one that is done. The values keep the items' order. */
function readEach<Item, Value>(
  items: Item[],
  read: (item: Item) => Promise<Value>,
  onDone: (done: number, total: number) => void,
): Promise<Value[]> {
  let done = 0;
  async function readAndReport(item: Item): Promise<Value> {
    const value = await read(item);
    done++;
    onDone(done, items.length);
    return value;
  }
  return pMap(items, readAndReport, { concurrency: READS_AT_ONCE });
}

/** The logs show that no call is missing. The receipts show each call whole, with the token's transfers. */
async function readAllCalls(subject: Subject, logs: EscrowLog[], onProgress?: OnProgress): Promise<MinedCall[]> {
  const byTransaction = await readEach(
    [...Map.groupBy(logs, (log) => log.transactionHash)],
    async ([hash, inTransaction]) => {
      const { blockHash, blockNumber, timestamp, serial } = inTransaction.at(-1) as EscrowLog;
      const calls = await readCalls(subject, hash, timestamp);
      if (calls.at(-1)?.serial !== serial || calls[0]?.blockHash !== blockHash) throw reorganised(blockNumber);
      return calls;
    },
    (done, total) => onProgress?.("transactions", done, total),
  );
  return byTransaction.flat();
}

function checkBalance(balance: bigint, { deposits, credits }: Books["owed"]): Check {
  const spare = balance - deposits - credits;
  const books = `The escrow holds ${formatUsdc(balance)}, and owes ${formatUsdc(deposits)} in deposits and ${formatUsdc(credits)} in credits.`;
  if (spare < 0n) return failed("balance", `${books} It falls short by ${formatUsdc(-spare)}.`);
  return check("balance", [], spare > 0n ? `${books} The other ${formatUsdc(spare)} came by plain transfer.` : books);
}

async function checkOperator(
  subject: Subject,
  calls: MinedCall[],
  oracle: Pick<OracleClient, "receipt">,
  onProgress?: OnProgress,
): Promise<Check[]> {
  const rotations = eventsNamed(calls, "Rotated");
  const byGame = Map.groupBy(calls, gameOf);
  const games = await readEach(
    eventsNamed(calls, "Opened"),
    async (opened) => {
      const { messages } = await oracle.receipt(opened.gameId).catch((error: unknown) => {
        if (error instanceof Problem && error.code === "unknown_game") return { messages: [] };
        throw error;
      });
      const game = { opened, rotations, calls: byGame.get(opened.gameId) ?? [] };
      const { genuine, failures } = await sortMessages(subject, game, messages);
      const unexplained = await unexplainedSteps(subject, game, genuine);
      return { signed: genuine.length, forged: failures, unexplained, ballots: await examineBallots(subject, genuine) };
    },
    (done, total) => onProgress?.("games", done, total),
  );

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
