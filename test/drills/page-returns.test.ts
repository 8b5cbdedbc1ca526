import { expect } from "chai";
import { toQuantity } from "ethers";
import { startBrowser } from "../support/browser.ts";
import { approver, players, startChain, USDC } from "../support/chain.ts";
import { embedWithKey } from "../support/embedded.ts";
import { look, openPage } from "../support/pages.ts";
import { sendByMistake } from "../support/returns.ts";

const { browser, needsBrowser } = await startBrowser();
const chain = await startChain({ network: "base-sepolia", anvilArgs: ["--slots-in-an-epoch", "2"] });
// MetaMask's cache reads "finalized" as the hex number f, and so confuses it with block 15. Base is long past that.
await chain.rpc("anvil_mine", toQuantity(16));
const oracle = await embedWithKey(chain);
after(() => Promise.all([browser?.close(), oracle.stop().then(chain.stop)]));

const open = (path, key, prepare) => openPage(browser, oracle.url + path, chain, key, prepare);
const finalize = () => chain.rpc("anvil_mine", toQuantity(8));
const [ash, birch] = players;

needsBrowser.describe("the pages of a return", () => {
  it("take a player from the wallet's page to the money, by way of the approver", async () => {
    const before = await chain.balanceOf(ash);
    const { transferHash } = await sendByMistake(chain, { amount: 2n * USDC });
    const player = await open(`/games?wallet=${ash.address}`);
    await player.page.getByRole("link", { name: "ask for it back" }).click();
    async function ask(text) {
      await player.page.getByLabel("The hash of the transfer's transaction").fill(text);
      await player.button("Ask for it back").click();
    }

    await ask("0x12");
    await player.sees("must be 0x and 64 hex digits");
    await ask(transferHash);
    await player.sees("is not final yet");
    await finalize();
    await ask(` ${transferHash} `);
    await player.sees("Waiting for a person to approve it");
    await look(player.page, "return");

    const queue = await open("/approve", approver);
    await queue.sees("goes back to the exchange");
    await queue.connect();
    await queue.button("Return 2.00 USDC").waitFor();
    await look(queue.page, "returns");
    await queue.button("Return 2.00 USDC").click();
    await queue.sees("All clear");
    await player.sees("The return's transaction");
    expect(await chain.balanceOf(ash)).to.equal(before);
  });

  it("ask for no signature where the oracle names another wallet", async () => {
    const mistake = await sendByMistake(chain);
    await finalize();
    const lie = { ...mistake, wallet: birch.address, transferIndex: "0", amount: String(USDC) };
    const returns = [{ ...lie, status: "awaiting_approval", transactionHash: null }];
    const queue = await open("/approve", approver, (page) =>
      page.route("**/v1/returns", (route) => route.fulfill({ json: { returns } })),
    );
    await queue.connect();
    await queue.button("Return 1.00 USDC").waitFor();
    let prompts = 0;
    queue.wallet.onPrompt = async () => void prompts++;

    await queue.button("Return 1.00 USDC").click();
    await queue.sees("shows no such transfer");
    expect(prompts).to.equal(0);
  });
});
