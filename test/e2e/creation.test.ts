// How an escrow was created, as `audit`, `receipt verify` and `deposit` each judge it.
import { gunzipSync } from "node:zlib";
import { expect } from "chai";
import { concat, getAddress, getBytes, id, toBeHex, toQuantity } from "ethers";
import { custom } from "viem";
import { auditEscrow, connect, parseReceipt, verifyReceipt } from "../../oracle/audit/index.ts";
import { checkOffer } from "../../oracle/client/index.ts";
import { escrowBytecode } from "../../oracle/protocol/generated/escrow.ts";
import { RELEASES } from "../../oracle/protocol/generated/releases.ts";
import { clientOf } from "../../oracle/rpc/client.ts";
import { NETWORKS } from "../../oracle/rpc/networks.ts";
import { deployCreateCall, deployMultiSend, deploySafe, signSafeCall } from "../contracts/support/safe.ts";
import { approver, house, keyOf, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { rangeCap } from "../support/faults.ts";
import { allowance, constructorArguments, credit, forgedCreationCode, unpaidDeposit } from "../support/forgery.ts";
import { digestOf, sign } from "../support/messages.ts";
import { on, rpcError, startProxy } from "../support/proxy.ts";

const chain = await startChain();
const { admin, usdc } = chain;
const [safe, outerSafe] = [await deploySafe(admin), await deploySafe(admin)];
const createCall = await deployCreateCall(admin);
const batch = await deployMultiSend(admin);

const setup = [chain.token, house.address, operator.address, approver.address];
const genuine = concat([escrowBytecode, constructorArguments(...setup)]);
const forged = (instructions) => concat([forgedCreationCode(instructions), constructorArguments(...setup)]);
const withCredit = forged(credit(stranger.address, USDC));

/** A node that has no state but that of its head. */
const pruned = async (call, next) => {
  const at = { eth_getCode: call.params[1], eth_getProof: call.params[2] }[call.method] ?? "latest";
  return at === "latest" ? next(call) : rpcError(-32000, "missing trie node");
};

/** anvil keeps zeroed slots in a storage root. A real node's is that of a copy which never had them. */
const realRoot = on("eth_getProof", async (call, next) => {
  const state = JSON.parse(gunzipSync(getBytes(await chain.rpc("anvil_dumpState"))));
  const copy = keyOf(`a copy of ${call.params[0]}`).address;
  for (const [slot, word] of Object.entries(state.accounts[call.params[0].toLowerCase()].storage))
    if (BigInt(word) !== 0n) await chain.rpc("anvil_setStorageAt", copy, slot, word);
  const [{ result }, { storageHash }] = [await next(call), await chain.rpc("eth_getProof", copy, [], "latest")];
  expect(storageHash).to.not.equal(result.storageHash);
  return { result: { ...result, storageHash } };
});

const proxies = [];
after(() => (proxies.forEach((proxy) => proxy.stop()), chain.stop()));

/** A provider with `faults`, by its URL and as a browser wallet passes it on. */
async function provider(...faults) {
  const proxy = Object.assign(await startProxy(chain.url), { faults });
  proxies.push(proxy);
  async function request({ method, params = [] }) {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    const { result, error } = await (await fetch(proxy.url, { method: "POST", body })).json();
    if (error) throw error;
    return result;
  }
  const network = NETWORKS.local;
  const wallet = { network, client: clientOf(network, custom({ request })), failOver() {} };
  return { proxy, wallet, rpc: await connect({ rpcUrls: [proxy.url] }) };
}

let salts = 0;
const through = (name, delegate, ...args) => ({
  to: createCall.target,
  data: createCall.interface.encodeFunctionData(name, [0, ...args]),
  delegate,
});
const create = (code, delegate = false) => through("performCreate", delegate, code);
const create2 = (code, delegate = false) => through("performCreate2", delegate, code, id(String(++salts)));
const bySafe = (call, from = safe) => signSafeCall(from, admin, call);
/** A call that does nothing, and has the genuine creation in its calldata. */
const decoy = (call) => ({ to: stranger.address, data: call.data });

/** Sends a transaction, and opens game 1 on the first escrow that it creates. */
async function deployBy({ to, data }) {
  const hash = await chain.rpc("eth_sendTransaction", { from: admin.address, to, data, gas: toQuantity(16_000_000) });
  const { logs } = await chain.receiptOf(hash);
  const address = getAddress(logs.find(({ topics }) => topics[0] === id("Rotated(address,address)")).address);
  const escrow = chain.escrow.attach(address);
  const opening = await chain.send(operator, escrow, "open", 1, USDC, referee.address);
  const domain = { ...chain.domain, verifyingContract: address };

  const message = { gameId: "1", buyIn: String(USDC) };
  const signature = await sign(referee, domain, "Open", message);
  const receipt = parseReceipt({
    ...message,
    version: 1,
    chainId: chain.chainId,
    escrow: address,
    token: chain.token,
    referee: referee.address,
    status: "open",
    pot: "0",
    resultHash: null,
    deposits: [],
    payouts: [],
    messages: [
      { type: "Open", message, digest: digestOf(domain, "Open", message), signer: referee.address, signature },
    ],
    transactions: [{ kind: "open", hash: opening }],
    keys: [{ operator: operator.address, approver: approver.address, transactionHash: hash }],
  });
  return { address, escrow, domain, hash, receipt };
}

const offer = (rpc, { address }, gameId = 1n, pins = {}) =>
  checkOffer({ chain: rpc, escrow: address, ...pins }, { gameId, maxBuyIn: USDC });

/** What each of the three says of the constructor. */
async function verdicts(rpc, deployed) {
  const [audited, verified, offered] = await Promise.all([
    auditEscrow({ chain: rpc, escrow: deployed.address }),
    verifyReceipt({ chain: rpc, receipt: deployed.receipt }),
    offer(rpc, deployed).catch((error) => error),
  ]);
  const said = ({ checks }) => checks.find(({ name }) => name === "constructor").details.join(" ");
  return { oks: [audited.ok, verified.ok, !(offered instanceof Error)], said: [audited, verified].map(said), offered };
}

async function assertPasses(rpc, deployed, established) {
  const { oks, said, offered } = await verdicts(rpc, deployed);
  expect(oks, `${said} ${offered.stack}`).to.deep.equal([true, true, true]);
  for (const line of said) expect(line).to.match(established);
}

async function assertFails(rpc, deployed, cause) {
  const { oks, said, offered } = await verdicts(rpc, deployed);
  expect([...oks, offered.name]).to.deep.equal([false, false, false, "BytecodeMismatch"]);
  for (const line of [...said, offered.message]) expect(line).to.match(cause);
}

const archive = await provider();
const ordinary = await provider(pruned, rangeCap(10, "alchemy"));
const [BY_ADDRESS, BY_STORAGE] = [/own constructor created it/, /storage holds only what its events account for/];

describe("a deployment from a Safe", () => {
  for (const [name, way, established] of [
    ["performCreate2", create2, BY_ADDRESS],
    ["performCreate", create, BY_STORAGE],
  ]) {
    for (const delegate of [false, true]) {
      const how = `${name} by ${delegate ? "delegatecall" : "call"}`;

      it(`passes with ${how}, alone or in a MultiSend`, async () => {
        await assertPasses(archive.rpc, await deployBy(await bySafe(way(genuine, delegate))), established);
        const calls = batch({ to: house.address, data: "0x01" }, way(genuine, delegate), way("0x00", delegate));
        await assertPasses(archive.rpc, await deployBy(await bySafe(calls)), established);
      });

      it(`fails with ${how} over prepared storage, beside a decoy`, async () => {
        const calls = batch(decoy(way(genuine, delegate)), way(withCredit, delegate));
        const deployed = await deployBy(await bySafe(calls));
        expect(await deployed.escrow.creditOf(stranger.address)).to.equal(USDC);
        await assertFails(archive.rpc, deployed, /storage (may have been|was) prepared/);
      });
    }

    it(`passes with ${name} where another contract passes the Safe's transaction on`, async () => {
      const deployed = await deployBy(await bySafe(await bySafe(way(genuine, true)), outerSafe));
      await assertPasses(archive.rpc, deployed, established);
    });
  }

  it("passes where the Safe calls a bare CREATE2 factory", async () => {
    const call = { to: "0x4e59b44847b379578588920cA78FbF26c0B4956C", data: concat([id("salt"), genuine]) };
    await assertPasses(archive.rpc, await deployBy(await bySafe(batch(call))), BY_ADDRESS);
  });

  it("fails where the constructor reported a deposit that nobody paid, with the storage to match", async () => {
    const code = forged(unpaidDeposit(stranger.address, operator.address, approver.address));
    const deployed = await deployBy(await bySafe(batch(decoy(create(genuine)), create(code, true))));
    expect(await deployed.escrow.refundable(7, stranger.address)).to.equal(true);
    await assertFails(archive.rpc, deployed, /storage (may have been|was) prepared/);
  });

  it("fails where a genuine escrow is really created beside the forged one", async () => {
    const deployed = await deployBy(await bySafe(batch(create(withCredit, true), create(genuine, true))));
    await assertFails(ordinary.rpc, deployed, /storage was prepared/);
  });

  it("fails for a foreign constructor under CREATE2, though it changed nothing", async () => {
    const deployed = await deployBy(await bySafe(batch(decoy(create2(genuine)), create2(forged("")))));
    await assertFails(archive.rpc, deployed, /did not create/);
  });

  it("fails where the constructor left an allowance in the token, and nothing in its own storage", async () => {
    const code = forged(allowance(chain.token, stranger.address));
    const deployed = await deployBy(await bySafe(batch(decoy(create(genuine)), create(code, true))));
    expect(await usdc.allowance(deployed.address, stranger.address)).to.be.above(0n);
    await assertFails(archive.rpc, deployed, /allowance/);
  });

  it("fails where the prepared credit has been claimed, and left no trace in the storage", async () => {
    const deployed = await deployBy(await bySafe(batch(decoy(create(genuine)), create(withCredit, true))));
    await chain.send(admin, usdc, "mint", deployed.address, USDC);
    await chain.send(admin, deployed.escrow, "claim", stranger.address);
    await assertFails(ordinary.rpc, deployed, /storage was prepared/);
  });

  for (const { version, creationCode } of RELEASES)
    it(`passes with performCreate on a pruned node, after every call of release ${version}, and fails for one slot more`, async () => {
      const deployed = await deployBy(
        await bySafe(create(concat([creationCode, constructorArguments(...setup)]), true)),
      );
      const { escrow, domain } = deployed;
      const operate = (...call) => chain.send(operator, escrow, ...call);
      const table = players.slice(0, 3);
      const [ash, birch, cedar] = table.map(({ address }) => address);
      for (const wallet of table) await chain.send(wallet, usdc, "approve", deployed.address, 9n * USDC);
      for (const gameId of [2, 3, 4, 5]) {
        await operate("open", gameId, USDC, referee.address);
        for (const wallet of table) await chain.send(wallet, escrow, "deposit", gameId);
        if (gameId < 5) await operate("lock", gameId, [ash, birch]);
      }
      for (const wallet of [ash, birch]) await chain.send(admin, usdc, "blacklist", wallet);
      const settlement = { gameId: 2, winners: [ash], prize: 1_800_000n, fee: 200_000n, resultHash: id("") };
      await operate("settle", 2, [ash], id(""), await sign(approver, domain, "Settlement", settlement));
      await operate("cancel", 3);
      await operate("refundFor", 3, [ash, birch, cedar]);
      for (const wallet of [ash, birch]) await chain.send(admin, usdc, "unBlacklist", wallet);
      await operate("claim", birch);
      if (version > 1) {
        const transferHash = await chain.send(table[2], usdc, "transfer", deployed.address, USDC);
        const mistake = { transferHash, transferIndex: 0, asset: chain.token, wallet: cedar, amount: USDC };
        await operate("returnTransfer", ...Object.values(mistake), await sign(approver, domain, "Return", mistake));
      }
      const rotation = { operator: operator.address, approver: stranger.address, nonce: 0, deadline: 2 ** 40 };
      const signatures = await Promise.all([operator, approver].map((key) => sign(key, domain, "Rotation", rotation)));
      await operate("rotate", rotation.operator, rotation.approver, rotation.deadline, ...signatures);

      await assertPasses(ordinary.rpc, deployed, BY_STORAGE);
      expect(
        (await offer((await provider(pruned, rangeCap(10, "alchemy"), realRoot)).wallet, deployed)).buyIn,
      ).to.equal(USDC);
      await chain.rpc("anvil_setStorageAt", deployed.address, id("anywhere"), toBeHex(1, 32));
      await assertFails((await provider(pruned)).rpc, deployed, /storage was prepared/);
    });

  it("is neither passed nor accused where the provider gives no proof of storage", async () => {
    const deployed = await deployBy(await bySafe(create(genuine)));
    const { rpc } = await provider(on("eth_getProof", () => rpcError(-32601, "the method does not exist")));
    const unfinished = { name: "ChainError", message: /takes eth_getProof.*does not exist/ };
    await Promise.all([
      expect(offer(rpc, deployed)).to.be.rejectedLike(unfinished),
      expect(auditEscrow({ chain: rpc, escrow: deployed.address })).to.be.rejectedLike(unfinished),
    ]);
  });
});

describe("deposit", () => {
  it("pays nothing into prepared storage, as a command or through a browser wallet", async () => {
    const deployed = await deployBy({ data: withCredit });
    const [{ address, privateKey }] = players;
    const nonce = await chain.provider.getTransactionCount(address);
    const env = { ISLAND_RPC_URL: chain.url, ISLAND_ESCROW: deployed.address, ISLAND_PLAYER_KEY: privateKey };
    const { code, stderr } = await cli(["deposit", 1, "--max", 1], { env });
    expect(stderr).to.match(/storage may have been prepared/);
    expect([code, await chain.provider.getTransactionCount(address)]).to.deep.equal([1, nonce]);
    await expect(offer(ordinary.wallet, deployed)).to.be.rejectedLike({ name: "BytecodeMismatch" });
  });

  it("reads the creation from its block where the node has dropped its index of transactions", async () => {
    const dropped = ["eth_getTransactionByHash", "eth_getTransactionReceipt"].map((name) =>
      on(name, () => ({ result: null })),
    );
    const { rpc } = await provider(...dropped);
    for (const deployed of [await deployBy({ data: genuine }), await deployBy(await bySafe(create(genuine)))])
      expect((await offer(rpc, deployed, 1n, { deploymentTransaction: deployed.hash })).buyIn).to.equal(USDC);
  });

  it("does not believe the transaction that it is given", async () => {
    const [honest, prepared] = [await deployBy({ data: genuine }), await deployBy({ data: withCredit })];
    await expect(offer(archive.rpc, prepared, 1n, { deploymentTransaction: honest.hash })).to.be.rejectedWith(
      /did not create/,
    );
  });

  describe("on a long history under a cap of 10 blocks", () => {
    const GAMES = 30;
    const [inOrder, atRandom] = [BigInt(GAMES), BigInt(id("a game"))];
    let history;
    async function longHistory() {
      const deployed = await deployBy({ data: genuine });
      for (let gameId = 2; gameId <= GAMES; gameId++) {
        await chain.rpc("anvil_mine", toQuantity(10), 1);
        await chain.send(operator, deployed.escrow, "open", gameId, USDC, referee.address);
      }
      await chain.rpc("anvil_mine", toQuantity(10), 1);
      await chain.send(operator, deployed.escrow, "open", atRandom, USDC, referee.address);
      return deployed;
    }

    /** How many times the check of a game searches the logs. */
    async function searches({ proxy, ...ways }, way, gameId, pins) {
      const deployed = await (history ??= longHistory());
      proxy.calls = [];
      expect((await offer(ways[way], deployed, gameId, pins?.(deployed))).gameId).to.equal(gameId);
      return proxy.callsTo("eth_getLogs").length;
    }
    const cap = rangeCap(10, "alchemy");

    for (const way of ["rpc", "wallet"]) {
      it(`skips it where the node has old state, by ${way}`, async () => {
        expect(await searches(await provider(cap), way, atRandom)).to.be.below(10);
      });

      it(`skips it on a pruned node where the games are numbered in order, by ${way}`, async () => {
        expect(await searches(await provider(pruned, cap), way, inOrder)).to.be.below(10);
      });

      it(`walks it where nothing else leads to the creation, and only once, by ${way}`, async () => {
        const node = await provider(pruned, cap);
        expect(await searches(node, way, atRandom)).to.be.at.least(GAMES);
        expect(await searches(node, way, atRandom)).to.equal(1);
      });
    }

    it("skips it where the deployment's transaction is named", async () => {
      const pins = ({ hash }) => ({ deploymentTransaction: hash });
      expect(await searches(await provider(pruned, cap), "rpc", atRandom, pins)).to.equal(1);
    });
  });
});
