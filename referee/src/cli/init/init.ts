// From an empty folder to all that `serve` needs. Each step is saved before the next, so a later run carries on.
import { type Chain, connect } from "island-escrow";
import { hasKey, loadAccount, refuseApproverKey, UsageError } from "island-escrow/settings";
import { type Address, formatEther } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { escrowSettings } from "../keys.ts";
import { deployEscrow } from "./deploy.ts";
import { saveSettings } from "./env-file.ts";
import { gatherAnswers } from "./questions.ts";

type Flags = Partial<
  Record<"rpcUrl" | "site" | "oracleSite" | "feeRecipient" | "approver" | "buyIn" | "token", string>
> & {
  signature?: string[];
  yes?: true;
};

/** A key that is set in any form stays as it is. */
function newKeys(): Record<string, string> {
  const settings = escrowSettings();
  if (settings.has("escrow") && !hasKey(settings, "operator"))
    throw new UsageError("ISLAND_ESCROW names an escrow already, so set its operator's key too.");
  const lacking = (["operator", "referee"] as const).filter((role) => !hasKey(settings, role));
  return Object.fromEntries(lacking.map((role) => [settings.variableOf(`${role}Key`), generatePrivateKey()]));
}

async function whatToFund({ client, network }: Chain, operator: Address): Promise<string> {
  const balance = formatEther(await client.getBalance({ address: operator }));
  return `Keep ETH on ${network.name} in the operator's wallet, ${operator}, which has ${balance}.
It pays for all gas. 0.01 ETH is a start, and no other key needs funds.`;
}

function approversGuide({ network }: Chain, escrow: Address, referees: string, oracleUrl: string): string {
  return `This machine has the operator's key and the referee's, so no page of its own may ask for an approval.
Give the approver these settings, to which they add their own ISLAND_RPC_URL and key:

  ISLAND_NETWORK=${network.name}
  ISLAND_ESCROW=${escrow}
  ISLAND_REFEREES=${referees}
  ISLAND_ORACLE_URL=${oracleUrl}
  ISLAND_RULE_SETS=island-referee/rules

On their own machine, they install both packages, and run \`island-escrow approve-all\`.
For a browser wallet, they host the page that \`island-escrow page <folder>\` writes there.`;
}

export async function init(flags: Flags): Promise<void> {
  if (escrowSettings().has("oracleUrl"))
    throw new UsageError(
      "ISLAND_ORACLE_URL names a separate oracle, whose operator deploys the escrow. Go on to serve.",
    );
  await refuseApproverKey(escrowSettings());
  const answers = await gatherAnswers({
    "--rpc-url": flags.rpcUrl,
    "--site": flags.site,
    "--oracle-site": flags.oracleSite,
    "--fee-recipient": flags.feeRecipient,
    "--approver": flags.approver,
    "--buy-in": flags.buyIn,
  });
  // The environment wins over .env, and a flag must win over both.
  Object.assign(process.env, answers);
  const given = escrowSettings();
  const chain = await connect({ rpcUrls: given.required("rpcUrl"), network: given.optional("network") });
  await refuseApproverKey(given, answers.REFEREE_APPROVER as Address | undefined);
  saveSettings({ ...answers, ...newKeys() });

  const settings = escrowSettings();
  const operator = (await loadAccount(settings, "operator")).address;
  const referee = (await loadAccount(settings, "referee")).address;
  let escrow = settings.optional("escrow");
  if (!escrow) {
    if (!flags.signature) console.log(`${await whatToFund(chain, operator)}\n`);
    escrow = deployEscrow(chain.network, [
      ...["--fee-recipient", answers.REFEREE_FEE_RECIPIENT, "--approver", answers.REFEREE_APPROVER].map(String),
      ...["--operator", operator],
      ...(flags.signature ?? []).flatMap((signature) => ["--signature", signature]),
      ...(flags.token ? ["--token", flags.token] : []),
      ...(flags.yes ? ["--yes"] : []),
    ]);
  }

  const oracleUrl = answers.ISLAND_PUBLIC_URL as string;
  const referees = [...new Set([...(settings.optional("referees") ?? []), referee])].join();
  // The oracle speaks plain HTTP, so an https: address means a proxy.
  const proxies = settings.optional("trustProxy") ?? (oracleUrl.startsWith("https:") ? 1 : 0);
  saveSettings({
    ISLAND_NETWORK: chain.network.name,
    ISLAND_ESCROW: escrow,
    ISLAND_REFEREES: referees,
    ISLAND_TRUST_PROXY: String(proxies),
  });

  const paragraphs = [
    `The escrow is ${escrow}.\nThe settings and this server's keys are in .env. Keep a secret copy, since a lost key means a new escrow.`,
    await whatToFund(chain, operator),
    approversGuide(chain, escrow, referees, oracleUrl),
    "Next, run `island-referee serve`.",
  ];
  console.log(`\n${paragraphs.join("\n\n")}`);
}
