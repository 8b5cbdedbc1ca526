// A first sync, beside a bare fetch and Ponder, whose time depends on how the calls are spread over the chain.
import { depositKey } from "../../oracle/games/ledger.ts";
import { runBareFetch, type Running, startOracle, startPonder, using } from "./contenders.ts";
import { type History, lastDeposit, SEATS, type Shape, writeHistory } from "./history.ts";
import { figure, inRounds, mediansOf, target } from "./report.ts";

const DEPOSITS = 20_000;

const SHAPES: Record<string, Omit<Shape, "deposits">> = {
  "a transaction a call, 10 games a block": { gamesPerBlock: 10 },
  "a transaction a call, 50 games a block": { gamesPerBlock: 50 },
  "one transaction for each block of 50 games": { gamesPerBlock: 50, packed: true },
};

/** Two for each deposit, for each opening and for the deployment. */
const logsOfOpenGames = ({ games }: History): number => 2 * (DEPOSITS + games + 1);

/** A time counts only if the program, once ready, has the history's last deposit. */
async function timeOf({ url, seconds }: Running, history: History, status = "HELD"): Promise<number> {
  const { gameId, wallet } = lastDeposit(history);
  const query = `{ deposit(id: "${depositKey(BigInt(gameId), wallet)}") { status } }`;
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ query }) };
  const answer = await (await fetch(`${url}/graphql`, request)).text();
  if (!answer.includes(`"status":"${status}"`)) throw new Error(`Ready, but without the last deposit: ${answer}`);
  return seconds;
}

export async function benchSync(): Promise<void> {
  for (const [name, shape] of Object.entries(SHAPES)) {
    const history = await writeHistory({ ...shape, deposits: DEPOSITS, forPonder: true });
    const logs = logsOfOpenGames(history);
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

/** A sync checks each payout against the token's transfers, which the bare fetch does not read. */
export async function benchPayouts(): Promise<void> {
  const history = await writeHistory({ gamesPerBlock: 10, ended: true, deposits: DEPOSITS });
  // Each call logs its events and then an `Activity`. The count also shows that no call of the history reverted.
  const logsOfSettling = 2 + 2;
  const logsOfRefunding = 2 + SEATS + 1;
  const logs = logsOfOpenGames(history) + (history.games / 2) * (logsOfSettling + logsOfRefunding);
  const { bare, oracle } = mediansOf(
    await inRounds(async () => ({
      bare: await using(runBareFetch(history, logs), ({ seconds }) => seconds),
      oracle: await using(startOracle(history), (running) => timeOf(running, history, "REFUNDED")),
    })),
  );
  await history.stop();

  console.log("\n20,000 deposits into an empty database: half of the games settled, and half refunded");
  figure("a bare fetch and decode", bare, "s");
  figure("the oracle", oracle, "s");
  target("the oracle against the bare fetch", oracle / bare, "×", "at most", 2);
}
