// `npm run island`: a whole game by real mail, on a local chain and a fast clock.
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { InvalidArgumentError, program } from "commander";
import { formatUsdc } from "island-escrow";
import { describeFault } from "island-escrow/table";
import { pino } from "pino";
import { erc20Abi } from "viem";
import { conclusionOf, pastStages, summaryOf } from "../src/game/stages.ts";
import type { Game } from "../src/game/state.ts";
import { inUtc } from "../src/game/time.ts";
import { pageUrlOf } from "../src/game/transcript.ts";
import { type RunningReferee, startReferee } from "../src/referee.ts";
import { approverOf, BUY_IN, castAgent, localOptions, NAMES, playersServer, STARTING_BALANCE } from "./cast.ts";
import { skippingClock } from "./clock.ts";
import { leaveSeat } from "./own-seat.ts";
import { isIdle, nextStepAt } from "./pace.ts";
import { openPostOffice } from "./post-office.ts";
import { type Stack, startStack, tokenOf } from "./stack.ts";

const LOOK_MS = 25;

const upTo = (most: number) => (text: string) => {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from 1 to ${most}.`);
};

const flags = program
  .name("npm run island --")
  .description("Play The Island by mail on a local chain. It needs no key, account or network.")
  .option("--own-agent", "leave one seat for an agent of yours")
  .option("--agent-port <port>", "where your agent takes mail by SMTP", upTo(65_535), 2526)
  .option("--patience <seconds>", "how long a turn waits for a reply, in real time", upTo(900), 60)
  .option("--signed-only", "count only signed ballots")
  .option("--keep", "leave the site running after the game, until Ctrl-C")
  .parse()
  .opts<{ ownAgent?: true; agentPort: number; patience: number; signedOnly?: true; keep?: true }>();

const say = (...lines: string[]): void => console.log(lines.join("\n"));
const onError = (error: unknown): void => console.error(describeFault(error));
const clock = skippingClock();

/** Skips to each step once everyone has replied, or has had the time to. It says each stage's result. */
async function hurry({ store }: RunningReferee, game: () => Game): Promise<void> {
  let told = 0;
  let skippedAt = Date.now();
  while (game().phase === "playing") {
    const isOverdue = Date.now() > skippedAt + flags.patience * 1000;
    if (isIdle(store) || isOverdue) {
      clock.skipTo(nextStepAt(store));
      skippedAt = Date.now();
    }
    await sleep(LOOK_MS);
    const past = pastStages(game());
    for (const stage of past.slice(told)) say(`  ${inUtc(clock.now()).slice(11, 16)}  ${summaryOf(game(), stage)}`);
    told = past.length;
  }
}

async function approveByScript(stack: Stack, site: string, gameId: bigint): Promise<void> {
  const approver = approverOf(stack, site);
  await approver.waitFor(gameId, "awaiting_approval");
  const review = await approver.review(gameId);
  const warnings = review.warnings.map(({ code }) => code);
  say(
    "For real money, a person approves the result. On this throwaway chain, a script plays the approver.",
    ...(review.replay?.findings ?? []),
    `Its review has ${warnings.length > 0 ? `these warnings: ${warnings.join(", ")}` : "no warnings"}.`,
  );
  await approver.approve(review, warnings);
}

async function showPayment(stack: Stack, { payment, seats }: Game): Promise<void> {
  if (!payment) return say("The game is void, and every deposit goes back.");
  const token = { address: await tokenOf(stack), abi: erc20Abi, functionName: "balanceOf" } as const;
  for (const { name, amount } of payment.prizes) {
    const wallet = seats.find((seat) => seat.name === name)?.wallet ?? "0x";
    const balance = await stack.chain.client.readContract({ ...token, args: [wallet] });
    say(
      `${name} is paid ${formatUsdc(amount)}. It began with ${formatUsdc(STARTING_BALANCE)}, and has ${formatUsdc(balance)}.`,
    );
  }
  say(`The referee has mailed transaction ${payment.transactionHash}.`);
}

async function play(folder: string): Promise<void> {
  say("Starting a local chain, the escrow and its oracle ...");
  const [stack, post] = await Promise.all([startStack(), openPostOffice()]);
  const options = localOptions(stack, post, join(folder, "referee.sqlite"));
  const referee = await startReferee({ ...options, clock, log: pino({ level: "error" }) });
  const smtpPort = referee.smtpPort as number;
  post.routeTo(smtpPort);
  const signedBallots = flags.signedOnly ? "required" : "optional";
  const gameId = await referee.open({ buyIn: BUY_IN, signedBallots, joinProof: "required" });
  const game = (): Game => referee.store.game(gameId) as Game;
  say(`Game ${gameId} is open. Watch it at ${referee.url}`, "");

  const setting = { stack, post, server: playersServer(post, smtpPort), onError };
  for (const name of flags.ownAgent ? NAMES.slice(0, -1) : NAMES) {
    const agent = await castAgent(setting, name);
    await agent.join(gameId, BUY_IN);
    say(`  ${agent.address} has paid ${formatUsdc(BUY_IN)}, and has mailed its JOIN.`);
  }
  if (flags.ownAgent) say("", ...(await leaveSeat(setting, { ...referee, smtpPort, ...flags, gameId, folder })));
  while (game().phase === "filling") await sleep(LOOK_MS);

  say(
    "",
    `The table is locked: ${game()
      .seats.map(({ name }) => name)
      .join(", ")}.`,
  );
  await hurry(referee, game);
  const { ballots, messages } = game();
  const signed = ballots.filter(({ signature }) => signature).length;
  say(
    conclusionOf(game()),
    `${messages.length} messages were sent, and ${signed} of ${ballots.length} ballots were signed.`,
    "",
  );

  await approveByScript(stack, referee.url, gameId);
  while (!game().isDone || referee.store.outbox.recipientsDue(clock.now(), 1).length > 0) await sleep(LOOK_MS);
  await showPayment(stack, game());

  const copy = join(mkdtempSync(join(tmpdir(), "island-transcript-")), "transcript.json");
  writeFileSync(copy, game().transcript ?? "");
  say("", `The transcript is at ${pageUrlOf(referee.url, game())}, and a copy is in ${copy}`);
  say(flags.keep ? "The site runs until Ctrl-C." : "The site stops now. With `npm run island -- --keep`, it stays.");
  if (flags.keep) await once(process, "exit");
  await referee.stop();
  await stack.stop();
}

const folder = mkdtempSync(join(tmpdir(), "island-practice-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
// Only an exit stops the chain and removes the files.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));
await play(folder).catch((error: unknown) => {
  onError(error);
  process.exit(1);
});
process.exit(0);
