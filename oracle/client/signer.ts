import { type Hex, isAddressEqual, stringify, type TypedDataDefinition } from "viem";
import * as z from "zod";
import type { Game } from "../protocol/documents.ts";
import { address, decode } from "../protocol/fields.ts";
import { messageSchemas, type MessageType, type Typed } from "../protocol/messages.ts";
import { Problem } from "../protocol/problems.ts";
import { type Deployment, typedData } from "../protocol/typed-data.ts";
import type { OracleClient } from "./oracle.ts";

/** Anything that signs EIP-712 data. A viem account does. */
export interface Signer {
  signTypedData(typedData: TypedDataDefinition<Record<string, { name: string; type: string }[]>, string>): Promise<Hex>;
}

/** Checks a message as the oracle will, so that a mistake is named before anything is signed. */
export function checkMessage({ type, message }: { type: MessageType; message: object }): Typed {
  return { type, message: decode(messageSchemas[type], JSON.parse(stringify(message)), "message") } as Typed;
}

/** Sends a message that was signed for `deployment`, and says so if the oracle serves another. */
export function submitFor(oracle: OracleClient, deployment: Deployment, typed: Typed, signature: Hex): Promise<Game> {
  return oracle.submit(typed, signature).catch((error: unknown) => {
    throw asOtherDeployment(error, deployment) ?? error;
  });
}

export async function signAndSubmit(
  oracle: OracleClient,
  deployment: Deployment,
  signer: Signer,
  type: MessageType,
  message: object,
): Promise<Game> {
  const typed = checkMessage({ type, message });
  return submitFor(oracle, deployment, typed, await signer.signTypedData(typedData(deployment, typed)));
}

/** Signed for another chain or escrow, a good key recovers to a stranger, and the oracle can only blame the key. */
export function asOtherDeployment(error: unknown, { chainId, escrow }: Deployment): Problem | undefined {
  if (!(error instanceof Problem) || error.code !== "bad_signature") return undefined;
  const { recovered, domain } = error.document;
  const served = servedSchema.safeParse(domain).data;
  if (!served || (served.chainId === Number(chainId) && isAddressEqual(served.verifyingContract, escrow)))
    return undefined;
  return new Problem(
    "bad_signature",
    `This was signed for the escrow ${escrow} on chain ${chainId}, but the oracle serves ${served.verifyingContract} on chain ${served.chainId}.`,
    { recovered, domain, hint: "Check the network, the escrow's address and the oracle's URL with the operator." },
  );
}

const servedSchema = z.object({ chainId: z.number(), verifyingContract: address });
