import { Argument } from "commander";
import { type Address, formatEther } from "viem";
import { giveEth, giveUsdc } from "../demo/faucet.ts";
import { readSetup } from "../escrow/contract.ts";
import { balanceOf } from "../escrow/usdc/token.ts";
import { formatUsdc, parseUsdc } from "../protocol/amounts.ts";
import { UsageError } from "../settings/files.ts";
import { CHAIN_NEEDS } from "../settings/needs.ts";
import { parseAddress, parseAs } from "../settings/settings.ts";
import { Advised, command, connectChain, type Flags, jsonOption, option, settingsOf } from "./command.ts";
import { report } from "./terminal.ts";

export const fund = command("fund", "Give a wallet test USDC and ETH, on the chain of demo --keep.", CHAIN_NEEDS)
  .addArgument(new Argument("<wallet>", "its address").argParser((text) => parseAs("The wallet", text, parseAddress)))
  .addOption(option("--usdc <amount>", "how much to add", parseUsdc).default(parseUsdc("100"), "100"))
  .option("--no-eth", "give it no ETH, as for a player who tries the relay")
  .addOption(jsonOption())
  .action(async (wallet: Address, flags: Flags<{ usdc: bigint; eth: boolean }>) => {
    const settings = settingsOf(flags);
    const escrow = settings.required("escrow");
    if (wallet === escrow)
      throw new UsageError("That is the escrow, where a plain transfer is no deposit. Fund a player.");
    const chain = await connectChain(settings);
    if (chain.network.name !== "local")
      throw new UsageError(`fund works only on a local chain, and this is ${chain.network.name}. Nothing was sent.`);
    const { token } = await readSetup({ client: chain.client, address: escrow });

    try {
      await giveUsdc(chain, token, wallet, flags.usdc);
      if (flags.eth) await giveEth(chain, wallet);
    } catch (error) {
      throw new Advised(error, ["fund needs an anvil node and a token that anyone can mint, as demo --keep has."]);
    }
    const [usdc, wei] = await Promise.all([
      balanceOf(chain, token, wallet),
      chain.client.getBalance({ address: wallet }),
    ]);
    report(flags, { wallet, usdc, wei }, [`${wallet} now has ${formatUsdc(usdc)} and ${formatEther(wei)} ETH.`]);
  });
