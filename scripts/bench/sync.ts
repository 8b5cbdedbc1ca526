// A first sync, beside a bare fetch and Ponder, whose time depends on how the calls are spread over the chain.
import { depositKey } from "../../oracle/games/ledger.ts";
import { runBareFetch, type Running, startOracle, startPonder, using } from "./contenders.ts";
import { DEPOSITS, type History, lastDeposit, SEATS, usualHistory, writeHistory } from "./history.ts";
import { atLeast, atMost, figure, inRounds, mediansOf, printTable } from "./report.ts";

/** Two for each deposit, for each opening and for the deployment. */
const logsOfOpenGames = ({ games }: History): number => 2 * (DEPOSITS + games + 1);

/** A time counts only if the program, once ready, has the history's last deposit. */
async function timeOf({ url, seconds }: Running, history: History, status: string): Promise<number> {
  const { gameId, wallet } = lastDeposit(history);
  const query = `{ deposit(id: "${depositKey(BigInt(gameId), wallet)}") { status } }`;
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ query }) };
  const answer = await (await fetch(`${url}/graphql`, request)).text();
  if (!answer.includes(`"status":"${status}"`)) throw new Error(`Ready, but without the last deposit: ${answer}`);
  return seconds;
}

/** The oracle's seconds, and the first cells of its row. */
async function besideBareFetch(
  history: History,
  logs: number,
  status: string,
): Promise<{ seconds: number; cells: string[] }> {
  const { bare, seconds } = mediansOf(
    await inRounds(async () => ({
      bare: await using(runBareFetch(history, logs), (running) => running.seconds),
      seconds: await using(startOracle(history), (running) => timeOf(running, history, status)),
    })),
  );
  return { seconds, cells: [figure(seconds, "s"), atMost(2, seconds / bare, "×")] };
}

async function measureOpenGames(history: History, leastLead: number): Promise<string[]> {
  const { seconds, cells } = await besideBareFetch(history, logsOfOpenGames(history), "HELD");
  const ponder = await using(startPonder(history), (running) => timeOf(running, history, "HELD"));
  return [...cells, atLeast(leastLead, ponder / seconds, "×")];
}

/** A sync checks each payout against the token's transfers, which the bare fetch does not read. */
async function measureEndedGames(history: History): Promise<string[]> {
  await history.endGames();
  // Each call logs its events and then an `Activity`. The count also shows that no call of the history reverted.
  const logsOfSettling = 2 + 2;
  const logsOfRefunding = 2 + SEATS + 1;
  const logs = logsOfOpenGames(history) + (history.games / 2) * (logsOfSettling + logsOfRefunding);
  return [...(await besideBareFetch(history, logs, "REFUNDED")).cells, ""];
}

export async function benchSync(): Promise<void> {
  const history = await writeHistory({ gamesPerBlock: 10, deposits: DEPOSITS, forPonder: true });
  const rows = [
    ["A transaction a call", ...(await measureOpenGames(history, 5))],
    ["The same, settled or refunded", ...(await measureEndedGames(history))],
    // No escrow in use has such a history, since each deposit is its own transaction. It shows Ponder at its best.
    ["A transaction for 50 games", ...(await measureOpenGames(await usualHistory(), 1))],
  ];
  await history.stop();
  printTable([`${figure(DEPOSITS)} deposits`, "First sync", "Against a bare fetch", "Faster than Ponder"], rows);
}
