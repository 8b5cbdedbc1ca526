import { type Hex, stringify, type TypedDataDefinition } from "viem";
import type { Game } from "../protocol/documents.ts";
import { decode } from "../protocol/fields.ts";
import { messageSchemas, type MessageType, type Typed } from "../protocol/messages.ts";
import { type Deployment, typedData } from "../protocol/typed-data.ts";
import type { OracleClient } from "./oracle.ts";

/** Anything that signs EIP-712 data. A viem account does. */
export interface Signer {
  signTypedData(typedData: TypedDataDefinition<Record<string, { name: string; type: string }[]>, string>): Promise<Hex>;
}

/** Checks a message as the oracle will, so that a mistake is named before anything is signed. Then signs and sends it. */
export async function signAndSubmit(
  oracle: OracleClient,
  deployment: Deployment,
  signer: Signer,
  type: MessageType,
  given: object,
): Promise<Game> {
  const typed = { type, message: decode(messageSchemas[type], JSON.parse(stringify(given)), "message") } as Typed;
  return oracle.submit(typed, await signer.signTypedData(typedData(deployment, typed)));
}
