// The pages, with wallets and nodes as people really have them.
import { expect } from "chai";
import { wrapped } from "../support/browser-wallet.ts";
import { startBrowser } from "../support/browser.ts";
import { approver, operator, players, startChain } from "../support/chain.ts";
import { embedWithKey } from "../support/embedded.ts";
import { afterTest } from "../support/lifetime.ts";
import { startMetaMask } from "../support/metamask.ts";
import { look, openPage, pressTwice } from "../support/pages.ts";
import { newAgent } from "../support/relay.ts";
import { until } from "../support/wait.ts";

const { browser, needsBrowser } = await startBrowser();
const chain = await startChain({ network: "base" });
const oracle = await embedWithKey(chain, { relay: {} });
after(() => Promise.all([browser?.close(), oracle.stop().then(chain.stop)]));

const open = (path, key, prepare) => openPage(browser, oracle.url + path, chain, key, prepare);
const countOf = ({ address }, block = "latest") => chain.provider.getTransactionCount(address, block);

/** Transactions wait in the pool until the function that it returns is called. */
async function holdBlocks() {
  const mine = () => chain.rpc("evm_setAutomine", true).then(() => chain.rpc("evm_mine"));
  await chain.rpc("evm_setAutomine", false);
  afterTest(mine);
  return mine;
}

it("MetaMask's middleware fails on a block's hash, and its latest block is old", async () => {
  const metaMask = await startMetaMask(chain.url);
  const latest = () => metaMask.request({ method: "eth_getBlockByNumber", params: ["latest", false] });
  const { hash: blockHash } = await chain.rpc("eth_getBlockByNumber", "latest", false);
  await chain.rpc("evm_mine");
  expect((await latest()).hash).to.equal(blockHash);
  const pinned = metaMask.request({ method: "eth_getBalance", params: [chain.address, { blockHash }] });
  await expect(pinned).to.be.rejectedWith("blockRef.slice is not a function");
});

needsBrowser.describe("a page, through MetaMask", () => {
  it("deposits, withdraws and claims for a wallet with no ETH", async () => {
    const issuer = (...call) => chain.send(chain.admin, chain.usdc, ...call);
    const agent = await newAgent(chain);
    const [first, second] = [await oracle.openGame([]), await oracle.openGame([])];
    const { page, button, sees, seesAtRest, connect } = await open(`/games/${first.gameId}`, agent);
    await connect();
    await button("Deposit 1.00 USDC with no ETH").click();
    await seesAtRest("You have deposited 1.00 USDC");
    await chain.skip(600);
    await button("Take back 1.00 USDC with no ETH").click();
    await seesAtRest("You were refunded 1.00 USDC");

    await page.goto(`${oracle.url}/games/${second.gameId}`);
    await button("Deposit 1.00 USDC with no ETH").click();
    await seesAtRest("You have deposited 1.00 USDC");
    await issuer("blacklist", agent.address);
    await chain.send(operator, chain.escrow, "cancel", second.gameId);
    await sees("it is waiting for you to claim");
    await issuer("unBlacklist", agent.address);
    await button("Claim 1.00 USDC with no ETH").click();
    await seesAtRest("it has since been paid");
    expect([await chain.balanceOf(agent), await countOf(agent)]).to.deep.equal([1_000_000n, 0]);
  });

  it("checks a game that was opened, locked and ended after the wallet's latest block", async () => {
    const { page, button, sees, connect } = await open("/approve", approver);
    const { gameId } = await oracle.proposedGame();
    await page.goto(`${oracle.url}/approve/${gameId}`);
    await connect();
    await button("Approve 3.00 USDC").click();
    await sees("Your wallet's own node confirms how it ended.");
  });

  it("asks again where a node lacks the newest block, and does without eth_feeHistory", async () => {
    const { gameId } = await oracle.openGame([]);
    const { wallet, button, seesAtRest, connect } = await open(`/games/${gameId}`, players[0]);
    await chain.rpc("evm_mine");
    const asked = new Set();
    wallet.node = async (method, params) => {
      const call = JSON.stringify(params);
      if (method !== "eth_call" || params[1] === "latest" || asked.has(call)) return undefined;
      asked.add(call);
      throw { code: -32000, message: "header not found" };
    };
    await connect();
    await button("Deposit 1.00 USDC").click();
    await seesAtRest("You have deposited 1.00 USDC");
    expect(asked.size).to.be.above(0);

    wallet.node = async (method) => (method === "eth_feeHistory" ? Promise.reject({ code: -32601 }) : undefined);
    await button("Take back 1.00 USDC").click();
    await seesAtRest("You were refunded 1.00 USDC");
  });
});

needsBrowser.describe("a wallet that comes after the page has loaded", () => {
  for (const [way, inject, name] of [
    ["as window.ethereum", () => (window.ethereum = window.testProvider), "this wallet"],
    ["by EIP-6963", () => (window.isWalletHidden = false), "Test Wallet"],
  ]) {
    it(`is found ${way}`, async () => {
      const hide = (page) => page.addInitScript(() => (window.isWalletHidden = true));
      const { page, button, sees } = await open("/", players[0], hide);
      await sees("No wallet found");
      await page.evaluate(inject);
      await button(`Connect ${name}`).click();
      await sees(players[0].address);
    });
  }
});

needsBrowser.describe("a reload while a deposit is pending", () => {
  it("says that the wallet is sending it, and tells a second press in words", async () => {
    const { gameId } = await oracle.openGame([]);
    const player = players[1];
    await chain.send(player, chain.usdc, "approve", chain.address, 1_000_000n);
    const { page, wallet, button, sees, text, connect, mainButtons } = await open(`/games/${gameId}`, player);
    await connect();
    const mine = await holdBlocks();
    await button("Deposit 1.00 USDC").click();
    await until(async () => (await countOf(player, "pending")) > (await countOf(player)));

    await page.reload();
    await sees("Your wallet is sending a transaction, which may be your deposit.");
    await page.getByText("though a transaction is on its way").click();
    expect(await text()).to.not.include("You have no deposit");
    expect(await mainButtons()).to.deep.equal([]);
    await look(page, "pending");
    // A wallet may simulate a transaction on top of those that it has sent.
    wallet.onPrompt = (_, [call]) =>
      chain.rpc("eth_estimateGas", call, "pending").catch(({ info }) => Promise.reject(wrapped(info.error)));
    await button("Deposit 1.00 USDC").click();
    await sees(`${player.address} has already deposited for game ${gameId}. It has paid only once.`);
    await mine();
    await sees("You have deposited 1.00 USDC");
  });

  it("says that the oracle is relaying it", async () => {
    const { gameId } = await oracle.openGame([]);
    const agent = await newAgent(chain);
    const { page, button, sees, connect, mainButtons } = await open(`/games/${gameId}`, agent);
    await connect();
    await chain.giveEth(operator, 0n);
    afterTest(() => chain.giveEth(operator));
    await button("Deposit 1.00 USDC with no ETH").click();
    await until(async () => (await oracle.verdict(agent)).arriving === String(gameId));

    await page.reload();
    await sees("Your deposit is on its way, through the oracle.");
    await sees("though a transaction is on its way");
    expect(await mainButtons()).to.deep.equal([]);
    await chain.giveEth(operator);
    await sees("You have deposited 1.00 USDC");
  });
});

needsBrowser.describe("a second press while the wallet is asking", () => {
  for (const way of ["", " with no ETH"]) {
    it(`loses nothing on any of a player's buttons${way}`, async () => {
      const { gameId } = await oracle.openGame([]);
      const agent = await newAgent(chain);
      if (!way) await chain.giveEth(agent);
      const visitor = await open(`/games/${gameId}`, agent);
      visitor.wallet.chainId = 1;
      await pressTwice(visitor, "Connect Test Wallet");
      await pressTwice(visitor, "Switch to Base");
      await pressTwice(visitor, `Deposit 1.00 USDC${way}`);
      await visitor.seesAtRest("You have deposited 1.00 USDC");
      await visitor.page.getByLabel("Your handle").fill("ash");
      await pressTwice(visitor, "Sign the join proof");
      await visitor.seesAtRest("PROOF: 0x");
      await chain.skip(600);
      await pressTwice(visitor, `Take back 1.00 USDC${way}`);
      await visitor.seesAtRest("You were refunded 1.00 USDC");
    });
  }
});

needsBrowser.describe("a request that the oracle has not answered", () => {
  it("is no longer red once the oracle is back", async () => {
    const { gameId } = await oracle.openGame([]);
    const { page, wallet, button, sees, connect } = await open(`/games/${gameId}`, await newAgent(chain));
    await connect();
    wallet.onPrompt = () => page.route("**/v1/**", (route) => route.abort());
    await button("Deposit 1.00 USDC with no ETH").click();
    await page.locator(".prompt .bad", { hasText: "cannot be reached" }).waitFor();

    await page.unroute("**/v1/**");
    await sees("The oracle is back.");
    await page.getByText("cannot be reached").waitFor({ state: "hidden" });
    expect(await page.locator(".bad").count()).to.equal(0);
    await look(page, "back");
  });
});
