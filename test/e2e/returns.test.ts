// Money that was sent with a plain transfer comes back: request, approval, transaction, index and audit.
import { expect } from "chai";
import { Contract, id, toQuantity } from "ethers";
import { auditEscrow, connect } from "../../oracle/audit/index.ts";
import { createOracleClient } from "../../oracle/client/index.ts";
import { straysIn } from "../../oracle/escrow/stray.ts";
import { alertsOf } from "../../oracle/monitor/alerts.ts";
import { deployMultiSend, deploySafe, signSafeCall } from "../contracts/support/safe.ts";
import { approver, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { approverOf } from "../support/clients.ts";
import { onEachDatabase } from "../support/databases.ts";
import { embed, embedWithKey } from "../support/embedded.ts";
import { ask } from "../support/graphql.ts";
import { afterTest } from "../support/lifetime.ts";
import { digestOf, sign } from "../support/messages.ts";
import { assertProblem, rolesSettings } from "../support/oracle.ts";
import { on, startProxy } from "../support/proxy.ts";
import { returnDirectly, sendByMistake } from "../support/returns.ts";
import { until } from "../support/wait.ts";

const USDBC = "0xd9aAEc86B65D86f6A7B5B1b0c42FFA531710b6CA";
const [ash, birch] = players;

const chain = await startChain();
after(chain.stop);

async function ownChain(options) {
  const own = await startChain(options);
  afterTest(own.stop);
  return own;
}

async function run(on = chain, options = {}) {
  const oracle = await embedWithKey(on, options);
  let stopped;
  const stop = () => (stopped ??= oracle.stop());
  afterTest(stop);
  const client = createOracleClient({ url: oracle.url });
  const statusOf = async ({ transferHash, transferIndex }) =>
    (await client.returns(transferHash)).find((one) => one.transferIndex === transferIndex)?.status;
  return {
    ...oracle,
    stop,
    client,
    statusOf,
    request: ({ transferHash }) => oracle.post("/v1/returns", { transferHash }),
    approve: async (message, signer = approver) =>
      oracle.post("/v1/returns/approval", { message, signature: await sign(signer, on.domain, "Return", message) }),
    shows: (message, status) => until(async () => (await statusOf(message)) === status, `a return that is ${status}`),
  };
}

const audit = async (on) => auditEscrow({ chain: await connect({ rpcUrls: [on.url] }), escrow: on.address });
const returnsCheck = ({ checks }) => checks.find(({ name }) => name === "returns");
const freeze = (wallet, name = "blacklist") => chain.send(chain.admin, chain.usdc, name, wallet.address);

onEachDatabase(({ newDatabase }) => {
  it("a plain transfer waits for the approver, goes back once, and is indexed and audited", async () => {
    const oracle = await run(chain, { database: await newDatabase() });
    await oracle.openGame([birch]);
    const before = await chain.balanceOf(ash);
    const mistake = await sendByMistake(chain, { amount: 2_500_000n });
    const nonce = await chain.operatorNonce();

    expect([(await oracle.request(mistake)).status, (await oracle.request(mistake)).status]).to.deep.equal([202, 200]);
    const waiting = { ...mistake, status: "awaiting_approval", transactionHash: null };
    expect(await oracle.client.returns()).to.deep.equal([waiting]);

    const person = await approverOf(chain, oracle);
    expect(await person.reviewReturns(mistake.transferHash)).to.deep.equal([mistake]);
    expect(await chain.operatorNonce()).to.equal(nonce);
    await person.approveReturn(mistake);
    await oracle.shows(mistake, "returned");

    expect(await chain.balanceOf(ash)).to.equal(before);
    expect(await oracle.client.returns()).to.deep.equal([]);
    expect(await person.reviewReturns(mistake.transferHash)).to.deep.equal([]);
    expect([(await oracle.request(mistake)).status, (await oracle.approve(mistake)).status]).to.deep.equal([200, 200]);

    const [{ transactionHash }] = await oracle.client.returns(mistake.transferHash);
    const where = `where: { transferHash: "${mistake.transferHash}" }`;
    expect(await ask(oracle, `{ returns(${where}) { wallet amount transactionHash } }`)).to.deep.equal({
      returns: [{ wallet: ash.address.toLowerCase(), amount: "2500000", transactionHash }],
    });
    for await (const event of oracle.client.events({ wallet: ash.address, after: "0" })) {
      expect(event).to.include({ kind: "event", code: "Returned", transactionHash });
      break;
    }
    const report = await audit(chain);
    expect([report.ok, returnsCheck(report).status]).to.deep.equal([true, "passed"]);
    expect(await chain.operatorNonce()).to.equal(nonce + 1);
  });

  it("the queue holds the largest, so that small transfers cannot hide a large one", async () => {
    const oracle = await run(chain, { database: await newDatabase() });
    for (let i = 0n; i < 21n; i++) await oracle.request(await sendByMistake(chain, { amount: 900_000n + i }));
    await oracle.request(await sendByMistake(chain, { amount: USDC }));

    const amounts = (await oracle.client.returns()).map(({ amount }) => amount);
    expect([amounts.length, amounts[0], amounts[1], amounts[19]]).to.deep.equal([20, USDC, 900_020n, 900_002n]);
  });
});

describe("a request", () => {
  it("is refused for a deposit, another recipient, a mint, nothing, an unknown hash and no hash", async () => {
    const oracle = await run();
    const { depositTransactions } = await oracle.openGame([ash]);
    const refused = (transferHash) => oracle.request({ transferHash });

    expect(assertProblem(await refused(depositTransactions[0]), 404, "no_transfer").hint).to.match(/made a deposit/);
    for (const hash of [
      await chain.send(ash, chain.usdc, "transfer", birch.address, USDC),
      await chain.send(ash, chain.usdc, "mint", chain.address, USDC),
      await chain.send(ash, chain.usdc, "transfer", chain.address, 0),
    ])
      assertProblem(await refused(hash), 404, "no_transfer", /made no plain transfer/);
    assertProblem(await refused(id("never mined")), 404, "no_transfer", /no mined transaction/);
    assertProblem(await refused("0x12"), 400, "invalid_message", /transferHash/);
    expect(await oracle.client.returns()).to.deep.equal([]);
  });

  it("is refused for dust, which the approver can still return", async () => {
    const oracle = await run();
    const dust = await sendByMistake(chain, { amount: 99_999n });

    assertProblem(await oracle.request(dust), 409, "too_small", /0\.10 USDC/);
    expect((await oracle.request(await sendByMistake(chain, { amount: 100_000n }))).status).to.equal(202);
    expect((await oracle.approve(dust)).status).to.equal(202);
    await oracle.shows(dust, "returned");
  });

  it("is refused by an oracle that could not send it", async () => {
    const reader = await embed(chain);
    afterTest(reader.stop);
    const { transferHash } = await sendByMistake(chain);
    assertProblem(await reader.post("/v1/returns", { transferHash }), 403, "read_only");
  });

  it("finds the plain transfers on both sides of a deposit in one transaction, and not the deposit", async () => {
    const oracle = await run();
    const { gameId } = await oracle.openGame([]);
    const [safe, batch] = [await deploySafe(chain.admin), await deployMultiSend(chain.admin)];
    await chain.send(chain.admin, chain.usdc, "mint", safe.address, 9n * USDC);
    const call = (contract, ...args) => ({
      to: contract.target,
      data: contract.interface.encodeFunctionData(args[0], args.slice(1)),
    });
    const calls = batch(
      call(chain.usdc, "approve", chain.address, USDC),
      call(chain.usdc, "transfer", chain.address, 2n * USDC),
      call(chain.escrow, "deposit", gameId),
      call(chain.usdc, "transfer", chain.address, 3n * USDC),
    );
    const transaction = { ...(await signSafeCall(safe, chain.admin, calls)), gas: toQuantity(2_000_000) };
    const hash = await chain.rpc("eth_sendTransaction", { from: chain.admin.address, ...transaction });
    const { logs, logsBloom } = await chain.receiptOf(hash);

    const found = await oracle.client.requestReturn(hash);
    expect(found.map(({ wallet, amount }) => [wallet, amount])).to.deep.equal([
      [safe.address, 2n * USDC],
      [safe.address, 3n * USDC],
    ]);
    for (const { transferIndex, amount } of found) expect(BigInt(logs[transferIndex].data)).to.equal(amount);
    // Without its first log, each transfer would have another index, and could be returned again under that.
    for (const lost of [0, 1, -1]) {
      const receipt = { logs: logs.toSpliced(lost, 1), logsBloom };
      expect(() => straysIn(chain.address, hash, receipt), `log ${lost}`).to.throw(/left a log out/);
    }

    const env = rolesSettings(chain, oracle);
    const both = await cli(["approve-return", hash, "--confirm", safe.address], { env });
    expect([both.code, both.stderr]).to.satisfy(([code, text]) => code === 2 && /Give --index/.test(text));
    const one = await cli(["approve-return", hash, "--confirm", safe.address, "--index", found[1].transferIndex], {
      env,
    });
    expect(one.stdout).to.match(/3\.00 USDC to 0x\w+: returned/);
    expect(await oracle.statusOf(found[0])).to.equal("awaiting_approval");
  });

  it("does not take a deposit for a plain transfer where a node has dropped the escrow's logs", async () => {
    const proxy = await startProxy(chain.url);
    afterTest(proxy.stop);
    const oracle = await run(chain, { rpcUrls: [proxy.url] });
    const [transferHash] = (await oracle.openGame([ash])).depositTransactions;
    proxy.faults.push(
      on("eth_getTransactionReceipt", async (call, next) => {
        const { result } = await next(call);
        return { result: result && { ...result, logs: result.logs.slice(1, -1) } };
      }),
    );
    assertProblem(await oracle.request({ transferHash }), 503, "chain_unavailable");
  });

  it("waits for finality on Base, and takes USDbC but no other token", async () => {
    const base = await ownChain({ network: "base", anvilArgs: ["--slots-in-an-epoch", "4"] });
    const [usdbc, other] = [USDBC, stranger.address].map(
      (address) => new Contract(address, base.usdc.interface, base.provider),
    );
    for (const token of [usdbc, other]) {
      await base.rpc("anvil_setCode", token.target, await base.provider.getCode(base.token));
      await base.send(base.admin, token, "mint", ash.address, USDC);
    }
    const oracle = await run(base);
    const person = await approverOf(base, oracle);
    const [unknown, mistake] = [
      await sendByMistake(base, { token: other }),
      await sendByMistake(base, { token: usdbc }),
    ];

    assertProblem(await oracle.request(mistake), 409, "not_final");
    assertProblem(await oracle.approve(mistake), 409, "not_final");
    await expect(person.approveReturn(mistake)).to.be.rejectedWith(/not final/);
    await base.rpc("anvil_mine", toQuantity(12));
    assertProblem(await oracle.request(unknown), 404, "no_transfer");
    const { stdout } = await cli(["return", mistake.transferHash], { env: { ISLAND_ORACLE_URL: oracle.url } });
    expect(stdout).to.match(/1\.00 USDbC .* awaiting_approval/);

    await person.approveReturn(mistake);
    await oracle.shows(mistake, "returned");
    expect(await usdbc.balanceOf(ash.address)).to.equal(USDC);
    expect((await audit(base)).ok).to.equal(true);
  });
});

describe("an approval", () => {
  it("needs the approver's key, and a transfer that is just what it says", async () => {
    const oracle = await run();
    const person = await approverOf(chain, oracle);
    const mistake = await sendByMistake(chain);
    const nonce = await chain.operatorNonce();

    for (const signer of [operator, referee, ash])
      assertProblem(await oracle.approve(mistake, signer), 401, "bad_signature");
    for (const lie of [{ wallet: birch.address }, { amount: USDC + 1n }, { transferIndex: 1n }, { asset: USDBC }]) {
      assertProblem(await oracle.approve({ ...mistake, ...lie }), 404, "no_transfer");
      await expect(person.approveReturn({ ...mistake, ...lie })).to.be.rejectedWith(/Nothing was signed/);
    }
    expect([await oracle.client.returns(), await chain.operatorNonce()]).to.deep.equal([[], nonce]);
  });

  it("may be a Safe's", async () => {
    let safe;
    const own = await ownChain({ approverOf: async (admin) => (safe = await deploySafe(admin)).address });
    const oracle = await run(own);
    const mistake = await sendByMistake(own);
    const signature = await safe.sign(digestOf(own.domain, "Return", mistake));

    const args = ["approve-return", mistake.transferHash, "--confirm", ash.address, "--signature", signature];
    expect((await cli(args, { env: rolesSettings(own, oracle) })).stdout).to.match(/: returned\./);
  });

  it("outlives a restart while its wallet is frozen, and holds up no other", async () => {
    const first = await run();
    const [held, free] = [await sendByMistake(chain, { wallet: birch }), await sendByMistake(chain)];
    await freeze(birch);
    for (const mistake of [held, free]) await first.approve(mistake);
    await first.shows(free, "returned");
    await until(() => first.log.some((line) => /has frozen.*a return cannot be sent yet/.test(line)), "the reason");
    expect(await first.statusOf(held)).to.equal("returning");
    await first.stop();

    await freeze(birch, "unBlacklist");
    await (await run(chain, { database: first.settings.database })).shows(held, "returned");
  });

  it("is void once its signer is no longer the approver", async () => {
    const own = await ownChain();
    const oracle = await run(own);
    const mistake = await sendByMistake(own);
    await own.send(own.admin, own.usdc, "blacklist", ash.address);
    await oracle.approve(mistake);
    const rotation = { operator: operator.address, approver: stranger.address, nonce: 0, deadline: 2 ** 40 };
    const signatures = await Promise.all(
      [operator, approver].map((key) => sign(key, own.domain, "Rotation", rotation)),
    );
    await own.send(
      own.admin,
      own.escrow,
      "rotate",
      rotation.operator,
      rotation.approver,
      rotation.deadline,
      ...signatures,
    );
    await own.send(own.admin, own.usdc, "unBlacklist", ash.address);

    await oracle.shows(mistake, "awaiting_approval");
    expect((await oracle.approve(mistake, stranger)).status).to.equal(202);
    await oracle.shows(mistake, "returned");
  });

  it("is sent again after a reorg has taken its return out", async () => {
    const own = await ownChain();
    const oracle = await run(own);
    const before = await own.balanceOf(ash);
    const mistake = await sendByMistake(own);
    const snapshot = await own.rpc("evm_snapshot");
    await oracle.approve(mistake);
    await oracle.shows(mistake, "returned");

    await own.rpc("evm_revert", snapshot);
    await own.rpc("anvil_mine", toQuantity(3));
    await until(async () => (await own.balanceOf(ash)) === before, "the return, again");
    const blockNumber = String((await own.escrow.activity()).lastBlock);
    await until(
      async () => (await ask(oracle, "{ returns { blockNumber } }")).returns[0]?.blockNumber === blockNumber,
      "its new block",
    );
  });
});

it("the commands ask, list, warn of exchanges and sign only for the wallet named, and the books show it", async () => {
  const own = await ownChain();
  const oracle = await run(own);
  const env = { ...rolesSettings(own, oracle), ISLAND_DATABASE: oracle.settings.database };
  const { transferHash } = await sendByMistake(own);
  const said = async (...args) => {
    const { code, stdout, stderr } = await cli(args, { env });
    return `${code} ${stdout}${stderr}`;
  };

  expect(await said("approve-return")).to.match(/^0 No return is waiting/);
  expect(await said("return", transferHash)).to.match(/^0 [^]*awaiting_approval[^]*back to the exchange/);
  expect(await said("approve-return")).to.include(transferHash);
  expect(await said("approve-return", transferHash)).to.match(/^2 [^]*back to the exchange[^]*needs --confirm/);
  expect(await said("approve-return", transferHash, "--confirm", birch.address)).to.match(/^1 [^]*Nothing was signed/);
  expect(await said("approve-return", transferHash, "--confirm", ash.address, "--external")).to.match(
    /^0 [^]*The Return for/,
  );
  expect(await own.operatorNonce()).to.equal(0);
  expect(await said("approve-return", transferHash, "--confirm", ash.address)).to.match(/^0 [^]*: returned\./);
  expect(await said("approve-return", transferHash, "--confirm", ash.address)).to.match(/^1 .*returned already/);

  const books = JSON.parse((await cli(["report", "--json"], { env })).stdout);
  expect(books.returns).to.have.length(1);
  expect(books.returns[0]).to.include({ transferHash, wallet: ash.address, amount: "1000000" });
  expect([books.reconciliation.surplus, books.gasByCall.map(({ call }) => call)]).to.deep.equal(["0", ["return"]]);
  expect(await said("report", "--list", "returns")).to.match(new RegExp(`${ash.address},1000000,[^]*Returned`));
});

it("the audit fails each return that undid no transfer of that wallet", async () => {
  const own = await ownChain();
  await own.send(operator, own.escrow, "open", 1, USDC, referee.address);
  const deposit = await own.deposit(ash, 1);
  const mistake = await sendByMistake(own, { amount: 9n * USDC });
  const lies = [
    { wallet: birch.address, amount: USDC },
    { transferIndex: 1n, amount: USDC },
    { transferHash: deposit, transferIndex: 1n, amount: USDC },
    { transferHash: id("never mined"), amount: USDC },
    { transferHash: (await sendByMistake(own)).transferHash, amount: 2n * USDC },
    { transferHash: (await sendByMistake(own, { wallet: birch })).transferHash, amount: USDC },
  ];
  const hashes = [];
  for (const lie of lies) hashes.push(await returnDirectly(own, { ...mistake, ...lie }));
  await returnDirectly(own, await sendByMistake(own));

  const report = await audit(own);
  expect(report.checks.filter(({ status }) => status === "failed")).to.deep.equal([returnsCheck(report)]);
  expect(returnsCheck(report).details.map((line) => line.slice(3, 69))).to.deep.equal(hashes);
});

it("release 1 is served and audited, and every tool says that it cannot return", async () => {
  const old = await ownChain({ release: 1 });
  const oracle = await run(old);
  await oracle.settledGame();
  const mistake = await sendByMistake(old);

  assertProblem(await oracle.request(mistake), 409, "return_impossible", /release 1/);
  assertProblem(await oracle.approve(mistake), 409, "return_impossible");
  for (const name of ["return", "approve-return"]) {
    const { code, stderr } = await cli([name, mistake.transferHash], { env: rolesSettings(old, oracle) });
    expect(`${code} ${stderr}`).to.match(/^1 .*release 1, which cannot send back/);
  }
  expect(await audit(old)).to.include({ ok: true, release: 1 });
});

it("a surplus is told once for each mistake, and neither dust nor a return is news", () => {
  const causesAt = (surplus, returned = 0n) => {
    const funds = { block: 1, balance: USDC + surplus, owed: USDC, returned };
    return alertsOf({ funds, foreign: {}, games: [], failures: 0 }, 0, 0n, 0).map(
      ({ code, cause }) => `${code} ${cause}`,
    );
  };
  const [first] = causesAt(2n * USDC);

  expect(first).to.match(/^surplus/);
  expect([causesAt(0n), causesAt(99_999n)]).to.deep.equal([[], []]);
  expect([causesAt(2n * USDC + 1n), causesAt(USDC, USDC)]).to.deep.equal([[first], [first]]);
  expect(causesAt(2n * USDC, 2n * USDC))
    .to.have.length(1)
    .and.not.include(first);
});
