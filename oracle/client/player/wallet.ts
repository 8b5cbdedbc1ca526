import { type Address, getAddress, type Hex, type LocalAccount } from "viem";
import type { Chain } from "../../rpc/connection.ts";
import { outlastLag } from "../../rpc/lag.ts";
import { readTransactionReceipt } from "../../rpc/mined.ts";
import { transact } from "../../rpc/transact.ts";
import type { Signer } from "../signer.ts";

/** What a player needs of a wallet. It fits a smart wallet or a browser's as well as a key. */
export interface PlayerWallet extends Signer {
  address: Address;
  /** Makes a call from `address`, and resolves with its transaction's hash once it is mined. Throws if it reverts. */
  send(call: { to: Address; data: Hex }): Promise<Hex>;
}

export function walletOf(chain: Chain, account: LocalAccount | PlayerWallet): PlayerWallet {
  return {
    address: getAddress(account.address),
    signTypedData: (typedData) => (account as Signer).signTypedData(typedData),
    async send(call) {
      if (!("send" in account)) return (await transact(chain, account, call)).transactionHash;
      const hash = await account.send(call);
      await readNoOlderThanTransaction(chain, hash);
      return hash;
    },
  };
}

/** A wallet that sends for itself has a node of its own, which can be ahead of ours. */
async function readNoOlderThanTransaction(chain: Chain, hash: Hex): Promise<void> {
  // The call is made, so a provider's failure here must not pass for the call's.
  const receipt = await outlastLag(() => readTransactionReceipt(chain, hash)).catch(() => undefined);
  if (receipt) chain.client.readNoOlderThan(Number(receipt.blockNumber));
}
