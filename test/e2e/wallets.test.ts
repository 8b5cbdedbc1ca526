// Smart wallets, deployed or not, and EIP-7702 accounts, wherever a signature is taken.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect } from "chai";
import { AbiCoder, concat, Interface, ZeroHash } from "ethers";
import { privateKeyToAccount } from "viem/accounts";
import { checkJoin, connect, createPlayer, signJoin } from "../../oracle/client/index.ts";
import { escrowAbi, escrowBytecode } from "../../oracle/escrow/contract.ts";
import { house, keyOf, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { embed } from "../support/embedded.ts";
import { afterTest } from "../support/lifetime.ts";
import { digestOf, pathOf, resultOf, seatsOf, sign } from "../support/messages.ts";
import { assertProblem, chainSettings } from "../support/oracle.ts";
import { on, rpcError, startProxy } from "../support/proxy.ts";
import { authorize, holds, newAgent, postDeposit } from "../support/relay.ts";
import { delegate, delegateToSafe, ERC6492_SUFFIX, newContractWallet, wrap } from "../support/wallets.ts";

const chain = await startChain();
const oracle = await embed(chain, { operator: privateKeyToAccount(operator.privateKey), relay: {} });
after(() => oracle.stop().then(chain.stop));

const rpc = await connect({ rpcUrls: [chain.url] });
const deployment = { chainId: chain.chainId, escrow: chain.address };
const playerOf = (account) => createPlayer({ chain: rpc, escrow: chain.address, account });
const issuer = (...call) => chain.send(chain.admin, chain.usdc, ...call);
const newGame = async () => (await oracle.openGame([])).gameId;
const relay = async (wallet, gameId) => postDeposit(oracle, gameId, await authorize(chain, wallet, gameId));

/** The token has no `isValidSignature`, so it does for a delegate that lacks one. */
async function withMuteDelegate() {
  const key = await newAgent(chain);
  await delegate(chain, key, chain.token);
  return key;
}

/** A deployed wallet with a signer whom only the wrapper's call makes an owner, as a Base Account adds a new passkey. */
async function withPendingOwner() {
  const wallet = await newContractWallet(chain);
  const newcomer = keyOf(`newcomer of ${wallet.address}`);
  const data = await wallet.signedCall(
    new Interface(["function addOwnerWithThreshold(address,uint256)"]).encodeFunctionData("addOwnerWithThreshold", [
      newcomer.address,
      1,
    ]),
  );
  return {
    address: wallet.address,
    sign: async (digest) => wrap(wallet.address, data, await wallet.signBare(digest, newcomer)),
  };
}

describe("a relayed deposit", () => {
  it("is sent bare, whatever its wrapper weighs, and the other spellings are repeats", async () => {
    const [gameId, wallet] = [await newGame(), await newContractWallet(chain)];
    const bare = await authorize(chain, { ...wallet, sign: wallet.signBare }, gameId);
    const heavy = wrap(wallet.factory, `0x${"ab".repeat(3000)}`, bare.signature);
    const usual = wrap(wallet.factory, wallet.factoryData, bare.signature);
    const statuses = [];
    for (const signature of [heavy, bare.signature, usual, wrap(wallet.factory, "0x", usual)])
      statuses.push((await postDeposit(oracle, gameId, { ...bare, signature })).status);
    expect(statuses).to.deep.equal([202, 200, 200, 200]);

    const { deposits } = await oracle.reach(gameId, holds(wallet));
    const sent = chain.escrow.interface.parseTransaction(
      await chain.provider.getTransaction(deposits[0].transactionHash),
    );
    expect(sent.args.signature).to.equal(bare.signature);
  });

  it("takes a wrapped signature from the client, and over MCP", async () => {
    const gameId = await newGame();
    const [first, second] = [await newContractWallet(chain), await newContractWallet(chain)];
    await playerOf(first).deposit({ gameId, maxBuyIn: USDC, relay: { url: oracle.url } });
    const mcp = new Client({ name: "agent", version: "1" });
    await mcp.connect(new StreamableHTTPClientTransport(new URL(`${oracle.url}/mcp`)));
    afterTest(() => mcp.close());
    const body = await authorize(chain, second, gameId);
    const answer = await mcp.callTool({ name: "relay_deposit", arguments: { gameId: String(gameId), ...body } });
    expect(answer.structuredContent.repeat).to.equal(false);
    await oracle.reach(gameId, (game) => holds(first)(game) && holds(second)(game));
  });

  it("refuses a broken wrapper, and another wallet's signature, as bad signatures", async () => {
    const gameId = await newGame();
    const other = await newContractWallet(chain, { deployed: false });
    const pastTheEnd = AbiCoder.defaultAbiCoder().encode(
      ["address", "uint256", "uint256"],
      [other.factory, 96, 2n ** 255n],
    );
    for (const deployed of [true, false]) {
      const { address } = await newContractWallet(chain, { deployed });
      for (const sign of [other.sign, () => ERC6492_SUFFIX, () => concat([pastTheEnd, ZeroHash, ERC6492_SUFFIX])])
        assertProblem(await relay({ address, sign }, gameId), 401, "bad_signature");
    }
  });

  it("tells a wallet that is not deployed of two ways in, and both work", async () => {
    const gameId = await newGame();
    const patient = await newContractWallet(chain, { deployed: false });
    const body = await authorize(chain, patient, gameId);
    const { hint } = assertProblem(
      await postDeposit(oracle, gameId, body),
      409,
      "wallet_not_deployed",
      /not deployed yet/,
    );
    expect(hint).to.match(/approve.*deposit.*post this again/);
    await patient.deploy();
    expect((await postDeposit(oracle, gameId, body)).status).to.equal(202);

    const direct = await newContractWallet(chain, { deployed: false });
    await playerOf(direct).deposit({ gameId, maxBuyIn: USDC });
    await oracle.reach(gameId, (game) => holds(patient)(game) && holds(direct)(game));
  });

  it("tells a deployed wallet that its signer is not on chain yet", async () => {
    const answer = await relay(await withPendingOwner(), await newGame());
    assertProblem(answer, 409, "wallet_not_updated", /update/);
  });

  it("tells an EIP-7702 account that its delegate is the cause, and of the way that works", async () => {
    const [gameId, key] = [await newGame(), await withMuteDelegate()];
    assertProblem(await relay(key, gameId), 409, "delegate_refuses", /EIP-7702.*isValidSignature/);
    const forged = { address: key.address, signingKey: stranger.signingKey };
    assertProblem(await relay(forged, gameId), 401, "bad_signature", /EIP-7702 delegate/);

    const env = { ...chainSettings(chain), ISLAND_ORACLE_URL: oracle.url, ISLAND_PLAYER_KEY: key.privateKey };
    const { stderr } = await cli(["deposit", gameId, "--max", 1, "--relay"], { env });
    expect(stderr).to.match(/EIP-7702.*transaction of your own/);
    await chain.giveEth(key);
    await playerOf(privateKeyToAccount(key.privateKey)).deposit({ gameId, maxBuyIn: USDC });
    expect((await oracle.verdict(key)).ok).to.equal(true);
  });

  it("takes an EIP-7702 account's signature that its delegate accepts", async () => {
    const [gameId, account] = [await newGame(), await delegateToSafe(chain, await newAgent(chain))];
    expect((await relay(account, gameId)).status).to.equal(202);
    await oracle.reach(gameId, holds(account));
  });
});

describe("a Join", () => {
  const join = { gameId: 7n, handle: "ash@example.com" };
  const digest = digestOf(chain.domain, "Join", join);
  const passes = async ({ address }, signature, changes = {}, connection = rpc) =>
    (await checkJoin({ ...deployment, chain: connection }, { ...join, wallet: address, signature, ...changes })).ok;

  it("passes for a smart wallet before and after its deployment, and only for its own handle and address", async () => {
    const wallet = await newContractWallet(chain, { deployed: false });
    const other = await newContractWallet(chain, { deployed: false });
    const signature = await signJoin(deployment, wallet, join);
    const borrowed = wrap(wallet.factory, wallet.factoryData, await other.signBare(digest));
    const outcomes = async () => [
      await passes(wallet, signature),
      await passes(wallet, signature, { handle: "elm@example.com" }),
      await passes(wallet, borrowed),
      await passes(other, signature),
      await passes(stranger, signature),
    ];
    expect(await outcomes()).to.deep.equal([true, false, false, false, false]);
    expect(await wallet.isDeployed()).to.equal(false);
    await wallet.deploy();
    expect(await outcomes()).to.deep.equal([true, false, false, false, false]);
    expect(await passes(wallet, await wallet.signBare(digest))).to.equal(true);
  });

  it("passes for a signer whom the wrapper's call adds", async () => {
    const wallet = await withPendingOwner();
    expect(await passes(wallet, await wallet.sign(digest))).to.equal(true);
  });

  it("passes for an EIP-7702 account by its key or by its delegate", async () => {
    const [mute, key] = [await withMuteDelegate(), await newAgent(chain)];
    const account = await delegateToSafe(chain, key);
    const by = (signer) => sign(signer, chain.domain, "Join", join);
    expect([
      await passes(mute, await by(mute)),
      await passes(key, await by(key)),
      await passes(key, await account.sign(digest)),
    ]).to.deep.equal([true, true, true]);
    expect([await passes(mute, await by(stranger)), await passes(key, await by(stranger))]).to.deep.equal([
      false,
      false,
    ]);
  });

  it("fails for the precompile that echoes the question", async () => {
    const identity = { address: `0x${"4".padStart(40, "0")}` };
    expect(await passes(identity, "0x")).to.equal(false);
    expect(await passes(identity, wrap(identity.address, "0x", "0x"))).to.equal(false);
  });

  it("throws rather than say no, where the provider refuses the deployless call", async () => {
    const proxy = await startProxy(chain.url);
    afterTest(proxy.stop);
    proxy.faults = [
      on("eth_call", (call, next) => (call.params[0].to ? next(call) : rpcError(-32603, "internal error"))),
    ];
    const wallet = await newContractWallet(chain, { deployed: false });
    await expect(
      passes(wallet, await wallet.sign(digest), {}, await connect({ rpcUrls: [proxy.url] })),
    ).to.be.rejectedWith(/internal error/);
  });
});

describe("refusals and wrapped signatures", () => {
  it("USDC's refusal of a deposit, a refund or a claim is named", async () => {
    const [held, credited, fresh] = [await newGame(), await newGame(), await newGame()];
    const key = players[5];
    const player = playerOf(privateKeyToAccount(key.privateKey));
    for (const gameId of [held, credited]) await chain.deposit(key, gameId);
    await issuer("blacklist", key.address);
    await oracle.accept(referee, "Cancel", { gameId: credited, reason: "" });
    await oracle.reach(credited, ({ payouts }) => payouts.length === 1);

    async function allRefused(code, causes) {
      const message = `USDC refuses the transfer, because ${causes}.`;
      await expect(player.deposit({ gameId: fresh, maxBuyIn: USDC })).to.be.rejectedLike({ code, message });
      await expect(player.refund(held)).to.be.rejectedLike({ code, message });
      await expect(player.claim()).to.be.rejectedLike({ code, message });
      expect(assertProblem(await relay(key, fresh), 409, code).detail).to.equal(message);
    }
    await allRefused("wallet_frozen", `the wallet ${key.address} is frozen`);
    await issuer("pause");
    await allRefused("token_paused", `the token is paused and the wallet ${key.address} is frozen`);
    await issuer("unBlacklist", key.address);
    await allRefused("token_paused", "the token is paused");
    await issuer("blacklist", chain.address);
    await issuer("unpause");
    await allRefused("wallet_frozen", `the escrow ${chain.address} is frozen`);
    await issuer("unBlacklist", chain.address);
  });

  it("a freeze that comes between the approval and the deposit is named too", async () => {
    const [gameId, key] = [await newGame(), await newAgent(chain)];
    await chain.giveEth(key);
    const account = privateKeyToAccount(key.privateKey);
    const signTransaction = (transaction) =>
      issuer("blacklist", key.address).then(() => account.signTransaction(transaction));
    await expect(playerOf({ ...account, signTransaction }).deposit({ gameId, maxBuyIn: USDC })).to.be.rejectedLike({
      code: "wallet_frozen",
    });
  });

  it("an approver that wraps its signatures counts once it is deployed, and not before", async () => {
    const otherOperator = keyOf("other operator");
    const approver = await newContractWallet(chain, { deployed: false });
    const address = await chain.deploy(
      escrowAbi,
      escrowBytecode,
      chain.token,
      house.address,
      otherOperator.address,
      approver.address,
    );
    const other = { ...chain, address, domain: { ...chain.domain, verifyingContract: address } };
    await chain.giveEth(otherOperator);
    const served = await embed(other, { operator: privateKeyToAccount(otherOperator.privateKey), relay: {} });
    afterTest(served.stop);

    const { gameId } = await served.openGame([]);
    const message = { gameId, resultHash: ZeroHash };
    const signature = await sign(approver, other.domain, "Void", message);
    const env = { ...chainSettings(other), ISLAND_ORACLE_URL: served.url };
    const voidIt = () => cli(["void", gameId, "--yes", "--signature", signature], { env });
    assertProblem(await served.post(pathOf("Void", gameId), { message, signature }), 409, "wallet_not_deployed");
    expect((await voidIt()).stderr).to.match(/is not deployed.*Nothing was sent/);
    await approver.deploy();
    expect((await voidIt()).code).to.equal(0);
    expect((await served.game(gameId)).status).to.equal("cancelled");

    const [table, winner] = [await served.openGame([]), await newContractWallet(chain)];
    const id = table.gameId;
    await createPlayer({ chain: rpc, escrow: address, account: winner }).deposit({ gameId: id, maxBuyIn: USDC });
    const seats = seatsOf([winner]);
    await served.accept(referee, "Roster", { gameId: id, revision: 1, seats });
    await served.reach(id, "locked");
    const { proposal } = await served.accept(referee, "Result", resultOf(id, seats));
    await served.accept(approver, "Settlement", proposal.typedData.message);
    await served.reach(id, "settled");
    expect(await chain.balanceOf(winner)).to.equal(900_000n);
    const stored = (await served.get(`/v1/games/${id}/receipt`)).body.messages.at(-1);
    expect(stored.signature).to.equal(await approver.signBare(stored.digest));
  });
});
