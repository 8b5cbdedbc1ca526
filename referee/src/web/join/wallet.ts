// The person's browser wallet.

export interface Wallet {
  request(call: { method: string; params?: unknown[] }): Promise<unknown>;
}

/** The first that announces itself by EIP-6963, or else the one that a wallet app's own browser has. */
export function findWallet(): Wallet {
  const found: Wallet[] = [];
  const note = (event: Event): number => found.push((event as CustomEvent<{ provider: Wallet }>).detail.provider);
  window.addEventListener("eip6963:announceProvider", note);
  window.dispatchEvent(new Event("eip6963:requestProvider"));
  window.removeEventListener("eip6963:announceProvider", note);

  const wallet = found[0] ?? (window as { ethereum?: Wallet }).ethereum;
  if (wallet) return wallet;
  throw new Error("This browser has no wallet. Install one, or open this page in your wallet's app.");
}

export const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

export async function switchTo(wallet: Wallet, chainId: number): Promise<void> {
  const wanted = `0x${chainId.toString(16)}`;
  if ((await wallet.request({ method: "eth_chainId" })) === wanted) return;
  await wallet.request({ method: "wallet_switchEthereumChain", params: [{ chainId: wanted }] }).catch(() => {
    throw new Error(`Switch your wallet to the network with chain id ${chainId}.`);
  });
}

/** Resolves once the transaction is mined. */
export async function send(wallet: Wallet, transaction: object): Promise<void> {
  const hash = await wallet.request({ method: "eth_sendTransaction", params: [transaction] });
  for (;;) {
    const receipt = (await wallet.request({ method: "eth_getTransactionReceipt", params: [hash] })) as {
      status: string;
    } | null;
    if (receipt?.status === "0x1") return;
    if (receipt) throw new Error("The transaction failed, and moved no USDC.");
    await pause(500);
  }
}
