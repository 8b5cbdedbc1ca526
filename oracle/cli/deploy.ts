import { type Address, formatEther, type Hex } from "viem";
import { typedDataRequest } from "../client/approver/signing-request.ts";
import { deployOnce } from "../deployment/record.ts";
import { requireSoundSetup } from "../deployment/setup.ts";
import { nextEscrow, signTest } from "../deployment/test-signature.ts";
import type { EscrowSetup } from "../escrow/contract.ts";
import { fullRecordSchema } from "../protocol/deployment-record.ts";
import { testMessage } from "../protocol/test-signature.ts";
import type { Chain } from "../rpc/connection.ts";
import { UsageError } from "../settings/files.ts";
import { hasKey, loadAccount, loadPayer, needKey, PAYER_NEED } from "../settings/keys/load.ts";
import { canWait, need, type Use, when } from "../settings/needs.ts";
import { parseAddress, type Settings } from "../settings/settings.ts";
import { command, connectChain, type Flags, jsonOption, option, settingsOf } from "./command.ts";
import { openRecord, recordOption } from "./record.ts";
import { collectSignature, signatureOption } from "./signing.ts";
import { hasTerminal, note, report, requireYes, table } from "./terminal.ts";

type DeployFlags = Flags<{
  feeRecipient: Address;
  approver: Address;
  operator?: Address;
  token?: Address;
  signature?: Hex[];
  testSignature?: boolean;
  record?: string;
  yes?: boolean;
  quiet?: boolean;
}>;

export const DEPLOY_SETTINGS: Use[] = [
  "network",
  need("rpcUrl"),
  when((flags) => !flags.testSignature, PAYER_NEED),
  when((flags) => flags.testSignature, needKey(["approver"])),
  // These two keys are opened only if they are given, and then a keystore needs its password.
  when((flags, settings) => !flags.operator && hasKey(settings, "operator"), needKey(["operator"])),
  canWait(when((flags, settings) => !flags.signature && hasKey(settings, "approver"), needKey(["approver"]))),
];

export const deploy = command(
  "deploy",
  "Deploy the escrow, with the deployer's key or else the operator's.",
  DEPLOY_SETTINGS,
)
  .addOption(option("--fee-recipient <address>", "who gets the 10%, for ever", parseAddress).makeOptionMandatory())
  .addOption(option("--approver <address>", "who signs settlements", parseAddress).makeOptionMandatory())
  .addOption(
    option(
      "--operator <address>",
      "who sends the oracle's transactions (default: the operator's key, or else the deploying key)",
      parseAddress,
    ),
  )
  .addOption(option("--token <address>", "the token, on local only", parseAddress))
  .option("--test-signature", "deploy nothing, and print the test signature of the approver's key")
  .addOption(signatureOption())
  .addOption(recordOption())
  .option("--yes", "spend on Base mainnet without asking")
  .option("--quiet", "print no settings at the end, for a program that reads the record")
  .addOption(jsonOption())
  .action(async (flags: DeployFlags) => {
    const settings = settingsOf(flags);
    const chain = await connectChain(settings);
    if (flags.testSignature) {
      if (!flags.operator) throw new UsageError("The test signature names the operator, so give --operator.");
      const setup = await setupOf(flags, chain, flags.operator);
      note(`A test signature for this escrow on ${chain.network.name}:`, ...describeSetup(setup));
      const signature = await signTest(chain, await loadAccount(settings, "approver"), setup);
      return report(flags, { signature }, [signature]);
    }

    const deployer = await loadPayer(settings);
    const twoKeys = hasKey(settings, "deployer") && hasKey(settings, "operator");
    const operator = flags.operator ?? (twoKeys ? await loadAccount(settings, "operator") : deployer).address;
    const setup = await setupOf(flags, chain, operator);
    const file = openRecord(chain.network, flags.record);
    const record = await deployOnce(chain, {
      deployer,
      setup,
      file,
      testSignature() {
        note(`A new escrow on ${chain.network.name}:`, ...describeSetup(setup));
        return obtainTestSignature(flags, settings, chain, deployer.address, setup);
      },
      async confirmCost(wei) {
        note(`${deployer.address} pays for the gas: up to about ${formatEther(wei)} ETH.`);
        if (chain.network.name !== "base" || flags.yes) return;
        if (!hasTerminal()) throw new UsageError("This spends real ETH. Without a terminal, give --yes.");
        await requireYes("Spend real ETH on this deployment?");
      },
      onProgress: note,
    });

    if (flags.quiet) return;
    const next = chain.network.explorer ? "verify and doctor" : "doctor";
    note(`The record is ${file.path}. Next, run ${next}.`, "The settings for serve:");
    report(flags, fullRecordSchema.encode(record), [
      `ISLAND_NETWORK=${record.network}`,
      `ISLAND_ESCROW=${record.escrow}`,
      `# Add ISLAND_RPC_URL, ISLAND_REFEREES, and ISLAND_OPERATOR_KEY, _KEYSTORE or _KMS_KEY for ${operator}.`,
    ]);
  });

async function setupOf(flags: DeployFlags, chain: Chain, operator: Address): Promise<EscrowSetup> {
  const token = flags.token ?? chain.network.usdc;
  if (!token) throw new UsageError("A local chain has no USDC of its own, so give --token.");
  const setup = { token, feeRecipient: flags.feeRecipient, operator, approver: flags.approver };
  await requireSoundSetup(chain, setup);
  return setup;
}

const describeSetup = ({ token, feeRecipient, operator, approver }: EscrowSetup): string[] =>
  table([
    ["token", token, "can never be changed"],
    ["fee recipient", feeRecipient, "can never be changed; gets 10% of every pot"],
    ["operator", operator, "changes only if both keys sign"],
    ["approver", approver, "changes only if both keys sign"],
  ]);

/** From --signature, a key here or a paste. Where there is none yet, it prints what to sign, and throws. */
async function obtainTestSignature(
  flags: DeployFlags,
  settings: Settings,
  chain: Chain,
  deployer: Address,
  setup: EscrowSetup,
): Promise<Hex | null> {
  const { name, chainId } = chain.network;
  const { feeRecipient, operator, approver } = setup;
  const pins = await nextEscrow(chain, deployer);
  let { signature } = flags;
  if (!signature && hasKey(settings, "approver"))
    signature = [await signTest(chain, await loadAccount(settings, "approver"), setup)];
  if (!signature) {
    if (name === "local") return null;
    note(
      "The approver must show that it can sign. On the machine with its key, run:",
      "",
      `  island-escrow deploy --test-signature --network ${name} --fee-recipient ${feeRecipient} --operator ${operator} --approver ${approver}`,
      "",
      "A hardware wallet or a Safe signs what follows instead.",
    );
  }
  const request = await typedDataRequest(pins, approver, testMessage(chainId, setup));
  const accepted = await collectSignature(pins, { ...flags, signature }, request);
  if (!accepted) throw new UsageError("The approver has not signed yet.");
  return accepted;
}
