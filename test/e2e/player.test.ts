import { expect } from "chai";
import { id, toQuantity, verifyTypedData } from "ethers";
import { privateKeyToAccount } from "viem/accounts";
import { connect, createPlayer } from "../../oracle/client/index.ts";
import { escrowAbi, escrowBytecode } from "../../oracle/protocol/generated/escrow.ts";
import { approver, house, keyOf, operator, otherReferee, referee, startChain, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { atFirst, emptyLogs, rangeCap, spanOf } from "../support/faults.ts";
import { afterTest } from "../support/lifetime.ts";
import { sign, typesOf } from "../support/messages.ts";
import { newGameId } from "../support/oracle.ts";
import { startProxy } from "../support/proxy.ts";

// No oracle runs here: all of it must work with an RPC alone.
const chain = await startChain({ network: "base" });
const proxy = await startProxy(chain.url);
const rpc = await connect({ rpcUrls: [proxy.url] });
after(() => (proxy.stop(), chain.stop()));

let wallets = 0;
async function newPlayer(options = {}, usdc = 10n * USDC) {
  const wallet = keyOf(`careful player ${++wallets}`);
  await chain.giveEth(wallet);
  await chain.send(chain.admin, chain.usdc, "mint", wallet.address, usdc);
  const account = privateKeyToAccount(wallet.privateKey);
  const env = { ISLAND_RPC_URL: proxy.url, ISLAND_ESCROW: chain.address, ISLAND_PLAYER_KEY: wallet.privateKey };
  return { wallet, env, player: createPlayer({ chain: rpc, escrow: chain.address, account, ...options }) };
}

const operate = (...call) => chain.send(operator, chain.escrow, ...call);

async function openGame(by = referee) {
  const gameId = newGameId();
  await operate("open", gameId, USDC, by.address);
  return { gameId, maxBuyIn: USDC };
}

function withFaults(...faults) {
  Object.assign(proxy, { faults, calls: [] });
  afterTest(() => (proxy.faults = []));
}

async function refuses({ player, wallet }, terms, expected) {
  const nonce = await chain.provider.getTransactionCount(wallet.address);
  await expect(player.deposit(terms)).to.be.rejectedLike(expected instanceof RegExp ? { message: expected } : expected);
  expect(await chain.provider.getTransactionCount(wallet.address), "a transaction was sent").to.equal(nonce);
}

describe("before it pays", () => {
  it("refuses a contract that differs from the release by one byte", async () => {
    const terms = await openGame();
    const code = await chain.provider.getCode(chain.address);
    afterTest(() => chain.rpc("anvil_setCode", chain.address, code));
    await chain.rpc("anvil_setCode", chain.address, `${code}00`);
    await refuses(await newPlayer(), terms, { name: "BytecodeMismatch" });
  });

  it("refuses the real bytecode with a token that is not USDC", async () => {
    const keys = [house.address, operator.address, approver.address];
    const escrow = await chain.deploy(escrowAbi, escrowBytecode, keyOf("look-alike").address, ...keys);
    await refuses(await newPlayer({ escrow }), { gameId: 1n, maxBuyIn: USDC }, /is not USDC on base/);
  });

  it("refuses a game that is missing, over, too dear or judged by a stranger", async () => {
    const careful = await newPlayer({ referees: [referee.address.toLowerCase()] });
    const terms = await openGame();
    await refuses(careful, { ...terms, gameId: 404n }, /no game 404/);
    await refuses(careful, { ...terms, maxBuyIn: USDC - 1n }, /more than your maximum of 0\.999999 USDC/);
    await refuses(careful, { gameId: terms.gameId }, /maxBuyIn must be a bigint/);
    await refuses(careful, await openGame(otherReferee), new RegExp(`is ${otherReferee.address}, which is not among`));
    expect((await careful.player.check(terms)).referee).to.equal(referee.address);
    await operate("cancel", terms.gameId);
    await refuses(careful, terms, /is cancelled/);
  });

  it("refuses a wallet that is short, frozen or in already", async () => {
    const terms = await openGame();
    await refuses(await newPlayer({}, USDC / 2n), terms, /has 0\.50 USDC/);
    const frozen = await newPlayer();
    await chain.send(chain.admin, chain.usdc, "blacklist", frozen.wallet.address);
    await refuses(frozen, terms, new RegExp(`the wallet ${frozen.wallet.address} is frozen`));
    const eager = await newPlayer();
    await eager.player.deposit(terms);
    await refuses(eager, terms, /already deposited/);
  });
});

describe("the referee", () => {
  it("is found under a cap of 5 blocks, in a crowded second, without reading the history", async () => {
    const { player } = await newPlayer();
    await chain.skip(10);
    await chain.rpc("anvil_setBlockTimestampInterval", 0);
    await chain.rpc("anvil_mine", toQuantity(7), 0);
    const terms = await openGame(otherReferee);
    await chain.rpc("anvil_removeBlockTimestampInterval");
    for (let i = 0; i < 10; i++) {
      await chain.skip(100);
      await chain.rpc("anvil_mine", toQuantity(20));
      await openGame();
    }

    // The first check finds the escrow's creation too, which later ones remember.
    await player.check(await openGame());
    withFaults(rangeCap(5, "quicknode"));
    expect((await player.check(terms)).referee).to.equal(otherReferee.address);
    // The first five blocks lack it, and an empty answer is asked for twice.
    expect(proxy.callsTo("eth_getLogs").map(spanOf)).to.deep.equal([5, 5, 5]);
    const probes = proxy.callsTo("eth_getBlockByNumber").filter(({ params }) => params[0] !== "latest");
    expect(probes.length).to.be.below(20);
  });

  it("is asked for again after an empty answer, and never guessed", async () => {
    const [careful, terms] = [await newPlayer(), await openGame()];
    // The first check finds the escrow's creation too, so the next searches only for the referee.
    await careful.player.check(terms);
    withFaults(atFirst(2, "eth_getLogs", emptyLogs));
    expect((await careful.player.check(terms)).referee).to.equal(referee.address);
    proxy.faults = [emptyLogs];
    await refuses(careful, terms, /does not show who referees/);
  });
});

describe("a player", () => {
  it("deposit compares the referee or shows it, approves only the buy-in, and signs a Join", async () => {
    const { wallet, env } = await newPlayer();
    const { gameId } = await openGame();
    const refused = await cli(["deposit", gameId, "--max", 5, "--referees", otherReferee.address], { env });
    expect(refused.code).to.equal(1);
    expect(refused.stderr).to.match(/not among those that you trust/);

    const { stdout } = await cli(["deposit", gameId, "--max", 5, "--handle", "ash@example.com"], { env });
    expect(stdout).to.match(new RegExp(`Deposited 1\\.00 USDC[^]*referee is ${referee.address}\\. You named none`));
    const [, signature] = /proof for ash@example\.com is (0x\w+)/.exec(stdout);
    expect(verifyTypedData(chain.domain, typesOf("Join"), { gameId, handle: "ash@example.com" }, signature)).to.equal(
      wallet.address,
    );
    expect(stdout).to.include(`\nJOIN\nWALLET: ${wallet.address}\nGAME: ${gameId}\nPROOF: ${signature}`);
    const approvals = await chain.usdc.queryFilter(chain.usdc.filters.Approval(wallet.address));
    expect(approvals.map(({ args }) => args.value)).to.deep.equal([USDC]);
  });

  it("refund with no id collects all that is owed, and leaves what is in play", async () => {
    const { wallet, env, player } = await newPlayer();
    const other = await newPlayer();
    async function join(...steps) {
      const terms = await openGame();
      for (const entrant of [player, other.player]) await entrant.deposit(terms);
      for (const [name, ...args] of steps) await operate(name, terms.gameId, ...args);
      return terms.gameId;
    }
    const seat = ["lock", [wallet.address]];
    const expired = await join(seat);
    await chain.skip(8 * 86_400);
    const cancelled = await join(seat, ["cancel"]);
    const unseated = await join(["lock", [other.wallet.address]]);
    const [locked, open, credited] = [await join(seat), await join(), await join()];
    await join(["refundFor", [wallet.address]]);
    const settled = await join(seat);
    const settlement = {
      gameId: settled,
      winners: [wallet.address],
      prize: 900_000n,
      fee: 100_000n,
      resultHash: id(""),
    };
    const approval = await sign(approver, chain.domain, "Settlement", settlement);
    await operate("settle", settled, settlement.winners, settlement.resultHash, approval);
    await expect(player.refund(settled)).to.be.rejectedWith(/is settled/);

    await chain.send(chain.admin, chain.usdc, "blacklist", wallet.address);
    await operate("refundFor", credited, [wallet.address]);
    withFaults(rangeCap(10, "alchemy"));
    const frozen = await cli(["refund"], { env });
    expect(frozen.code).to.equal(1);
    expect(frozen.stdout).to.match(/Credit: 1\.00 USDC not collected\. USDC refuses[^]*1\.00 USDC is seated/);
    await chain.send(chain.admin, chain.usdc, "unBlacklist", wallet.address);

    const before = await chain.balanceOf(wallet);
    const first = JSON.parse((await cli(["refund", "--keep-open", "--json"], { env })).stdout);
    const idsOf = (entries) => entries.map(({ gameId }) => gameId && BigInt(gameId));
    expect(idsOf(first.collected)).to.deep.equal([expired, cancelled, unseated, null]);
    expect(idsOf(first.left)).to.deep.equal([locked, open]);
    expect(await chain.balanceOf(wallet)).to.equal(before + 4n * USDC);

    const second = await player.collect();
    expect([second.collected, second.failed, second.left].map(idsOf)).to.deep.equal([[open], [], [locked]]);
    expect(await chain.balanceOf(wallet)).to.equal(before + 5n * USDC);
  });
});
