// The referee's commands.
import { type Command } from "commander";
import * as z from "zod";
import { createOracleClient, type OracleClient } from "../client/oracle.ts";
import { createReferee, type Referee, type ResultOptions } from "../client/referee/referee.ts";
import { formatUsdc, parseUsdc } from "../protocol/amounts.ts";
import { type Announcement, ANNOUNCEMENT_LIMITS, completeAnnouncement } from "../protocol/announcement.ts";
import { formatTime } from "../protocol/dates.ts";
import { type Game, GAME_STATUSES, gamePageSchema, type GameStatus } from "../protocol/documents.ts";
import { loadAccount, needKey } from "../settings/keys/load.ts";
import { need } from "../settings/needs.ts";
import { oneOf, parseAddress, parseAs, wholeUpTo } from "../settings/settings.ts";
import {
  Advised,
  afterOption,
  command,
  deploymentOf,
  type Flags,
  jsonOption,
  option,
  oracleOptions,
  settingsOf,
} from "./command.ts";
import { reportGame } from "./describe.ts";
import { readMessageFile } from "./message-file.ts";
import { gameOperand } from "./next-steps.ts";
import { onGame } from "./one-game.ts";
import { note, report, table } from "./terminal.ts";
import { committing, type TranscriptFlags, withTranscript } from "./transcript.ts";

const signing = (name: string, description: string): Command =>
  command(name, description, [need("oracleUrl"), "network", need("escrow"), needKey(["referee"])]).addOption(
    jsonOption(),
  );

const reading = (name: string, description: string): Command =>
  command(name, description, [need("oracleUrl")]).addOption(jsonOption());

const NO_WAIT = ["--no-wait", "return once the oracle has the message, before it is on chain"] as const;

const oracleOf = (flags: Flags): OracleClient => createOracleClient(oracleOptions(settingsOf(flags)));

/** Sends one message, waits while the game is in the `passing` status that it brings, and prints the game. */
async function act(
  flags: Flags<{ wait?: boolean }>,
  send: (referee: Referee) => Promise<Game>,
  passing?: GameStatus,
): Promise<Game> {
  const settings = settingsOf(flags);
  const account = await loadAccount(settings, "referee");
  const referee = createReferee({ ...oracleOptions(settings), ...(await deploymentOf(settings)), account });
  let game = await send(referee);
  if (flags.wait && game.status === passing)
    game = await referee.waitFor(
      game.gameId,
      GAME_STATUSES.filter((status) => status !== passing),
    );
  reportGame(flags, game);
  if (passing === "locking" && game.status === "open")
    throw new Error(`The game was not locked. ${game.problem?.detail ?? ""}`);
  return game;
}

async function readMessage(
  type: "Roster" | "Result",
  path: string,
  gameId: bigint,
  revision?: number,
): Promise<Record<string, unknown>> {
  const { fields, unknown } = await readMessageFile(type, path, gameId);
  // A misspelt optional field would otherwise be signed as its default, without a word.
  for (const key of unknown) note(`warning: A ${type} has no field "${key}", so that is not signed.`);
  return revision === undefined ? fields : { ...fields, revision };
}

const revisionOption = (): ReturnType<typeof option> =>
  option("--revision <number>", "overrides the file's (default: 1)", wholeUpTo(2 ** 32 - 1));

const open = onGame(
  signing("open", "Open a game for deposits.")
    .addOption(option("--buy-in <usdc>", "the buy-in in USDC, such as 1 or 2.50", parseUsdc).makeOptionMandatory())
    .option(...NO_WAIT),
  async (gameId, flags: Flags<{ buyIn: bigint }>) => {
    const { status } = await act(flags, (referee) => referee.open({ gameId, buyIn: flags.buyIn }), "opening");
    if (status !== "opening" && status !== "open")
      note(`warning: Nothing new was opened. This game exists, and is ${status}. A new one needs another id.`);
  },
);

function parseDeadline(text: string): number {
  if (text === "none") return 0;
  const time = z.iso
    .datetime({ offset: true })
    .safeParse(text.replace(/^(.{10})[T ](\d\d:\d\d)(?!:)/, "$1T$2:00")).data;
  if (time) return Math.floor(Date.parse(time) / 1000);
  throw new RangeError('It must be a time with its zone, such as 2027-01-05T20:00Z, or "none".');
}

const announcing = signing("announce", "Say what a game is and how to join it. What you leave out stays as it was.")
  .option("--title <text>", "needed the first time")
  .option("--description <text>", "a few sentences")
  .option("--rules-url <url>", "where the rules are")
  .option("--join-url <url>", "how to join: a mailto: or https: address")
  .addOption(option("--seats-taken <number>", "how many seats are taken", wholeUpTo(ANNOUNCEMENT_LIMITS.seats)))
  .addOption(option("--seats-free <number>", "how many are free", wholeUpTo(ANNOUNCEMENT_LIMITS.seats)))
  .addOption(option("--deadline <time>", 'the next deadline, such as 2027-01-05T20:00Z, or "none"', parseDeadline))
  .option("--deadline-label <text>", "what happens then")
  .option("--transcript-url <url>", "where the finished game's record is");

const announce = onGame(announcing, async (gameId, flags: Flags<Partial<Announcement>>) => {
  await act(flags, async (referee) => {
    const last = (await referee.game(gameId)).announcement;
    return referee.announce(completeAnnouncement({ ...last, ...flags, gameId, revision: (last?.revision ?? 0) + 1 }));
  });
});

const release = onGame(
  signing("release", "Give one deposit back while the game is open."),
  async (gameId, flags: Flags, operand) => {
    const wallet = parseAs("The wallet", operand, parseAddress);
    const { deposits } = await act(flags, async (referee) => {
      // For its error: a verdict would take an unknown game for one without this deposit.
      await referee.game(gameId);
      const verdict = await referee.verdict(wallet, { gameId });
      const deposit = verdict.deposits.find((one) => one.gameId === gameId);
      if (deposit) return referee.release({ gameId, wallet, depositTransaction: deposit.transactionHash });
      const show = `island-escrow game show ${gameOperand(gameId, flags)}`;
      throw new Advised(new Error(verdict.detail), [`\`${show}\` lists the game's deposits.`]);
    });
    const isBack = deposits.some((one) => one.wallet === wallet && one.status === "refunded");
    note(isBack ? `${wallet} has been refunded.` : `${wallet} is released. The oracle sends its refund by itself.`);
  },
  ["wallet", "the depositor's address"],
);

const lock = onGame(
  signing("lock", "Send the Roster, which locks the game.")
    .addOption(revisionOption())
    .option(...NO_WAIT),
  async (gameId, flags: Flags<{ revision?: number }>, file) => {
    const roster = (await readMessage("Roster", file, gameId, flags.revision)) as Parameters<Referee["lock"]>[0];
    await act(flags, (referee) => referee.lock(roster), "locking");
  },
  [
    "file",
    'JSON with "seats", each a name, a kind (player, host or house) and a wallet (the zero address for house); - for standard input',
  ],
);

const result = onGame(
  withTranscript(signing("result", "Send the Result, for the approver to judge."), "whose SHA-256 is signed").addOption(
    revisionOption(),
  ),
  async (gameId, flags: Flags<TranscriptFlags & { revision?: number }>, file) => {
    const message: object = committing(await readMessage("Result", file, gameId, flags.revision), flags);
    await act(flags, (referee) => referee.result(message as ResultOptions));
  },
  ["file", 'JSON with "rules", "seats" and "winners", and any ballots; - for standard input'],
);

const cancel = onGame(
  signing("cancel", "Cancel a game that is not locked yet. Everyone is refunded.")
    .option("--reason <text>", "why; this is public", "")
    .option(...NO_WAIT),
  async (gameId, flags: Flags<{ reason: string }>) => {
    await act(flags, (referee) => referee.cancel({ gameId, reason: flags.reason }), "cancelling");
  },
);

const show = onGame(reading("show", "Show a game, and what can be done with it."), async (gameId, flags: Flags) =>
  reportGame(flags, await oracleOf(flags).game(gameId)),
);

const list = reading("list", "List games, newest first.")
  .addOption(option("--status <status>", `only those in one status: ${GAME_STATUSES.join(", ")}`, oneOf(GAME_STATUSES)))
  .addOption(afterOption())
  .action(async (flags: Flags<{ status?: GameStatus; after?: number }>) => {
    const page = await oracleOf(flags).games({ status: flags.status, after: flags.after });
    const rows = page.games.map(({ gameId, status, buyIn, deposits, deadline }) => [
      String(gameId),
      status,
      formatUsdc(buyIn),
      String(deposits.filter((deposit) => deposit.status !== "refunded").length),
      deadline ? formatTime(deadline) : "",
    ]);
    report(flags, z.encode(gamePageSchema, page), [
      ...(rows.length > 0 ? table([["Game", "Status", "Buy-in", "Deposits", "Deadline"], ...rows]) : ["No games."]),
      ...(page.next === null ? [] : [`There are more: add --after ${page.next}.`]),
    ]);
  });

export const game = command("game", "Open, announce, lock, report and look at games.");
for (const subcommand of [open, announce, release, lock, result, cancel, show, list]) game.addCommand(subcommand);
