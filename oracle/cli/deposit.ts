import { parseUsdc } from "../protocol/amounts.ts";
import { type Flags, gameIdArgument, option, settingsOf } from "./command.ts";
import { describeTransfer, playerCommand, playerOf, relayOf } from "./player.ts";
import { report } from "./terminal.ts";

export const deposit = playerCommand("deposit", "Check a game on chain, and pay its buy-in.", ["referees"])
  .addArgument(gameIdArgument())
  .addOption(option("--max <usdc>", "the most that you will pay, in USDC", parseUsdc).makeOptionMandatory())
  .option("--handle <text>", "also sign the Join proof for this handle, such as your email address")
  .action(async (gameId: bigint, flags: Flags<{ max: bigint; handle?: string }>) => {
    const settings = settingsOf(flags);
    const referees = settings.optional("referees");
    const relay = relayOf(flags, settings);
    const player = await playerOf(settings, referees);
    // First, so that a handle that cannot be signed costs nothing.
    const { handle } = flags;
    const join = handle === undefined ? undefined : { handle, signature: await player.signJoin({ gameId, handle }) };

    const paid = await player.deposit({ gameId, maxBuyIn: flags.max, relay });
    report(flags, { ...paid, wallet: player.wallet, join }, [
      describeTransfer("Deposited", paid),
      referees
        ? `The referee is ${paid.referee}, one that you named.`
        : `The referee is ${paid.referee}. You named none in ISLAND_REFEREES, so check that this is the one you expect.`,
      `Until the game is locked, \`island-escrow refund ${gameId}${relay ? " --relay" : ""}\` takes the deposit back.`,
      `A deposit is not yet a seat: ask the referee for one, with your wallet's address, ${player.wallet}.`,
      ...(join ? [`The Join proof for ${join.handle} is ${join.signature}`] : []),
    ]);
  });
