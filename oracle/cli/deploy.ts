import { type Address, formatEther, getCreateAddress, type Hex, type LocalAccount, parseTransaction } from "viem";
import { UsageError } from "../app/files.ts";
import { loadSettings, parseAddress, type Settings } from "../app/settings.ts";
import { deploymentData, finishDeployment, isLost, requireSoundSetup, signDeployment } from "../deployment/deploy.ts";
import type { EscrowSetup } from "../escrow/contract.ts";
import { type DeployedRecord, fullRecordSchema, type SignedRecord } from "../protocol/deployment-record.ts";
import type { Chain } from "../rpc/connection.ts";
import { requireGas } from "../rpc/transact.ts";
import { command, connectChain, type Flags, jsonOption, option } from "./command.ts";
import { openRecord, type RecordFile, recordOption } from "./deploy/record.ts";
import { makeTestSignature, requireTestSignature } from "./deploy/test-signature.ts";
import { hasKey, loadAccount, needKey } from "./keys.ts";
import { canWait, need, type Use, when } from "./needs.ts";
import { signatureOption } from "./signing.ts";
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
}>;

interface Plan {
  flags: DeployFlags;
  settings: Settings;
  chain: Chain;
  deployer: LocalAccount;
  setup: EscrowSetup;
}

export const DEPLOY_SETTINGS: Use[] = [
  "network",
  need("rpcUrl"),
  when((flags) => !flags.testSignature, needKey(["deployer", "operator"])),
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
  .addOption(jsonOption())
  .action(async (flags: DeployFlags) => {
    const settings = loadSettings(flags);
    const chain = await connectChain(settings);
    if (flags.testSignature) {
      if (!flags.operator) throw new UsageError("The test signature names the operator, so give --operator.");
      const setup = await setupOf(flags, chain, flags.operator);
      note(`A test signature for this escrow on ${chain.network.name}:`, ...describeSetup(setup));
      const signature = await makeTestSignature(settings, chain, setup);
      return report(flags, { signature }, [signature]);
    }

    const deployer = await loadAccount(settings, hasKey(settings, "deployer") ? "deployer" : "operator");
    const twoKeys = hasKey(settings, "deployer") && hasKey(settings, "operator");
    const operator = flags.operator ?? (twoKeys ? await loadAccount(settings, "operator") : deployer).address;
    const setup = await setupOf(flags, chain, operator);
    const file = openRecord(chain.network, flags.record);
    const record = await deployOnce({ flags, settings, chain, deployer, setup }, file);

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

/** Takes the record from whatever state it is in to `deployed`. Nothing is broadcast that the record does not hold. */
async function deployOnce(plan: Plan, file: RecordFile): Promise<DeployedRecord> {
  const { chain, setup } = plan;
  const { found, path } = file;
  if (!found) {
    const signed = await sign(plan);
    file.create(signed);
    return finish(chain, file, signed);
  }

  if (found.status === "deployed" && !(await chain.client.getCode({ address: found.escrow }))) {
    throw new Error(
      `${path} records ${found.escrow}, but this RPC shows no contract there. If the chain was reset, delete the record.`,
    );
  }
  const differing = (Object.keys(setup) as (keyof EscrowSetup)[]).find((field) => setup[field] !== found[field]);
  if (differing) {
    throw new Error(
      `${path} records the escrow ${found.escrow}, whose ${differing} is ${found[differing]}. For a second escrow, give --record another file.`,
    );
  }
  if (found.status === "deployed") {
    note("This escrow is deployed already. Nothing was sent.");
    return found;
  }
  if (parseTransaction(found.signedTransaction).data !== deploymentData(setup)) {
    throw new Error(
      `The signed transaction in ${path} deploys something other than the record says. Nothing was sent.`,
    );
  }
  if (await isLost(chain, found)) {
    throw new Error(
      `The deployment ${found.transactionHash} made no contract, and its nonce is used up. Delete ${path}, and deploy again.`,
    );
  }
  note("Finishing the deployment that was interrupted.");
  return finish(chain, file, found);
}

async function sign({ flags, settings, chain, deployer, setup }: Plan): Promise<SignedRecord> {
  const { name, chainId } = chain.network;
  note(`A new escrow on ${name}:`, ...describeSetup(setup));
  const nonce = await chain.client.getTransactionCount({ address: deployer.address, blockTag: "pending" });
  const escrow = getCreateAddress({ from: deployer.address, nonce: BigInt(nonce) });
  const approverSignature = await requireTestSignature(flags, settings, chain, { ...setup, escrow });

  const cost = await requireGas(chain, deployer.address, { data: deploymentData(setup) });
  note(`${deployer.address} pays for the gas: up to about ${formatEther(cost)} ETH.`);
  if (name === "base" && !flags.yes) {
    if (!hasTerminal()) throw new UsageError("This spends real ETH. Without a terminal, give --yes.");
    await requireYes("Spend real ETH on this deployment?");
  }
  const signed = await signDeployment(chain, deployer, setup);
  return { version: 1, status: "signed", network: name, chainId, ...signed, ...setup, approverSignature };
}

async function finish(chain: Chain, file: RecordFile, signed: SignedRecord): Promise<DeployedRecord> {
  note(`Sending ${signed.transactionHash}. If this run stops, the same command finishes it.`);
  const record = { ...signed, ...(await finishDeployment(chain, signed)), status: "deployed" as const };
  file.replace(record);
  return record;
}
