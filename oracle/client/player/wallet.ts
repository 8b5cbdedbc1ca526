import { type Address, getAddress, type Hex, type LocalAccount } from "viem";
import type { Chain } from "../../rpc/connection.ts";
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
    send: async (call) =>
      "send" in account ? account.send(call) : (await transact(chain, account, call)).transactionHash,
  };
}
