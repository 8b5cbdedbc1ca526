import { expect } from "chai";
import { checkSettings } from "../../oracle/doctor/machine.ts";
import { loadSettings } from "../../oracle/settings/settings.ts";
import { cli } from "../support/cli.ts";

const ADDRESS = `0x${"11".repeat(20)}`;
const deploy = `deploy --fee-recipient ${ADDRESS} --approver ${ADDRESS}`;
const serving = { ISLAND_OPERATOR_KEYSTORE: "operator.json", ISLAND_WEBHOOK_URL: "http://127.0.0.1/hook" };
const SERVE = "RPC_URL ESCROW REFEREES KEYSTORE_PASSWORD WEBHOOK_SECRET";

/** The first variable on each line. */
const named = (text) => [...text.matchAll(/^.*?ISLAND_(\w+)/gm)].map(([, name]) => name).join(" ");

describe("all missing settings are named at once by", () => {
  for (const [line, expected, env] of [
    ["serve", "RPC_URL ESCROW"],
    ["serve", SERVE, serving],
    ["serve", "RPC_URL ESCROW", { ISLAND_WEBHOOK_URL: "not a URL" }],
    ["doctor", SERVE, serving],
    [deploy, "RPC_URL DEPLOYER_KEY"],
    [`${deploy} --test-signature`, "RPC_URL APPROVER_KEY"],
    ["rotate propose file", "RPC_URL ESCROW"],
    ["rotate prove file --as approver", "RPC_URL ESCROW APPROVER_KEY"],
    ["rotate sign file", "RPC_URL ESCROW OPERATOR_KEY"],
    ["rotate send file", "RPC_URL ESCROW DEPLOYER_KEY"],
    ["report", "RPC_URL ESCROW"],
    ["game lock 1 file", "ORACLE_URL ESCROW REFEREE_KEY"],
    ["approve 1", "ORACLE_URL RPC_URL ESCROW REFEREES APPROVER_KEY"],
    ["reject 1 --reason wrong", "ORACLE_URL ESCROW APPROVER_KEY"],
    ["void 1 --external", "ORACLE_URL RPC_URL ESCROW"],
    ["page site", "NETWORK ESCROW REFEREES ORACLE_URL"],
    ["deposit 1 --max 1 --relay", "RPC_URL ESCROW ORACLE_URL PLAYER_KEY"],
    [`refund --escrow ${ADDRESS}`, "RPC_URL PLAYER_KEY"],
    ["audit", "RPC_URL ESCROW"],
    ["receipt verify file", "RPC_URL"],
  ]) {
    it(`${line.replaceAll(ADDRESS, "0x…")}: ${expected}`, async () => {
      const { code, stdout, stderr } = await cli(line.split(" "), { env });
      expect([code, stdout, named(stderr)], stderr).to.deep.equal([2, "", expected]);
    });
  }

  it("doctor's check of the settings, beside those that are wrong", () => {
    const given = { rpcUrl: "http://127.0.0.1", escrow: ADDRESS, webhookUrl: serving.ISLAND_WEBHOOK_URL };
    const { details } = checkSettings(loadSettings({ ...given, operatorKmsKey: "alias/operator", port: "http" }));
    expect(details.join("\n")).to.match(
      /^ISLAND_REFEREES is not set.*\nISLAND_WEBHOOK_SECRET is not set.*\n--port is not.*$/,
    );
  });
});
