import { type Hex, stringify } from "viem";
import type { Signer } from "../../client/signer.ts";
import { DOMAIN_FIELDS } from "../../protocol/eip712.ts";
import type { Connection } from "./connection.ts";
import type { Errand } from "./prompt.tsx";

/** A signature that comes after its errand was given up is dropped, so it never leaves the page. */
export function signerOf({ wallet, account }: Connection, { ask, signal }: Errand): Signer {
  return {
    async signTypedData(typedData): Promise<Hex> {
      // The escrow's domain and USDC's have the same four fields.
      const json = stringify({ ...typedData, types: { EIP712Domain: DOMAIN_FIELDS, ...typedData.types } });
      const signature = await ask(() =>
        wallet.provider.request({ method: "eth_signTypedData_v4", params: [account, json] }),
      );
      signal.throwIfAborted();
      return signature;
    },
  };
}
