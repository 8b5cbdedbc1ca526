// A first sync, beside a bare fetch and Ponder, whose time depends on how the calls are spread over the chain.
import { depositKey } from "../../oracle/games/ledger.ts";
import { runBareFetch, type Running, startOracle, startPonder, using } from "./contenders.ts";
import { type History, lastDeposit, type Shape, writeHistory } from "./history.ts";
import { figure, inRounds, mediansOf, target } from "./report.ts";

const DEPOSITS = 20_000;

const SHAPES: Record<string, Omit<Shape, "deposits">> = {
  "a transaction a call, 10 games a block": { gamesPerBlock: 10 },
  "a transaction a call, 50 games a block": { gamesPerBlock: 50 },
  "one transaction for each block of 50 games": { gamesPerBlock: 50, packed: true },
};

/** A time counts only if the program, once ready, has the history's last deposit. */
async function timeOf({ url, seconds }: Running, history: History): Promise<number> {
  const { gameId, wallet } = lastDeposit(history);
  const query = `{ deposit(id: "${depositKey(BigInt(gameId), wallet)}") { status } }`;
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ query }) };
  const answer = await (await fetch(`${url}/graphql`, request)).text();
  if (!answer.includes('"status":"HELD"')) throw new Error(`Ready, but without the last deposit: ${answer}`);
  return seconds;
}

export async function benchSync(): Promise<void> {
  for (const [name, shape] of Object.entries(SHAPES)) {
    const history = await writeHistory({ ...shape, deposits: DEPOSITS, forPonder: true });
    const logs = 2 * (DEPOSITS + history.games + 1);
    const { bare, oracle, ponder } = mediansOf(
      await inRounds(async () => ({
        bare: await using(runBareFetch(history, logs), ({ seconds }) => seconds),
        oracle: await using(startOracle(history), (running) => timeOf(running, history)),
        ponder: await using(startPonder(history), (running) => timeOf(running, history)),
      })),
    );
    await history.stop();

    console.log(`\n20,000 deposits into an empty database: ${name}`);
    figure("a bare fetch and decode", bare, "s");
    figure("Ponder", ponder, "s");
    figure("the oracle", oracle, "s");
    target("the oracle against the bare fetch", oracle / bare, "×", "at most", 2);
    // No escrow in use has such a history, since each player sends their own deposit. It shows Ponder at its best.
    if (shape.packed) figure("Ponder against the oracle", ponder / oracle, "×");
    else target("Ponder against the oracle", ponder / oracle, "×", "at least", 5);
  }
}
