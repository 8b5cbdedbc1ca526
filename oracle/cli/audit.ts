import { auditEscrow, type AuditReport } from "../audit/audit.ts";
import { createOracleClient, type OracleClient } from "../client/oracle.ts";
import type { Deployment } from "../protocol/typed-data.ts";
import { CHAIN_NEEDS } from "../settings/needs.ts";
import type { Settings } from "../settings/settings.ts";
import { reportChecks } from "./checks.ts";
import { command, connectChain, type Flags, jsonOption, oracleOptions, settingsOf } from "./command.ts";
import { counting } from "./progress.ts";
import { table } from "./terminal.ts";

/** An audit of over 30,000 games may have to sit out a minute of the oracle's rate limit. */
const ORACLE_PATIENCE_MS = 130_000;

export const audit = command(
  "audit",
  "Check a deployment and its whole history. With an oracle's URL, check the operator's transactions too.",
  [...CHAIN_NEEDS, "oracleUrl"],
)
  .addOption(jsonOption())
  .action(async (flags: Flags) => {
    const settings = settingsOf(flags);
    const escrow = settings.required("escrow");
    const chain = await connectChain(settings);
    const oracle = settings.has("oracleUrl") ? await oracleOf(settings, { ...chain.network, escrow }) : undefined;
    const found = await auditEscrow({ chain, escrow, oracle, onProgress: counting() });
    reportChecks(flags, found, heading(found));
  });

async function oracleOf(settings: Settings, { chainId, escrow }: Deployment): Promise<OracleClient> {
  const options = oracleOptions(settings);
  const served = await createOracleClient(options).status();
  if (served.escrow !== escrow || served.chainId !== chainId)
    throw new Error(`That oracle serves ${served.escrow} on chain ${served.chainId}, not ${escrow} on ${chainId}.`);
  return createOracleClient({ ...options, patienceMs: ORACLE_PATIENCE_MS });
}

function heading({ escrow, network, block, referees, ...found }: AuditReport): string[] {
  const facts = {
    token: found.token,
    "fee recipient": found.feeRecipient,
    operator: found.operator,
    approver: found.approver,
    rotations: found.rotations,
    referees: referees && (referees.join(", ") || "none"),
    games: found.games,
  };
  return [
    `Audit of ${escrow} on ${network}${block === undefined ? "" : `, as of block ${block}`}`,
    ...table(Object.entries(facts).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]))),
  ];
}
