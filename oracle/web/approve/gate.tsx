// Whether the connected wallet is the approver's. The contract says who that is.
import type { VNode } from "preact";
import type { Address } from "viem";
import { readSetup } from "../../escrow/contract.ts";
import { Notice } from "../components/basics.tsx";
import { FailedCheck } from "../components/trouble.tsx";
import { type Loaded, useLoad } from "../hooks/load.ts";
import { useSite } from "../site.ts";
import { chainOf } from "../wallet/chain.ts";
import type { Connection } from "../wallet/connection.ts";
import { WalletGate } from "../wallet/gate.tsx";
import { useSession } from "../wallet/session.tsx";

export interface ApproverCheck {
  /** The connection, once it is known to be the approver's. */
  approver: Connection | undefined;
  address: Loaded<Address>;
}

export function useApprover(): ApproverCheck {
  const { escrow } = useSite();
  const { onChain } = useSession();
  const read = async (connection: Connection): Promise<Address> =>
    (await readSetup({ client: chainOf(connection).client, address: escrow })).approver;
  const address = useLoad(onChain && (() => read(onChain)), onChain?.key ?? "");
  return { approver: onChain?.account === address.value ? onChain : undefined, address };
}

/** The next step towards the approver's wallet. */
export function ApproverGate({ check, purpose }: { check: ApproverCheck; purpose: string }): VNode {
  const { approver, address } = check;
  return (
    <>
      {address.error !== undefined && <FailedCheck check={address} title="The check did not pass" />}
      {address.value && !approver && (
        <Notice tone="warn" title="Wrong account">
          Switch your wallet to the approver's account, {address.value}.
        </Notice>
      )}
      <WalletGate purpose={purpose} />
    </>
  );
}
