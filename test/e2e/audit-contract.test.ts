import { expect } from "chai";
import { concat, getBytes, getCreate2Address, hexlify, id, keccak256 } from "ethers";
import { auditEscrow, connect } from "../../oracle/audit/index.ts";
import { escrowAbi, escrowBytecode } from "../../oracle/protocol/generated/escrow.ts";
import { RELEASES } from "../../oracle/protocol/generated/releases.ts";
import { testUsdcAbi, testUsdcBytecode } from "../../oracle/protocol/generated/test-usdc.ts";
import { approver, house, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { constructorArguments, credit, forgedCreationCode } from "../support/forgery.ts";

const chain = await startChain({ network: "base" });
after(chain.stop);
const connected = await connect({ rpcUrls: [chain.url] });
const keys = [house.address, operator.address, approver.address];
const deployArguments = constructorArguments(chain.token, ...keys);
const { immutables } = RELEASES.find(({ creationCode }) => creationCode === escrowBytecode);
const code = await chain.provider.getCode(chain.address);

async function failuresOf(escrow = chain.address) {
  const { ok, checks } = await auditEscrow({ chain: connected, escrow });
  const failed = checks.filter(({ status }) => status === "failed");
  expect(ok).to.equal(failed.length === 0);
  return failed.map(({ name, details }) => `${name}: ${details.join(" ")}`).join("\n");
}

async function withByteChanged(at) {
  const changed = getBytes(code);
  changed[at] ^= 1;
  await chain.rpc("anvil_setCode", chain.address, hexlify(changed));
  return failuresOf().finally(() => chain.rpc("anvil_setCode", chain.address, code));
}

describe("the audit of a contract", () => {
  it("passes one that was deployed directly, or through a CREATE2 factory", async () => {
    expect(await failuresOf()).to.equal("");
    const [factory, salt] = ["0x4e59b44847b379578588920cA78FbF26c0B4956C", id("salt")];
    const creation = concat([escrowBytecode, deployArguments]);
    const data = concat([salt, creation]);
    await chain.receiptOf(await chain.rpc("eth_sendTransaction", { from: chain.admin.address, to: factory, data }));
    expect(await failuresOf(getCreate2Address(factory, salt, keccak256(creation)))).to.equal("");
  });

  it("fails for bytecode that differs in one instruction", async () => {
    expect(await withByteChanged(4)).to.match(/^bytecode: .*no released IslandEscrow.*byte 4 is 0x53 and not 0x52/);
  });

  it("fails for any forged copy of any immutable", async () => {
    expect(Object.keys(immutables).length).to.equal(9);
    for (const [name, offsets] of Object.entries(immutables))
      for (const at of offsets)
        expect(await withByteChanged(at + 31)).to.match(
          new RegExp(`^bytecode: .*forged immutable: a copy of ${name} `),
        );
  });

  it("fails for a foreign constructor that returns the right code over a credit of its own", async () => {
    const creation = forgedCreationCode(credit(stranger.address, USDC));
    const forged = await chain.deploy(escrowAbi, creation, chain.token, ...keys);

    expect(await chain.escrow.attach(forged).creditOf(stranger.address)).to.equal(USDC);
    expect(await failuresOf(forged)).to.match(/^constructor: .*storage may have been prepared/);
  });

  it("fails for a look-alike token, and for an address with no contract", async () => {
    const lookAlike = await chain.deploy(testUsdcAbi, testUsdcBytecode);
    const escrow = await chain.deploy(escrowAbi, escrowBytecode, lookAlike, ...keys);
    expect(await failuresOf(escrow)).to.match(new RegExp(`^token: The token ${lookAlike} is not USDC on base`));
    expect(await failuresOf(stranger.address)).to.match(/^bytecode: There is no contract/);
  });

  it("exits 1 for a balance that falls short", async () => {
    await chain.send(operator, chain.escrow, "open", 1, USDC, referee.address);
    await chain.deposit(players[0], 1);
    await chain.giveEth(chain);
    await chain.send(chain, chain.usdc, "transfer", stranger.address, 1);

    const { code, stdout } = await cli(["audit"], { env: { ISLAND_RPC_URL: chain.url, ISLAND_ESCROW: chain.address } });
    expect(stdout).to.match(/FAILED +balance +The escrow holds 0.999999 USDC.*falls short by 0.000001 USDC/);
    expect(code).to.equal(1);
  });
});
