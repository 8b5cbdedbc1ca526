import { checkVoteReceipt } from "../client/ballots.ts";
import { createOracleClient } from "../client/oracle.ts";
import { verifyVoteReceipt } from "../client/votes.ts";
import { decode } from "../protocol/fields.ts";
import { voteReceiptSchema } from "../protocol/votes.ts";
import { readJson } from "../settings/json-files.ts";
import { CHAIN_NEEDS, need } from "../settings/needs.ts";
import { command, connectChain, type Flags, jsonOption, oracleOptions, settingsOf } from "./command.ts";
import { report, table } from "./terminal.ts";

const HEADLINES = {
  counted: "Your ballot was counted.",
  replaced: "A later ballot of yours was counted.",
  disputed: "Another ballot was counted, and it cannot be shown now whether your smart wallet signed it.",
  contradicted: "Your ballot was NOT counted. Give the approver this receipt: anyone can run this check on it.",
};

export const ballot = command("ballot", "Check that a ballot that you signed is the one that was counted.", [
  need("oracleUrl"),
  ...CHAIN_NEEDS,
])
  .argument("<file>", "the referee's receipt for the ballot, or - for standard input")
  .addOption(jsonOption())
  .action(async (file: string, flags: Flags) => {
    const settings = settingsOf(flags);
    const receipt = await readJson(file, "The ballot's receipt");
    const { gameId } = decode(voteReceiptSchema, receipt, "The ballot's receipt");
    const { proposal, status, referee } = await createOracleClient(oracleOptions(settings)).game(gameId);
    const { client, network } = await connectChain(settings);
    const pins = { chainId: network.chainId, escrow: settings.required("escrow"), client };
    if (!proposal) {
      await verifyVoteReceipt(pins, receipt, referee);
      const detail = `Game ${gameId} is ${status}, and has no result. Keep the receipt, and check again once it has one.`;
      return report(flags, { outcome: "filed", detail, referee }, ["The referee has signed this receipt.", detail]);
    }

    const finding = await checkVoteReceipt(pins, receipt, proposal.result);
    const signers = [
      ["Referee", finding.referee],
      ["Result hash", finding.resultHash],
    ];
    report(flags, finding, [HEADLINES[finding.outcome], finding.detail, ...table(signers)]);
    if (finding.outcome === "contradicted" || finding.outcome === "disputed") process.exitCode = 1;
  });
