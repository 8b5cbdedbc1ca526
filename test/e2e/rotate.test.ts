import { copyFileSync } from "node:fs";
import { expect } from "chai";
import { privateKeyToAccount } from "viem/accounts";
import { deploySafe } from "../contracts/support/safe.ts";
import { approver, keyOf, operator, startChain, stranger } from "../support/chain.ts";
import { cli, inTerminal } from "../support/cli.ts";
import { embed } from "../support/embedded.ts";
import { afterTest } from "../support/lifetime.ts";
import { sign } from "../support/messages.ts";
import { assertProblem, chainSettings } from "../support/oracle.ts";
import { FILE, machine } from "../support/rotation.ts";

const [nextOperator, nextApprover] = ["next operator", "next approver"].map(keyOf);

describe("rotate", () => {
  it("collects two signatures on two machines, and sends an unsettled approval back", async () => {
    const chain = await startChain();
    const oracle = await embed(chain, { operator: privateKeyToAccount(operator.privateKey) });
    afterTest(() => oracle.stop().then(chain.stop));
    const { gameId, settlement } = await oracle.proposedGame();
    await chain.giveEth(operator, 0n);
    await oracle.accept(approver, "Settlement", settlement);
    await oracle.reach(gameId, (game) => game.problem?.code === "operator_unfunded");

    await chain.giveEth(stranger);
    const server = machine(chain, { ISLAND_OPERATOR_KEY: operator.privateKey });
    const laptop = machine(chain, {
      ISLAND_APPROVER_KEY: approver.privateKey,
      ISLAND_DEPLOYER_KEY: stranger.privateKey,
    });
    await server.ends(0, /to the operator and the approver/, "propose", "--approver", nextApprover.address);
    await server.ends(2, /--yes/, "sign");
    await server.ends(0, /Take rotation\.json to the approver,/, "sign", "--yes");
    await server.ends(1, /still needs the signature of the approver/, "send");

    copyFileSync(server.path, laptop.path);
    const stopped = await inTerminal(["rotate", "sign", FILE], laptop.options).done;
    expect(stopped.stdout).to.match(
      new RegExp(`rotate prove ${FILE} --as approver[^]*no proof yet from the new approver`),
    );
    expect([stopped.code, laptop.read()]).to.deep.equal([1, server.read()]);
    const newcomer = machine(chain, { ISLAND_APPROVER_KEY: nextApprover.privateKey });
    copyFileSync(laptop.path, newcomer.path);
    await newcomer.ends(0, /proof of the new approver is in/, "prove");

    copyFileSync(newcomer.path, laptop.path);
    const asked = inTerminal(["rotate", "sign", FILE], laptop.options);
    await asked.answer(
      new RegExp(`${approver.address} +becomes ${nextApprover.address}[^]*confirmed its address`),
      "y",
    );
    await asked.printed(/Both have signed/);
    const { message, signatures } = laptop.read();
    expect(signatures.approver).to.equal(await sign(approver, chain.domain, "Rotation", message));

    await laptop.ends(0, new RegExp(`now wait for ${nextApprover.address}`), "send", "--require-proof");
    expect([await chain.escrow.operator(), await chain.escrow.approver()]).to.deep.equal([
      operator.address,
      nextApprover.address,
    ]);
    await cli(["rotate", "send", laptop.path], { env: chainSettings(chain) }).then(({ stdout }) =>
      expect(stdout).to.match(/done already/),
    );
    expect(await chain.provider.getTransactionCount(stranger.address)).to.equal(1);

    await chain.giveEth(operator);
    await oracle.reach(gameId, "awaiting_approval");
    assertProblem(await oracle.send(approver, "Settlement", settlement), 401, "bad_signature");
    await oracle.accept(nextApprover, "Settlement", settlement);
    await oracle.reach(gameId, "settled");
  });

  it("replaces the operator with a Safe's signature, and refuses a file that was changed on the way", async () => {
    let safe;
    const chain = await startChain({ approverOf: async (signer) => (safe = await deploySafe(signer)).address });
    afterTest(chain.stop);
    const here = machine(chain, { ISLAND_OPERATOR_KEY: operator.privateKey });
    await here.ends(0, /stays/, "propose", "--operator", nextOperator.address, "--hours", "2");
    const { message } = here.read();
    expect(Number(message.deadline)).to.equal((await chain.provider.getBlock("latest")).timestamp + 7_200);

    const request = JSON.parse(
      await here.ends(0, /Nothing is sent/, "sign", "--as", "approver", "--external", "--json"),
    );
    const { domain, types, message: wrapped } = request.safe.typedData;
    const owners = await Promise.all(
      safe.owners.slice(1).map((owner) => owner.signTypedData(domain, { SafeMessage: types.SafeMessage }, wrapped)),
    );
    await here.ends(0, /to the operator,/, "sign", "--as", "approver", "--signature", owners.join(" "));
    const own = await sign(operator, chain.domain, "Rotation", message);
    await here.ends(0, /Both have signed/, "sign", "--as", "operator", "--signature", own);

    const signed = here.read();
    here.write({ ...signed, message: { ...message, operator: stranger.address } });
    await here.ends(1, new RegExp(`not to the operator ${operator.address}. Nothing was sent`), "send");
    await here.ends(1, /Safe .* does not accept this signature/, "sign", "--yes");
    here.write(signed);
    await here.ends(0, /read-only until it restarts/, "send");
    expect([await chain.escrow.operator(), await chain.operatorNonce()]).to.deep.equal([nextOperator.address, 1]);
  });

  it("overwrites no file, and takes no signature from a new key", async () => {
    const chain = await startChain();
    afterTest(chain.stop);
    const here = machine(chain, { ISLAND_APPROVER_KEY: nextApprover.privateKey });
    const message = { operator: operator.address, approver: nextApprover.address, nonce: 0, deadline: 2 ** 32 - 1 };
    const rotation = { version: 1, chainId: 31337, escrow: chain.address, message, signatures: {} };
    here.write(rotation);
    await here.ends(1, /exists already/, "propose", "--approver", stranger.address);
    await here.ends(1, /signed by the current keys/, "sign", "--yes");
    expect(here.read()).to.deep.equal(rotation);
  });
});
