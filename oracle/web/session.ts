// A page's dealings with its visitor's wallet: choosing one, its network, and one request at a time.
import { toHex } from "viem";
import { button, muted, notice } from "./components/basics.ts";
import { type Child, fill, h } from "./dom.ts";
import { type Site, titleOf } from "./site.ts";
import { type Connection, connectTo, explainFailure, type Wallet, watchWallets } from "./wallets.ts";

export interface Session {
  /** Where `act` says what it waits for, and what went wrong. */
  feedback: HTMLElement;
  /** Runs what a button asks for, unless something else is running. */
  act: (action: () => Promise<unknown>) => void;
  /** The chosen wallet as it is now, unless it has been locked since. */
  current: () => Promise<(Connection & { wallet: Wallet }) | undefined>;
  /** A button for each wallet. */
  chooser: () => Child;
  hasChoice: () => boolean;
  /** Says what to switch to, unless the wallet is on the escrow's network. */
  wrongNetwork: (wallet: Wallet, chainId: number) => Child;
}

/** `draw` is called whenever what the wallet allows may have changed. `panel` takes the focus after a connection. */
export function startSession(site: Site, panel: HTMLElement, draw: () => Promise<void>): Session {
  const feedback = h("div", { ariaLive: "polite" });
  let wallets: Wallet[] = [];
  let chosen: Wallet | undefined;
  let busy = false;
  let started = false;

  function act(action: () => Promise<unknown>): void {
    if (busy) return;
    busy = true;
    fill(feedback, muted("Waiting for your wallet…"));
    void action()
      .then(
        () => fill(feedback),
        (error: unknown) => fill(feedback, notice("bad", explainFailure(error))),
      )
      .finally(() => (busy = false));
  }

  async function connect(wallet: Wallet): Promise<void> {
    await connectTo(wallet, "eth_requestAccounts");
    if (wallet !== chosen)
      for (const event of ["accountsChanged", "chainChanged"] as const) wallet.provider.on(event, () => void draw());
    chosen = wallet;
    await draw();
    panel.focus();
  }

  watchWallets((found) => {
    wallets = found;
    if (!chosen && started) void draw();
  });
  started = true;

  return {
    feedback,
    act,
    chooser: () => connectForm(wallets, (wallet) => act(() => connect(wallet))),
    hasChoice: () => wallets.length > 1,

    async current() {
      const wallet = chosen;
      const connection = wallet && (await connectTo(wallet, "eth_accounts").catch(() => undefined));
      return connection && { ...connection, wallet };
    },

    wrongNetwork({ provider }, chainId) {
      if (chainId === site.chainId) return null;
      const network = titleOf(site.network);
      const change = (): Promise<unknown> =>
        provider.request({ method: "wallet_switchEthereumChain", params: [{ chainId: toHex(site.chainId) }] });
      return [
        notice(
          "warn",
          "Wrong network",
          h("p", {}, `Your wallet is on chain ${chainId}. Switch it to ${network} (chain ${site.chainId}).`),
        ),
        button("primary", () => act(change), `Switch to ${network}`),
      ];
    },
  };
}

function connectForm(wallets: Wallet[], connect: (wallet: Wallet) => void): Child {
  if (wallets.length === 0)
    return notice(
      "plain",
      "No wallet found",
      h("p", {}, "Open this page in your wallet app's browser, or in a browser with a wallet extension."),
    );
  return wallets.map((wallet) =>
    button(
      "primary",
      () => connect(wallet),
      wallet.icon.startsWith("data:image/") && h("img", { src: wallet.icon, alt: "" }),
      `Connect ${wallet.name}`,
    ),
  );
}
