import { expect } from "chai";
import { hashTypedData } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { connect, createPlayer } from "../../oracle/client/index.ts";
import { deploySafe } from "../contracts/support/safe.ts";
import { operator, players, referee, startChain, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { embed } from "../support/embedded.ts";
import { stoppedAt } from "../support/faults.ts";
import { afterTest } from "../support/lifetime.ts";
import { chainSettings } from "../support/oracle.ts";
import { on, startProxy } from "../support/proxy.ts";
import { newAgent } from "../support/relay.ts";

const accountOf = (wallet) => privateKeyToAccount(wallet.privateKey);
const chain = await startChain();
const oracle = await embed(chain, { operator: accountOf(operator), relay: {} });
after(() => oracle.stop().then(chain.stop));

const rpc = await connect({ rpcUrls: [chain.url] });
const playerOf = (account) => createPlayer({ chain: rpc, escrow: chain.address, account });
const terms = async () => ({ gameId: (await oracle.openGame([])).gameId, maxBuyIn: USDC, relay: { url: oracle.url } });

async function depositsIn(gameId) {
  const events = await chain.escrow.queryFilter(chain.escrow.filters.Deposited(gameId));
  return Object.fromEntries(events.map(({ args, transactionHash }) => [args.wallet, transactionHash]));
}

describe("a player with no ETH", () => {
  it("is pointed to --relay by the deposit command, and pays through it", async () => {
    const [{ gameId }, agent] = [await terms(), await newAgent(chain)];
    const env = { ...chainSettings(chain), ISLAND_ORACLE_URL: oracle.url, ISLAND_PLAYER_KEY: agent.privateKey };
    const refused = await cli(["deposit", gameId, "--max", 1], { env });
    expect(refused.code).to.equal(1);
    expect(refused.stderr).to.match(/has no ETH to pay for gas.*--relay/);

    const { stdout, stderr } = await cli(["deposit", gameId, "--max", 1, "--relay"], { env });
    const hash = (await depositsIn(gameId))[agent.address];
    expect(stdout, stderr).to.match(new RegExp(`Deposited 1\\.00 USDC in transaction ${hash}`));
    expect(stdout).to.match(
      /from 10 minutes after the deposit\. Once you take a deposit back, the relay pays for no other/,
    );
    expect(await chain.provider.getTransactionCount(agent.address)).to.equal(0);
  });

  it("learns its own transaction among several, with a key or a Safe", async () => {
    const [game, safe] = [await terms(), await deploySafe(chain.admin)];
    await chain.send(chain.admin, chain.usdc, "mint", safe.address, USDC);
    const accounts = [
      accountOf(await newAgent(chain)),
      accountOf(await newAgent(chain)),
      { address: safe.address, signTypedData: (typedData) => safe.sign(hashTypedData(typedData)), send: expect.fail },
    ];
    const paid = await Promise.all(
      accounts.map(async (account) => [account.address, (await playerOf(account).deposit(game)).transactionHash]),
    );
    expect(Object.fromEntries(paid)).to.deep.equal(await depositsIn(game.gameId));
  });

  it("finds its deposit, and then its refund, where the player's nodes lag behind the oracle's", async () => {
    const [game, agent, proxy] = [await terms(), await newAgent(chain), await startProxy(chain.url)];
    afterTest(proxy.stop);
    const lagging = await connect({ rpcUrls: [proxy.url] });
    const player = createPlayer({ chain: lagging, escrow: chain.address, account: accountOf(agent) });
    const lagForASecond = async () => {
      const [node, until] = [stoppedAt(await chain.provider.getBlockNumber()), Date.now() + 1_000];
      proxy.faults = [on("eth_getLogs", (call, next) => (Date.now() < until ? node(call, next) : next(call)))];
    };

    await lagForASecond();
    const { transactionHash } = await player.deposit(game);
    expect(transactionHash).to.equal((await depositsIn(game.gameId))[agent.address]);
    await chain.skip(600);
    await lagForASecond();
    expect((await player.refund(game.gameId, game)).amount).to.equal(USDC);
    expect((await player.holdings()).deposits).to.deep.equal([]);
  });

  it("signs nothing for a game that fails its checks", async () => {
    const account = { ...accountOf(await newAgent(chain)), signTypedData: () => expect.fail("It signed.") };
    await expect(playerOf(account).deposit({ ...(await terms()), maxBuyIn: 1n })).to.be.rejectedWith(
      /more than your maximum/,
    );
  });

  it("learns of a deposit that was refunded before it looked", async () => {
    const [game, agent] = [await terms(), await newAgent(chain)];
    const { gameId } = game;
    async function signTypedData(typedData) {
      const signature = await accountOf(agent).signTypedData(typedData);
      const args = [gameId, agent.address, typedData.message.validBefore, signature];
      await chain.send(chain.admin, chain.escrow, "depositWithAuthorization", ...args);
      await oracle.accept(referee, "Cancel", { gameId, reason: "" });
      await oracle.reach(gameId, ({ payouts }) => payouts.length === 1);
      return signature;
    }
    const { transactionHash } = await playerOf({ ...accountOf(agent), signTypedData }).deposit(game);
    expect(transactionHash).to.equal((await depositsIn(gameId))[agent.address]);
  });

  it("hears why the relay refuses, and that silence is no refusal", async () => {
    const [game, agent] = [await terms(), await newAgent(chain)];
    const player = playerOf(accountOf(agent));
    const plain = await embed(chain);
    const elsewhere = { ...game, relay: { url: plain.url, patienceMs: 0 } };
    await expect(player.deposit(elsewhere)).to.be.rejectedLike({ code: "relay_off" }).finally(plain.stop);
    await expect(player.deposit(elsewhere)).to.be.rejectedWith(
      /cannot be reached.*can still be made in the next 5 minutes/,
    );

    const { transactionHash: depositTransaction } = await player.deposit(game);
    await oracle.accept(referee, "Release", { gameId: game.gameId, wallet: agent.address, depositTransaction });
    await oracle.reach(game.gameId, ({ payouts }) => payouts.length === 1);
    const unsigned = playerOf({ ...accountOf(agent), signTypedData: () => expect.fail("It signed.") });
    await expect(unsigned.deposit(game)).to.be.rejectedLike({ code: "authorization_used" });
    expect(await chain.balanceOf(agent)).to.equal(USDC);
  });
});

describe("a player who knows the oracle", () => {
  const envOf = (wallet, url) => ({
    ...chainSettings(chain),
    ISLAND_ORACLE_URL: url,
    ISLAND_PLAYER_KEY: wallet.privateKey,
  });

  it("pays nothing into a game that is being locked or cancelled", async () => {
    const [locking, cancelling] = [await oracle.openGame(players.slice(0, 2)), await oracle.openGame([])];
    // With no gas, the operator can send neither.
    await chain.giveEth(operator, 0n);
    afterTest(() => chain.giveEth(operator));
    await oracle.accept(referee, "Roster", { gameId: locking.gameId, revision: 1, seats: locking.seats });
    await oracle.accept(referee, "Cancel", { gameId: cancelling.gameId, reason: "" });

    const late = players[5];
    const nonce = await chain.provider.getTransactionCount(late.address);
    for (const [status, { gameId }] of Object.entries({ locking, cancelling })) {
      const { code, stderr } = await cli(["deposit", gameId, "--max", 1], { env: envOf(late, oracle.url) });
      expect(stderr).to.include(`Game ${gameId} is ${status} now, and takes no deposit.`);
      expect(code).to.equal(1);
    }
    expect(await chain.provider.getTransactionCount(late.address)).to.equal(nonce);
  });

  it("still pays while the oracle is down", async () => {
    const gone = await embed(chain);
    await gone.stop();
    const { stdout } = await cli(["deposit", (await terms()).gameId, "--max", 1], { env: envOf(players[5], gone.url) });
    expect(stdout).to.match(/^Deposited/);
  });
});
