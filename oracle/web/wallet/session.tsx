// The visitor's wallet, for the whole page. It is remembered across a reload, and followed through every change.
import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { useKept } from "../hooks/kept.ts";
import { useLoad } from "../hooks/load.ts";
import { useSite } from "../site.ts";
import { type Connection, readConnection } from "./connection.ts";
import { type Wallet, watchWallets } from "./discovery.ts";

export interface Session {
  wallets: Wallet[];
  /** On whichever chain the wallet is. */
  connection: Connection | undefined;
  /** The same, but only while that is the escrow's chain. */
  onChain: Connection | undefined;
  /** Makes a wallet the page's, once it has agreed to share an account. */
  choose: (wallet: Wallet) => Promise<void>;
  forget: () => void;
  /** Reads the wallet again. Not every wallet announces a change that the page has asked for. */
  refresh: () => Promise<void>;
}

const CHANGES = ["accountsChanged", "chainChanged"] as const;

const SessionContext = createContext<Session | undefined>(undefined);

export const useSession = (): Session => useContext(SessionContext) as Session;

export function WalletProvider({ children }: { children: ComponentChildren }): VNode {
  const { network, chainId } = useSite();
  const [wallets, setWallets] = useState<Wallet[]>([]);
  useEffect(() => watchWallets(setWallets), []);

  const [chosenId, setChosenId] = useKept("wallet");
  const wallet = wallets.find(({ id }) => id === chosenId);
  const { value, error, reload } = useLoad(wallet && (() => readConnection(wallet, network)), chosenId);
  useEffect(() => {
    const onChange = (): void => void reload();
    for (const event of CHANGES) wallet?.provider.on(event, onChange);
    return () => CHANGES.forEach((event) => wallet?.provider.removeListener(event, onChange));
  }, [wallet, reload]);

  // After a failure, the account that was read before may no longer be the wallet's.
  const connection = error === undefined ? value : undefined;
  const session: Session = {
    wallets,
    connection,
    onChain: connection?.chainId === chainId ? connection : undefined,
    async choose(next) {
      if (!(await readConnection(next, network)))
        throw new Error("The wallet shares no account with this page. Unlock it, and connect again.");
      setChosenId(next.id);
      await reload();
    },
    forget: () => setChosenId(""),
    refresh: reload,
  };
  return <SessionContext.Provider value={session}>{children}</SessionContext.Provider>;
}
