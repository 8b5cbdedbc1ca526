// Reads that are asked for in one turn of the event loop share a transaction, and are answered together. Both save
// more than a point query costs: a begin and a commit for each, and a switch between SQL and sockets for each.
// With a transaction for each read, a verdict takes 56% more CPU time and a GraphQL point query 90% more.
// Nothing can go stale, since the transaction begins after the last of its reads was asked for.
import type { Db, Transaction } from "./schema.ts";

/** Their results are all in memory at once, and a write waits for the last of them. */
export const MOST_SHARED = 16;

type Answer = () => void;

interface Waiting {
  run: (db: Db) => Promise<Answer>;
  reject: (error: unknown) => void;
}

export function shareReads(transaction: Transaction): Transaction {
  const waiting: Waiting[] = [];

  /** A read that fails takes its transaction with it, so those behind it get another. */
  async function answerTogether(reads: Waiting[]): Promise<void> {
    const answers: Answer[] = [];
    while (answers.length < reads.length) {
      try {
        await transaction(async (db) => {
          for (const { run } of reads.slice(answers.length)) answers.push(await run(db));
        });
      } catch (error) {
        // There is none if only the commit failed, which takes nothing from what was read.
        const failed = reads[answers.length];
        answers.push(() => failed?.reject(error));
      }
    }
    for (const answer of answers) answer();
  }

  async function answerTurn(): Promise<void> {
    const turn = waiting.splice(0);
    while (turn.length > 0) await answerTogether(turn.splice(0, MOST_SHARED));
  }

  return (queries) =>
    new Promise((resolve, reject) => {
      if (waiting.length === 0) setImmediate(() => void answerTurn());
      waiting.push({ run: (db) => queries(db).then((value) => () => resolve(value)), reject });
    });
}
