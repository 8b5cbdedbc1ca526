import type { Address } from "viem";
import { UsageError } from "../app/files.ts";
import { loadSettings, parseAddress } from "../app/settings.ts";
import { deployEscrow } from "../chain/deploy.ts";
import { command, connectChain, type Flags, jsonOption, option } from "./command.ts";
import { hasKey, keySettings, loadAccount } from "./keys.ts";
import { hasTerminal, note, report, requireYes, table } from "./terminal.ts";

type DeployFlags = Flags<{
  feeRecipient: Address;
  approver: Address;
  operator?: Address;
  token?: Address;
  yes?: boolean;
}>;

export const deploy = command("deploy", "Deploy the escrow, with the deployer's key or else the operator's.", [
  "network",
  "rpcUrl",
  ...keySettings("operator"),
  ...keySettings("deployer"),
])
  .addOption(option("--fee-recipient <address>", "who gets the 10%, for ever", parseAddress).makeOptionMandatory())
  .addOption(option("--approver <address>", "who signs settlements", parseAddress).makeOptionMandatory())
  .addOption(
    option("--operator <address>", "who sends the oracle's transactions (default: the deploying key)", parseAddress),
  )
  .addOption(option("--token <address>", "the token, on local only", parseAddress))
  .option("--yes", "spend on Base mainnet without asking")
  .addOption(jsonOption())
  .action(async (flags: DeployFlags) => {
    const settings = loadSettings(flags);
    const deployer = await loadAccount(settings, hasKey(settings, "deployer") ? "deployer" : "operator");
    const chain = await connectChain(settings);
    const token = flags.token ?? chain.network.usdc;
    if (!token) throw new UsageError("A local chain has no USDC of its own, so give --token.");
    const setup = {
      token,
      feeRecipient: flags.feeRecipient,
      operator: flags.operator ?? deployer.address,
      approver: flags.approver,
    };

    note(
      `Deploying on ${chain.network.name}. The token and the fee recipient can never be changed.`,
      ...table(Object.entries(setup)),
    );
    if (chain.network.name === "base" && !flags.yes) {
      if (!hasTerminal()) throw new UsageError("This spends real ETH. Without a terminal, give --yes.");
      await requireYes("Spend real ETH on this deployment?");
    }
    const deployed = await deployEscrow(chain, deployer, setup);
    report(flags, { network: chain.network.name, ...deployed, ...setup }, [
      `ISLAND_NETWORK=${chain.network.name}`,
      `ISLAND_ESCROW=${deployed.escrow}`,
    ]);
  });
