// Browser wallets, found by EIP-6963.
import type { EIP1193Provider } from "viem";

export interface Wallet {
  /** The same after a reload, such as `io.metamask`. */
  id: string;
  name: string;
  icon: string;
  provider: EIP1193Provider;
}

interface Announcement {
  info: { uuid: string; rdns: string; name: string; icon: string };
  provider: EIP1193Provider;
}

const LOOK_AGAIN_MS = 500;

/** Calls back with all the wallets so far, each time that another is found. */
export function watchWallets(onChange: (wallets: Wallet[]) => void): void {
  const announced = new Map<string, Wallet>();
  window.addEventListener("eip6963:announceProvider", (event) => {
    const { info, provider } = (event as CustomEvent<Announcement>).detail;
    if (announced.has(info.uuid)) return;
    announced.set(info.uuid, { id: info.rdns || info.name, name: info.name, icon: info.icon, provider });
    onChange([...announced.values()]);
  });

  function look(): void {
    window.dispatchEvent(new Event("eip6963:requestProvider"));
    if (announced.size > 0) return;
    // The browser inside a wallet app may have only the older way in, and may add that after the page has loaded.
    const { ethereum } = window as { ethereum?: EIP1193Provider };
    if (ethereum) onChange([{ id: "window.ethereum", name: "this wallet", icon: "", provider: ethereum }]);
    else setTimeout(look, LOOK_AGAIN_MS);
  }
  look();
}
