// Transactions that the operator signed for one state of the chain, and that were mined in another.
import { expect } from "chai";
import { id, ZeroHash } from "ethers";
import { auditEscrow, connect, parseReceipt, verifyReceipt } from "../../oracle/audit/index.ts";
import { createOracleClient } from "../../oracle/client/oracle.ts";
import { approver, keyOf, operator, players, referee, startChain } from "../support/chain.ts";
import { embedWithKey } from "../support/embedded.ts";
import { digestOf, sign, toJson } from "../support/messages.ts";
import { on, startProxy } from "../support/proxy.ts";
import { until } from "../support/wait.ts";

const chain = await startChain();
const proxy = await startProxy(chain.url);
const oracle = await embedWithKey(chain, { rpcUrls: [proxy.url] });
after(() => oracle.stop().then(chain.stop).then(proxy.stop));

const { escrow, domain } = chain;
const [ash, birch] = players;
const connected = await connect({ rpcUrls: [chain.url] });
const client = createOracleClient({ url: oracle.url });
const refunded = (gameId, count) => oracle.reach(gameId, ({ payouts }) => payouts.length === count);

const signed = async (key, type, message) => ({
  type,
  message: JSON.parse(toJson(message)),
  digest: digestOf(domain, type, message),
  signer: key.address,
  signature: await sign(key, domain, type, message),
});

/** Holds back the transaction that the oracle signs for a message until `meanwhile` is done. */
async function overtake(key, type, message, meanwhile) {
  const { promise, resolve } = Promise.withResolvers();
  Object.assign(proxy, {
    calls: [],
    faults: [on("eth_sendRawTransaction", (call, next) => promise.then(() => next(call)))],
  });
  await oracle.accept(key, type, message);
  await until(() => proxy.callsTo("eth_sendRawTransaction").length > 0, "the oracle's transaction");
  await meanwhile();
  resolve();
}

/** What `audit` and `receipt verify` hold against one game, after `edit` has changed its messages. */
async function faultsOf(gameId, edit = (messages) => messages) {
  const { body } = await oracle.get(`/v1/games/${gameId}/receipt`);
  const receipt = parseReceipt({ ...body, messages: edit(body.messages) });
  const source = {
    async *messages(gameIds) {
      for await (const game of client.messages(gameIds)) yield game.gameId === gameId ? receipt : game;
    },
  };
  const audited = await auditEscrow({ chain: connected, escrow: chain.address, oracle: source });
  const verified = await verifyReceipt({ chain: connected, receipt });
  const faults = ({ checks }) => checks.flatMap(({ status, details }) => (status === "failed" ? details : []));
  return { audit: faults(audited).filter((line) => line.includes(`game ${gameId} `)), receipt: faults(verified) };
}

async function assertFaults(gameId, expected, edit) {
  for (const faults of Object.values(await faultsOf(gameId, edit))) {
    expect(faults.length, faults.join("\n")).to.equal(expected.length);
    expected.forEach((pattern, i) => expect(faults[i]).to.match(pattern));
  }
}

describe("a Release", () => {
  const releaseOf = ({ gameId, depositTransactions: [depositTransaction] }) => ({
    gameId,
    wallet: ash.address,
    depositTransaction,
  });
  async function redeposit(gameId) {
    await chain.send(ash, escrow, "refund", gameId);
    await chain.deposit(ash, gameId);
  }
  const refundAlone = (gameId, wallet) => chain.send(operator, escrow, "refundFor", gameId, [wallet.address]);
  const unreleased = (hash) => new RegExp(`In ${hash}, .*with no Release`);

  it("explains the refund that landed on a later deposit, and no second one", async () => {
    const game = await oracle.openGame([ash]);
    const { gameId } = game;
    await overtake(referee, "Release", releaseOf(game), () => redeposit(gameId).then(() => redeposit(gameId)));
    await refunded(gameId, 3);
    await assertFaults(gameId, []);

    await chain.deposit(ash, gameId);
    const hash = await refundAlone(gameId, ash);
    await refunded(gameId, 4);
    await assertFaults(gameId, [unreleased(hash)]);
    await assertFaults(gameId, [unreleased(hash)], (messages) => [...messages, messages.at(-1)]);
  });

  it("explains nothing more once its own deposit was refunded", async () => {
    const game = await oracle.openGame([ash]);
    await oracle.accept(referee, "Release", releaseOf(game));
    await refunded(game.gameId, 1);
    await chain.deposit(ash, game.gameId);
    const hash = await refundAlone(game.gameId, ash);
    await refunded(game.gameId, 2);
    await assertFaults(game.gameId, [unreleased(hash)]);
  });

  it("explains no refund of an earlier deposit or of another wallet, and none if it names no deposit", async () => {
    const { gameId } = await oracle.openGame([ash, birch]);
    const early = await refundAlone(gameId, ash);
    const depositTransaction = await chain.deposit(ash, gameId);
    await chain.send(ash, escrow, "refund", gameId);
    const other = await refundAlone(gameId, birch);
    await oracle.accept(referee, "Release", { gameId, wallet: ash.address, depositTransaction });
    await refunded(gameId, 3);
    const stray = await signed(referee, "Release", { gameId, wallet: birch.address, depositTransaction: id("none") });
    await assertFaults(gameId, [unreleased(early), unreleased(other)], (messages) => [...messages, stray]);
  });
});

describe("an approver who is rotated out", () => {
  let current = approver;
  async function rotate() {
    const nonce = await escrow.rotationNonce();
    const next = keyOf(`approver ${nonce}`);
    const rotation = { operator: operator.address, approver: next.address, nonce, deadline: 2 ** 40 };
    const signatures = await Promise.all([operator, current].map((key) => sign(key, domain, "Rotation", rotation)));
    await chain.send(chain.admin, escrow, "rotate", operator.address, next.address, rotation.deadline, ...signatures);
    current = next;
  }
  const late = (key) => new RegExp(`on the Void of ${key.address}, who had been replaced as approver in 0x`);

  it("still explains a cancel that was mined before the rotation", async () => {
    const { gameId } = await oracle.lockedGame([ash, birch]);
    await oracle.accept(current, "Void", { gameId, resultHash: ZeroHash });
    await refunded(gameId, 2);
    await rotate();
    await assertFaults(gameId, []);
  });

  it("explains no later cancel, whether of a game or of a draw", async () => {
    const { gameId, resultHash } = await oracle.proposedGame([ash, birch], { winners: [] });
    const old = current;
    await rotate();
    await chain.send(operator, escrow, "cancel", gameId);
    await refunded(gameId, 2);
    for (const hash of [ZeroHash, resultHash]) {
      const voided = await signed(old, "Void", { gameId, resultHash: hash });
      await assertFaults(gameId, [late(old)], (messages) => [...messages, voided]);
    }
  });

  it("leaves a cancel that the rotation overtook unexplained, until the new approver signs a Void too", async () => {
    const { gameId } = await oracle.lockedGame([ash, birch]);
    const [old, message] = [current, { gameId, resultHash: ZeroHash }];
    await overtake(old, "Void", message, rotate);
    await refunded(gameId, 2);
    await assertFaults(gameId, [late(old)]);
    await oracle.accept(current, "Void", message);
    await assertFaults(gameId, []);
  });

  it("is not the approver of a later payout in its receipt", async () => {
    const { gameId, settlement } = await oracle.proposedGame([ash, birch]);
    const stale = await signed(current, "Settlement", settlement);
    await rotate();
    await oracle.accept(current, "Settlement", settlement);
    await oracle.reach(gameId, "settled");
    await assertFaults(gameId, []);
    const { receipt } = await faultsOf(gameId, (messages) => messages.with(-1, stale));
    expect(receipt.join()).to.match(/no Settlement that approves the payout/);
  });
});
