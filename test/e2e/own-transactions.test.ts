// A person's own transactions, where some of a provider's nodes lack the block of the one before.
import { expect } from "chai";
import { Transaction } from "ethers";
import { privateKeyToAccount } from "viem/accounts";
import { connect, createPlayer } from "../../oracle/client/index.ts";
import { approver, house, keyOf, operator, referee, startChain, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { atFirst, htmlPage, lagsAfterSend, seeded } from "../support/faults.ts";
import { tempFolder } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
import { newGameId } from "../support/oracle.ts";
import { on, rpcError, startProxy } from "../support/proxy.ts";

const chain = await startChain();
after(chain.stop);

const only = (name) => lagsAfterSend(({ method }) => method === name);
const MAX = { maxBuyIn: USDC };

async function openGame() {
  const gameId = newGameId();
  await chain.send(operator, chain.escrow, "open", gameId, USDC, referee.address);
  return gameId;
}

let wallets = 0;

/** A wallet with a provider of its own. `accountOf` may wrap its key. */
async function behind(faults, accountOf = (key) => key) {
  const [wallet, proxy] = [keyOf(`lagging player ${++wallets}`), await startProxy(chain.url)];
  afterTest(proxy.stop);
  proxy.faults = faults;
  await chain.giveEth(wallet);
  await chain.send(chain.admin, chain.usdc, "mint", wallet.address, 2n * USDC);
  const rpc = await connect({ rpcUrls: [proxy.url] });
  const account = accountOf(privateKeyToAccount(wallet.privateKey), proxy);
  return {
    wallet,
    proxy,
    player: createPlayer({ chain: rpc, escrow: chain.address, account }),
    env: { ISLAND_RPC_URL: proxy.url, ISLAND_ESCROW: chain.address, ISLAND_PLAYER_KEY: wallet.privateKey },
    mined: () => chain.provider.getTransactionCount(wallet.address),
  };
}

describe("for a second after each broadcast", () => {
  for (const method of ["eth_estimateGas", "eth_getTransactionCount"]) {
    it(`${method} lags, and deposit signs two transactions that are both mined`, async () => {
      const { env, proxy, mined, wallet } = await behind([only(method)]);
      const { stdout, stderr } = await cli(["deposit", await openGame(), "--max", 1], { env });
      expect(stdout, stderr).to.match(/^Deposited 1\.00 USDC/);
      const signed = new Set(proxy.callsTo("eth_sendRawTransaction").map(({ params }) => params[0]));
      expect([signed.size, await mined(), await chain.balanceOf(wallet)]).to.deep.equal([2, 2, USDC]);
    });
  }

  const random = seeded("own transactions");
  const faults = {
    "eth_call lags": only("eth_call"),
    "eth_getLogs lags": only("eth_getLogs"),
    "the head lags": only("eth_getBlockByNumber"),
    "half of all calls lag": lagsAfterSend(() => random() < 0.5),
  };
  for (const [name, fault] of Object.entries(faults)) {
    it(`${name}, and a player who deposits twice and collects is told the truth at each step`, async () => {
      const { player, wallet, mined } = await behind([fault]);
      const games = [await openGame(), await openGame()];
      for (const gameId of games) await player.deposit({ gameId, ...MAX });
      const { collected, failed } = await player.collect();
      expect([collected.map(({ gameId }) => gameId), failed]).to.deep.equal([games, []]);
      expect((await player.holdings()).deposits).to.deep.equal([]);
      expect([await mined(), await chain.balanceOf(wallet)]).to.deep.equal([6, 2n * USDC]);
    });
  }

  it("eth_call lags, and a wallet that sends for itself can take back what it has just paid", async () => {
    const sending = ({ address, signTypedData }, proxy) => ({
      address,
      signTypedData,
      async send(call) {
        const raw = await wallet.signTransaction(await wallet.connect(chain.provider).populateTransaction(call));
        const { client } = await connect({ rpcUrls: [proxy.url] });
        const hash = await client.sendRawTransaction({ serializedTransaction: raw });
        return (await chain.receiptOf(hash)).transactionHash;
      },
    });
    const { player, wallet } = await behind([only("eth_call")], sending);
    const gameId = await openGame();
    await player.deposit({ gameId, ...MAX });
    expect((await player.refund(gameId)).amount).to.equal(USDC);
  });

  it("eth_call and eth_getCode lag, and fund and deploy report what they have done", async () => {
    const lags = lagsAfterSend(({ method }) => ["eth_call", "eth_getCode"].includes(method), 2_000);
    const { env, wallet } = await behind([lags]);
    expect((await cli(["fund", wallet.address], { env })).stdout).to.match(/now has 102\.00 USDC/);

    const options = { cwd: tempFolder(), env: { ...env, ISLAND_OPERATOR_KEY: wallet.privateKey } };
    const args = ["deploy", "--fee-recipient", house.address, "--approver", approver.address, "--token", chain.token];
    expect((await cli(args, options)).code).to.equal(0);
    expect((await cli(args, options)).stderr).to.match(/deployed already/);
  });
});

describe("a transaction", () => {
  /** Runs `overtake` just before the player's call of `name` reaches the node. */
  function before(contract, name, overtake) {
    let isDone = false;
    return on("eth_sendRawTransaction", async (call, next) => {
      const { data } = Transaction.from(call.params[0]);
      if (!isDone && data.startsWith(contract.interface.getFunction(name).selector)) {
        isDone = true;
        await overtake();
      }
      return next(call);
    });
  }

  it("whose nonce another has taken is signed again", async () => {
    const overtake = () => chain.send(wallet, chain.usdc, "approve", house.address, 1n);
    const { player, wallet, mined } = await behind([before(chain.escrow, "deposit", overtake)]);
    await player.deposit({ gameId: await openGame(), ...MAX });
    expect([await mined(), await chain.balanceOf(wallet)]).to.deep.equal([3, USDC]);
  });

  it("that is mined, and is answered with nonce too low and no receipt, is not signed again", async () => {
    const isMinedAnyway = on("eth_sendRawTransaction", async (call, next) => {
      await chain.receiptOf((await next(call)).result);
      return rpcError(-32000, "nonce too low");
    });
    const { player, mined } = await behind([only("eth_getTransactionReceipt"), isMinedAnyway]);
    await player.deposit({ gameId: await openGame(), ...MAX });
    expect(await mined()).to.equal(2);
  });

  it("is waited for through an outage of the provider", async () => {
    const { player, proxy, wallet } = await behind([]);
    const outage = () => proxy.faults.push(atFirst(6, "eth_getTransactionReceipt", htmlPage(502)));
    proxy.faults.push(before(chain.escrow, "deposit", outage));
    await player.deposit({ gameId: await openGame(), ...MAX });
    expect(await chain.balanceOf(wallet)).to.equal(USDC);
  });

  it("that is mined and reverts says why", async () => {
    const gameId = await openGame();
    const cancel = () => chain.send(operator, chain.escrow, "cancel", gameId);
    const { player } = await behind([before(chain.escrow, "deposit", cancel)]);
    await expect(player.deposit({ gameId, ...MAX })).to.be.rejectedWith(
      /mined, but reverted\. Game \d+ is cancelled now/,
    );
  });
});
