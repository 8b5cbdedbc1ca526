// A wallet for a page. Its prompts misbehave as MetaMask's bug reports say, and its reads pass through MetaMask's own code.
import { startMetaMask } from "./metamask.ts";

const PROMPTS = /^(eth_requestAccounts|eth_sendTransaction|eth_signTypedData_v4|wallet_)/;

/** MetaMask hides a node's error inside its own. */
export const wrapped = (data) => ({ code: -32603, message: "Internal JSON-RPC error.", data });

/**
 * Announces an EIP-6963 wallet in `page`, which reads from the node at `chain.url`. A test can change its fields, and
 * finds in `asked` all the typed data that the page put before it. In the page, `isWalletHidden` stops the
 * announcements, and `testProvider` is the wallet.
 */
export async function addWallet(page, chain, key) {
  const metaMask = await startMetaMask(chain.url);
  const wallet = {
    key,
    chainId: chain.chainId,
    knownChains: [1, chain.chainId],
    isConnected: false,
    declines: false,
    /** Awaited while a prompt is open. One that never resolves is a prompt that nobody answers. */
    onPrompt: async () => {},
    /** Stands in for MetaMask and its node where it returns or throws anything. */
    node: async () => undefined,
    asked: [],
    added: [],
    emit: (event) => page.evaluate((name) => window.dispatchEvent(new Event(`wallet:${name}`)), event),
    async switchTo(next) {
      wallet.key = next;
      await wallet.emit("accountsChanged");
    },
  };

  async function askNode(method, params) {
    const own = await wallet.node(method, params);
    return own === undefined ? metaMask.request({ method, params }) : own;
  }

  async function answer(method, params = []) {
    const signer = wallet.key;
    if (method === "eth_signTypedData_v4") wallet.asked.push(JSON.parse(params[1]));
    if (PROMPTS.test(method)) {
      await wallet.onPrompt(method, params);
      if (wallet.declines) throw { code: 4001, message: "User rejected the request." };
    }

    switch (method) {
      case "eth_requestAccounts":
        wallet.isConnected = true;
        return [signer.address.toLowerCase()];
      case "eth_accounts":
        return wallet.isConnected ? [signer.address.toLowerCase()] : [];
      case "eth_chainId":
        return `0x${wallet.chainId.toString(16)}`;
      case "wallet_addEthereumChain":
        wallet.added.push(params[0]);
        wallet.knownChains.push(Number(params[0].chainId));
        return null;
      case "wallet_switchEthereumChain":
        // As MetaMask on a phone says it.
        if (!wallet.knownChains.includes(Number(params[0].chainId))) throw wrapped({ originalError: { code: 4902 } });
        wallet.chainId = Number(params[0].chainId);
        await wallet.emit("chainChanged");
        return null;
      case "eth_signTypedData_v4": {
        const { domain, types, primaryType, message } = JSON.parse(params[1]);
        return signer.signTypedData(domain, { [primaryType]: types[primaryType] }, message);
      }
      default:
        return askNode(method, params);
    }
  }

  await page.exposeFunction("askWallet", (method, params) =>
    answer(method, params).then(
      (result) => ({ result }),
      ({ code, message, data }) => ({ error: { code, message, data } }),
    ),
  );
  await page.addInitScript(() => {
    const provider = {
      on: (event, listener) => window.addEventListener(`wallet:${event}`, listener),
      removeListener: (event, listener) => window.removeEventListener(`wallet:${event}`, listener),
      async request({ method, params }) {
        const { result, error } = await window.askWallet(method, params);
        if (error) throw error;
        return result;
      },
    };
    window.testProvider = provider;
    // A wallet has a new uuid at every load.
    const detail = { info: { uuid: `${Math.random()}`, name: "Test Wallet", icon: "", rdns: "test.wallet" }, provider };
    window.addEventListener("eip6963:requestProvider", () => {
      if (!window.isWalletHidden) window.dispatchEvent(new CustomEvent("eip6963:announceProvider", { detail }));
    });
  });
  return wallet;
}
