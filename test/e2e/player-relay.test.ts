import { expect } from "chai";
import { hashTypedData } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { connect, createPlayer } from "../../oracle/client/index.ts";
import { deploySafe } from "../contracts/support/safe.ts";
import { operator, referee, startChain, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { embed } from "../support/embedded.ts";
import { chainSettings } from "../support/oracle.ts";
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
