import assert from "node:assert/strict";
import { after, describe, it } from "node:test";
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
    assert.equal(refused.code, 1);
    assert.match(refused.stderr, /has no ETH to pay for gas.*--relay/);

    const { stdout, stderr } = await cli(["deposit", gameId, "--max", 1, "--relay"], { env });
    const hash = (await depositsIn(gameId))[agent.address];
    assert.match(stdout, new RegExp(`Deposited 1\\.00 USDC in transaction ${hash}`), stderr);
    assert.equal(await chain.provider.getTransactionCount(agent.address), 0);
  });

  it("learns its own transaction among several, with a key or a Safe", async () => {
    const [game, safe] = [await terms(), await deploySafe(chain.admin)];
    await chain.send(chain.admin, chain.usdc, "mint", safe.address, USDC);
    const accounts = [
      accountOf(await newAgent(chain)),
      accountOf(await newAgent(chain)),
      { address: safe.address, signTypedData: (typedData) => safe.sign(hashTypedData(typedData)), send: assert.fail },
    ];
    const paid = await Promise.all(
      accounts.map(async (account) => [account.address, (await playerOf(account).deposit(game)).transactionHash]),
    );
    assert.deepEqual(Object.fromEntries(paid), await depositsIn(game.gameId));
  });

  it("signs nothing for a game that fails its checks", async () => {
    const account = { ...accountOf(await newAgent(chain)), signTypedData: () => assert.fail("It signed.") };
    await assert.rejects(playerOf(account).deposit({ ...(await terms()), maxBuyIn: 1n }), /more than your maximum/);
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
    assert.equal(transactionHash, (await depositsIn(gameId))[agent.address]);
  });

  it("hears why the relay refuses, and that silence is no refusal", async () => {
    const [game, agent] = [await terms(), await newAgent(chain)];
    const player = playerOf(accountOf(agent));
    const plain = await embed(chain);
    const elsewhere = { ...game, relay: { url: plain.url, patienceMs: 0 } };
    await assert.rejects(player.deposit(elsewhere), { code: "relay_off" }).finally(plain.stop);
    await assert.rejects(player.deposit(elsewhere), /cannot be reached.*can still be made in the next 5 minutes/);

    const { transactionHash: depositTransaction } = await player.deposit(game);
    await oracle.accept(referee, "Release", { gameId: game.gameId, wallet: agent.address, depositTransaction });
    await oracle.reach(game.gameId, ({ payouts }) => payouts.length === 1);
    const unsigned = playerOf({ ...accountOf(agent), signTypedData: () => assert.fail("It signed.") });
    await assert.rejects(unsigned.deposit(game), { code: "authorization_used" });
    assert.equal(await chain.balanceOf(agent), USDC);
  });
});
