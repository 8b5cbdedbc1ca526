import { readGame } from "../escrow/contract.ts";
import { parseUsdc } from "../protocol/amounts.ts";
import { seatRequestLines } from "../protocol/seat-request.ts";
import { NO_SECOND_RELAY, RELAYED_STAY_MINUTES } from "../protocol/exits.ts";
import { Advised, connectChain, type Flags, option, settingsOf } from "./command.ts";
import { gameOperand } from "./next-steps.ts";
import { noSuchGame, onGame } from "./one-game.ts";
import { describeTransfer, isOwnRefusal, playerCommand, playerOf, relayOf } from "./player.ts";
import { report } from "./terminal.ts";

const depositing = playerCommand("deposit", "Check a game on chain, and pay its buy-in.", ["referees"])
  .addOption(option("--max <usdc>", "the most that you will pay, in USDC", parseUsdc).makeOptionMandatory())
  .option("--handle <text>", "also sign the Join proof for this handle, such as your email address");

export const deposit = onGame(depositing, async (gameId, flags: Flags<{ max: bigint; handle?: string }>) => {
  const settings = settingsOf(flags);
  const referees = settings.optional("referees");
  const relay = relayOf(flags, settings);
  const player = await playerOf(settings, referees);
  // First, so that a handle that cannot be signed costs nothing.
  const { handle } = flags;
  const join = handle === undefined ? undefined : { handle, signature: await player.signJoin({ gameId, handle }) };

  const paid = await player.deposit({ gameId, maxBuyIn: flags.max, relay }).catch(async (error: unknown) => {
    const advice = await adviceOnStatus(error, gameId, flags);
    throw advice ? new Advised(error, advice) : error;
  });
  report(flags, { ...paid, wallet: player.wallet, join }, [
    describeTransfer("Deposited", paid),
    referees
      ? `The referee is ${paid.referee}, one that you named.`
      : `The referee is ${paid.referee}. You named none in ISLAND_REFEREES, so check that this is the one you expect.`,
    `Until the game is locked, \`island-escrow refund ${gameOperand(gameId, flags)}${relay ? " --relay" : ""}\` takes the deposit back.`,
    ...(relay ? [`The relay does so from ${RELAYED_STAY_MINUTES} minutes after the deposit. ${NO_SECOND_RELAY}`] : []),
    ...askForSeat(player.wallet, gameId, join),
  ]);
});

function askForSeat(wallet: string, gameId: bigint, join: { handle: string; signature: string } | undefined): string[] {
  if (!join)
    return [
      `A deposit is not yet a seat: ask the referee for one, with your wallet's address, ${wallet}.`,
      `The oracle's page /games/${gameId} signs the Join proof, and writes the whole message.`,
    ];
  return [
    `The Join proof for ${join.handle} is ${join.signature}`,
    `A deposit is not yet a seat. To ask for one, send the referee this message as ${join.handle}:`,
    "",
    ...seatRequestLines({ wallet, gameId, proof: join.signature }),
  ];
}

/** For a game that takes no deposits. It goes by the chain, since a player may have no oracle. */
async function adviceOnStatus(error: unknown, gameId: bigint, flags: Flags): Promise<string[] | undefined> {
  if (!isOwnRefusal(error)) return undefined;
  const settings = settingsOf(flags);
  const status = await connectChain(settings)
    .then(({ client }) => readGame({ client, address: settings.required("escrow") }, gameId))
    .then(
      (game) => game.status,
      () => undefined,
    );
  if (status === undefined || status === "open") return undefined;
  if (status === "none") return ["If it was opened a moment ago, try again.", ...noSuchGame(flags)];
  return ["`island-escrow game list --status open` shows the games that do."];
}
