import {
  type Approver,
  createApprover,
  createReferee,
  formatUsdc,
  parseUsdc,
  type Review,
  settlementHash,
} from "../client/index.ts";
import { type Agent, castAgents, STARTING_BALANCE } from "../demo/agents.ts";
import { runGame } from "../demo/referee.ts";
import { onStage, type Stage } from "../demo/stage.ts";
import { balanceOf } from "../escrow/usdc/token.ts";
import { obtainConsent } from "./approve.ts";
import { command } from "./command.ts";
import { showSettings } from "./demo-settings.ts";
import { describeReview } from "./describe.ts";
import { Declined, hasTerminal, say, table, untilSignal } from "./terminal.ts";

const GAME_ID = 1n;
const BUY_IN = parseUsdc("1");

export const demo = command("demo", "Play a whole game on a local chain. It needs no key, account or network.")
  .option("--keep", "leave the chain and the oracle running, and print their settings")
  .action(async ({ keep }: { keep?: boolean }) => {
    const stopped = untilSignal();
    let waiting = false;
    // Exiting, rather than dying of the signal, lets the stage remove its node and its files.
    void stopped.then(() => waiting || process.exit(130));

    await onStage(async (stage) => {
      say(
        `A local chain is running, with the escrow at ${stage.escrow} and the oracle at ${stage.url}.`,
        "",
        "The referee",
      );
      const agents = await playReferee(stage);
      await playApprover(stage);
      await showBalances(stage, agents);
      if (!keep) return;
      await showSettings(stage);
      waiting = true;
      await stopped;
    });
  });

async function playReferee(stage: Stage): Promise<Agent[]> {
  const { agents, ...world } = await castAgents(stage, GAME_ID, BUY_IN);
  const done = new AbortController();
  const stakes = {
    referee: createReferee({ ...stage, account: stage.referee }),
    gameId: GAME_ID,
    buyIn: BUY_IN,
    // The chain ends with the demo, and its agents pay before they join.
    database: ":memory:",
    depositMs: 0,
    signal: done.signal,
  };
  await runGame(stakes, { ...world, announce: (news) => say(`  ${news}`) }).finally(() => done.abort());
  return agents;
}

async function playApprover(stage: Stage): Promise<void> {
  const approver = createApprover({
    ...stage,
    referees: [stage.referee.address],
    client: stage.chain.client,
    account: stage.approver,
  });
  const review = await approver.review(GAME_ID);
  say("", "Nothing is paid until a person approves. This is what the approver sees.", "", ...describeReview(review));
  say(`The same review is at ${stage.url}/approve/${GAME_ID}, for as long as the demo runs.`);

  let decision: Decision = "yes";
  if (hasTerminal()) {
    say(
      `To approve there, add the network ${stage.rpcUrl} (chain ${stage.chainId}) to a browser wallet, and import this`,
      `throwaway key: ${stage.approver.key}. Or answer here.`,
    );
    decision = await awaitDecision(approver, review);
  } else {
    say("There is no terminal to ask, so the demo is playing the approver too.");
  }

  if (decision === "no") {
    return say(
      "You did not approve, so nothing is paid. Left alone, the game expires in 7 days and everyone is refunded.",
    );
  }
  if (decision === "rejected") return say("You rejected the result on the page, so nothing is paid.");
  if (decision === "approved") say("Your approval came through the page.");
  else
    await approver.approve(
      review,
      review.warnings.map(({ code }) => code),
    );
  say(`Settled. The referee announces transaction ${settlementHash(await approver.waitFor(GAME_ID, "settled"))}.`);
}

/** An answer in the terminal, or what was done on the page. */
type Decision = "yes" | "no" | "approved" | "rejected";

async function awaitDecision(approver: Approver, review: Review): Promise<Decision> {
  const decided = new AbortController();
  const { signal } = decided;
  const inTerminal = obtainConsent(review, {}, signal).then(
    (): Decision => "yes",
    (error: unknown): Decision => {
      if (error instanceof Declined) return "no";
      throw error;
    },
  );
  const onPage = approver
    .waitFor(GAME_ID, ["rejected", "settling", "settled"], { timeoutMs: Infinity, signal })
    .then(({ status }): Decision => (status === "rejected" ? "rejected" : "approved"));
  try {
    return await Promise.race([inTerminal, onPage]);
  } finally {
    decided.abort();
    await Promise.allSettled([inTerminal, onPage]);
  }
}

async function showBalances({ chain, token, house, escrow }: Stage, agents: Agent[]): Promise<void> {
  const holders = [
    ...agents.map(({ name, player }) => ({ name, wallet: player.wallet })),
    { name: "The house", wallet: house },
    { name: "The escrow", wallet: escrow },
  ];
  const rows = await Promise.all(
    holders.map(async ({ name, wallet }) => [
      name,
      wallet,
      formatUsdc(await balanceOf(chain, token, wallet)).padStart(10),
    ]),
  );
  say("", `Balances, read from the chain. Each agent began with ${formatUsdc(STARTING_BALANCE)}.`, ...table(rows));
}
