// The steps before a wallet is of use: choosing one, and getting it onto the escrow's network.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { toHex } from "viem";
import { type Network, titleOfNetwork } from "../../rpc/networks.ts";
import { Button, Facts, Hash, Muted, Notice } from "../components/basics.tsx";
import { useSite } from "../site.ts";
import type { Connection } from "./connection.ts";
import type { Wallet } from "./discovery.ts";
import { hasCode } from "./errors.ts";
import { type Errand, useAct } from "./prompt.tsx";
import { useSession } from "./session.tsx";

/** Base's own endpoints, which take no key. The oracle's are secret, and must not be what a wallet checks it with. */
const PUBLIC_RPC_URLS: Partial<Record<Network["name"], string>> = {
  base: "https://mainnet.base.org",
  "base-sepolia": "https://sepolia.base.org",
};

/** The next step towards a wallet on the escrow's network, or else its account. `purpose` ends "Connect a wallet". */
export function WalletGate({ purpose }: { purpose: string }): VNode {
  const { connection, onChain, forget } = useSession();
  if (!connection) return <Chooser purpose={purpose} />;
  return (
    <>
      {!onChain && <WrongNetwork key={connection.wallet.id} connection={connection} />}
      <div class="account">
        <Facts rows={[["Your account", <Hash value={connection.account} />]]} />
        <Button kind="link" onPress={forget}>
          Disconnect
        </Button>
      </div>
    </>
  );
}

function Chooser({ purpose }: { purpose: string }): VNode {
  const { wallets, choose } = useSession();
  const act = useAct();
  async function connect(wallet: Wallet, { ask }: Errand): Promise<void> {
    await ask(() => wallet.provider.request({ method: "eth_requestAccounts" }));
    await choose(wallet);
  }

  return (
    <>
      <Muted>Connect a wallet {purpose}.</Muted>
      {wallets.map((wallet) => (
        <Button
          kind={wallets.length > 1 ? "quiet" : "main"}
          onPress={() => act((errand) => connect(wallet, errand), `connect ${wallet.id}`)}
        >
          {wallet.icon.startsWith("data:image/") && <img src={wallet.icon} alt="" />}
          Connect {wallet.name}
        </Button>
      ))}
      {wallets.length === 0 && (
        <Notice title="No wallet found">
          Open this page in your wallet app's browser, or in a browser with a wallet extension.
        </Notice>
      )}
    </>
  );
}

function WrongNetwork({ connection }: { connection: Connection }): VNode {
  const { network } = useSite();
  const { refresh } = useSession();
  const act = useAct();
  const [isUnknown, setIsUnknown] = useState(false);
  const { provider } = connection.wallet;
  const [chainId, chainName, rpcUrl] = [toHex(network.chainId), titleOfNetwork(network), PUBLIC_RPC_URLS[network.name]];

  async function change({ ask }: Errand): Promise<void> {
    try {
      await ask(() => provider.request({ method: "wallet_switchEthereumChain", params: [{ chainId }] }));
      await refresh();
    } catch (error) {
      if (!hasCode(error, "unknownChain")) throw error;
      setIsUnknown(true);
    }
  }

  async function add(errand: Errand, rpcUrls: string[]): Promise<void> {
    const nativeCurrency = { name: "Ether", symbol: "ETH", decimals: 18 };
    const blockExplorerUrls = network.explorer ? [network.explorer] : undefined;
    const chain = { chainId, chainName, nativeCurrency, rpcUrls, blockExplorerUrls };
    await errand.ask(() => provider.request({ method: "wallet_addEthereumChain", params: [chain] }));
    // Adding a chain need not switch to it.
    setIsUnknown(false);
    await change(errand);
  }

  const named = `${chainName} (chain ${network.chainId})`;
  return (
    <>
      <Notice tone="warn" title="Wrong network">
        {!isUnknown && `Your wallet is on chain ${connection.chainId}. Switch it to ${named}.`}
        {isUnknown && `Your wallet does not know ${named}.`}
        {isUnknown && !rpcUrl && " Add it in the wallet's settings, with the URL of your node."}
      </Notice>
      {isUnknown && rpcUrl ? (
        <Button kind="main" onPress={() => act((errand) => add(errand, [rpcUrl]), "network")}>
          Add {chainName} to your wallet
        </Button>
      ) : (
        <Button kind="main" onPress={() => act(change, "network")}>
          Switch to {chainName}
        </Button>
      )}
    </>
  );
}
