// A provider leaves single logs out of eth_getLogs. Whichever it is, the index ends up as it would have without the loss.
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect } from "chai";
import { id, zeroPadValue } from "ethers";
import { privateKeyToAccount } from "viem/accounts";
import { readAllLogs } from "../../oracle/escrow/walk.ts";
import { connect } from "../../oracle/rpc/connection.ts";
import { LogWindow } from "../../oracle/rpc/log-window.ts";
import { approver, house, operator, players, referee, startChain, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { embed } from "../support/embedded.ts";
import { leaveOut } from "../support/faults.ts";
import { tempFolder } from "../support/files.ts";
import { assertIndexIsWhole } from "../support/history.ts";
import { afterTest } from "../support/lifetime.ts";
import { sign } from "../support/messages.ts";
import { chainSettings, newGameId } from "../support/oracle.ts";
import { on, rpcError, startProxy } from "../support/proxy.ts";
import { until } from "../support/wait.ts";

const three = players.slice(0, 3);
const addressesOf = (wallets) => wallets.map(({ address }) => address);
const REFUNDED = id("Refunded(uint256,address,uint256)");
const names = (log, { address }) => log.topics.includes(zeroPadValue(address, 32));

async function setUp(atEnd = afterTest) {
  const chain = await startChain();
  const proxy = await startProxy(chain.url);
  const stops = [];
  atEnd(async () => {
    for (const stop of [...stops, proxy.stop, chain.stop]) await stop();
  });
  return {
    chain,
    proxy,
    async start(options) {
      const oracle = await embed(chain, { rpcUrls: [proxy.url], ...options });
      stops.push(oracle.stop);
      return oracle;
    },
  };
}

/** Opens a game on the contract, in which `wallets` deposit. */
async function fill(chain, wallets) {
  const gameId = newGameId();
  await chain.send(operator, chain.escrow, "open", gameId, USDC, referee.address);
  for (const wallet of wallets) await chain.deposit(wallet, gameId);
  return gameId;
}

const { chain, proxy } = await setUp(after);
const asOperator = (...call) => chain.send(operator, chain.escrow, ...call);
const connection = await connect({ rpcUrls: [proxy.url] });

// Every shape of call: refunds and prizes that are sent or credited, in each place, a withdrawal and a claim.
for (const frozen of [players[0], players[1], house]) {
  const [refunded, won] = [await fill(chain, three), await fill(chain, three.slice(0, 2))];
  const winners = addressesOf(three.slice(0, 2)).sort((a, b) => (BigInt(a) < BigInt(b) ? -1 : 1));
  const settlement = { gameId: won, winners, prize: 1_800_000n, fee: 200_000n, resultHash: id("result") };
  await asOperator("lock", won, winners);
  await chain.send(chain.admin, chain.usdc, "blacklist", frozen.address);
  await asOperator("refundFor", refunded, addressesOf(three));
  await asOperator("settle", won, winners, id("result"), await sign(approver, chain.domain, "Settlement", settlement));
  await chain.send(chain.admin, chain.usdc, "unBlacklist", frozen.address);
  await asOperator("claim", frozen.address);
}
const fewPayments = await chain.escrow.activity();
for (let i = 0; i < 3; i++) await chain.send(players[0], chain.escrow, "refund", await fill(chain, [players[0]]));
const manyPayments = await chain.escrow.activity();

const logsOf = (address) => chain.rpc("eth_getLogs", { address, fromBlock: "0x0" });
const placeOf = ({ transactionHash, logIndex, topics }) => `${transactionHash} ${Number(logIndex)} ${topics[0]}`;
const ACTIVITY = id("Activity(uint256,uint256)");
const all = await logsOf(chain.address);

describe("the walk", () => {
  const eventsUpTo = ({ lastBlock }) => all.filter((log) => log.topics[0] !== ACTIVITY && log.blockNumber <= lastBlock);

  async function assertWalk(top, faults) {
    Object.assign(proxy, { faults, calls: [] });
    const walker = { chain: connection, escrow: chain.address, window: new LogWindow(), finalizedBlock: 0 };
    const logs = await readAllLogs(walker, { serial: Number(top.count), block: Number(top.lastBlock) });
    expect(logs.map(placeOf)).to.deep.equal(eventsUpTo(top).map(placeOf));
  }
  const losing = (lost) => leaveOut((log) => placeOf(log) === placeOf(lost));
  const noBlockReceipts = on("eth_getBlockReceipts", () => rpcError(-32601, "not on your plan"));

  it("puts back any one log of the escrow that a provider never lists", async () => {
    for (const top of [fewPayments, manyPayments]) {
      const range = all.filter((log) => log.blockNumber <= top.lastBlock);
      for (const lost of range) await assertWalk(top, [losing(lost), noBlockReceipts]);
    }
  });

  it("is not misled where the token's transfer is the one that is lost", async () => {
    const fromEscrow = (await logsOf(chain.token)).filter((log) => log.topics[1] === zeroPadValue(chain.address, 32));
    expect(fromEscrow.length).to.be.above(10);
    for (const lost of fromEscrow) await assertWalk(manyPayments, [losing(lost)]);
  });

  it("checks many payments with one more search, and reads no receipt", async () => {
    await assertWalk(manyPayments, []);
    expect([proxy.callsTo("eth_getLogs").length, proxy.callsTo("eth_getTransactionReceipt").length]).to.deep.equal([
      2, 0,
    ]);
  });

  it("does without receipts, or without the token's logs", async () => {
    const refund = all.find((log) => log.topics[0] === REFUNDED);
    const noReceipts = on("eth_getTransactionReceipt", () => ({ result: null }));
    const noTopics = on("eth_getLogs", (call, next) => (call.params[0].topics ? rpcError(-32602, "no") : next(call)));
    await assertWalk(fewPayments, [noReceipts, noBlockReceipts]);
    await assertWalk(fewPayments, [noReceipts, losing(refund)]);
    await assertWalk(manyPayments, [noTopics, losing(refund)]);
  });

  it("does not believe a receipt that lacks the log too", async () => {
    const refund = all.find((log) => log.topics[0] === REFUNDED && names(log, players[1]));
    const withoutIt = (receipt) => ({
      ...receipt,
      logs: receipt.logs.filter((log) => placeOf(log) !== placeOf(refund)),
    });
    const alsoInReceipts = on("eth_getTransactionReceipt", async (call, next) => ({
      result: withoutIt((await next(call)).result),
    }));
    await assertWalk(fewPayments, [losing(refund), alsoInReceipts]);

    const alsoInBlocks = on("eth_getBlockReceipts", async (call, next) => {
      const { result } = await next(call);
      return { result: result.map(withoutIt) };
    });
    await expect(assertWalk(fewPayments, [losing(refund), alsoInReceipts, alsoInBlocks])).to.be.rejectedWith(
      /left it out/,
    );
  });
});

describe("an oracle", () => {
  const withKey = { operator: privateKeyToAccount(operator.privateKey) };
  const refundsOf = ({ payouts }) => payouts.map(({ wallet }) => wallet);

  it("shows three refunds, and raises no alert, where the middle one's log is lost", async () => {
    const { chain, proxy, start } = await setUp();
    const oracle = await start(withKey);
    const { gameId } = await oracle.openGame(three);
    proxy.faults = [leaveOut((log) => log.topics[0] === REFUNDED && names(log, players[1]))];
    await oracle.accept(referee, "Cancel", { gameId, reason: "" });

    const game = await oracle.reach(gameId, ({ payouts }) => payouts.length > 0);
    expect([refundsOf(game), game.problem]).to.deep.equal([addressesOf(three), null]);
    await assertIndexIsWhole(chain, oracle);
    expect(oracle.log.join()).to.not.match(/shortfall|cannot be made|mended/);
  });

  /** The database of an oracle that stored three refunds without the middle one. */
  async function withHole(chain) {
    const database = join(tempFolder(), "oracle.sqlite");
    const gameId = await fill(chain, three);
    await chain.send(operator, chain.escrow, "cancel", gameId);
    await chain.send(operator, chain.escrow, "refundFor", gameId, addressesOf(three));
    const oracle = await embed(chain, { database });
    await oracle.ready().finally(oracle.stop);
    const { address } = players[1];
    new Database(database)
      .exec(
        `delete from events where name = 'Refunded' and topics like '%${address.slice(2)}';
         delete from payments where wallet = '${address}';
         update deposits set status = 'held' where wallet = '${address}';
         update games set unpaid = 1`,
      )
      .close();
    return { database, gameId };
  }

  it("mends an index that has the hole already, and does not take it for a shortfall", async () => {
    const { chain, start } = await setUp();
    const { database, gameId } = await withHole(chain);
    const oracle = await start({ database });
    expect(refundsOf(await oracle.reach(gameId, ({ payouts }) => payouts.length === 3))).to.deep.equal(
      addressesOf(three),
    );
    await assertIndexIsWhole(chain, oracle);
    await until(async () => (await (await fetch(`${oracle.url}/metrics`)).text()).includes("surplus_usdc 0\n"));
    expect(oracle.log.join()).to.not.match(/shortfall/);
  });

  it("mends it for `report` too", async () => {
    const { chain } = await setUp();
    const env = { ...chainSettings(chain), ISLAND_DATABASE: (await withHole(chain)).database };
    const { code, stdout } = await cli(["report", "--json"], { env });
    expect([code, JSON.parse(stdout).totals.refund]).to.deep.equal([0, "-3000000"]);
  });

  it("mends it when the refund reverts, where a donation hides the shortfall", async () => {
    const { chain, start } = await setUp();
    const { database, gameId } = await withHole(chain);
    await chain.send(players[0], chain.usdc, "transfer", chain.address, USDC);
    const oracle = await start({ database, ...withKey });
    const game = await oracle.reach(gameId, ({ payouts }) => payouts.length === 3);
    expect([game.problem, game.deposits.map(({ status }) => status)]).to.deep.equal([null, Array(3).fill("refunded")]);
  });
});
