// The form of a player's signature, and of what a wallet is given to sign.
import { getTypesForEIP712Domain, type Hex, stringify, type TypedDataDomain } from "viem";

/** With any ERC-6492 wrapper. Without one, `verifyVote` passes no more than 1,024 bytes. */
export const SIGNATURE_BYTES = 1_500;
export const SIGNATURE_FORM = `0x and at most ${SIGNATURE_BYTES} bytes in hex`;

const PATTERN = new RegExp(`^0x([0-9a-fA-F]{2}){1,${SIGNATURE_BYTES}}$`);

export const isSignature = (text: string | undefined): text is Hex => PATTERN.test(text ?? "");

type Fields = Record<string, unknown>;

/** Typed data in plain JSON, as eth_signTypedData_v4 takes it. */
export interface WalletTypedData {
  domain: Fields;
  types: Fields;
  primaryType: string;
  message: Fields;
}

export function forWallets(typedData: { domain?: TypedDataDomain | undefined; types: object }): WalletTypedData {
  const types = { EIP712Domain: getTypesForEIP712Domain(typedData), ...typedData.types };
  return JSON.parse(stringify({ ...typedData, types })) as WalletTypedData;
}
