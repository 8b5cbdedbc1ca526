// The refusal of a message that the wrong key signed, with all that it takes to find the mistake.
import type { Address, Hex } from "viem";
import type { Typed } from "../protocol/messages.ts";
import { Problem } from "../protocol/problems.ts";
import { recoverQuickly } from "../protocol/recover.ts";
import { digestOf, domainOf, type Signable } from "../protocol/typed-data.ts";
import type { Service } from "./context.ts";

export type Unchecked = Typed & { digest: Hex; signature: Hex };

export interface Refused {
  type: Signable["type"];
  digest: Hex;
  signature: Hex;
}

export async function badSignature(
  { deployment }: Service,
  { type, digest, signature }: Refused,
  expected: string,
): Promise<Problem> {
  const recovered = (await recoverQuickly(digest, signature))?.signer ?? null;
  const domain = domainOf(deployment);
  const found = recovered
    ? `recovers to ${recovered}, which is not`
    : "recovers to no address (a key's has 64 or 65 bytes), and must be that of";
  const detail = `In the domain ${domain.name} version ${domain.version}, chain ${domain.chainId}, contract ${domain.verifyingContract}, the signature of this ${type} ${found} ${expected}.`;
  return new Problem("bad_signature", detail, { recovered, domain });
}

/** For a referee's message that moves no money. It throws unless one of this oracle's referees signed it. */
export async function requireReferee(
  service: Service,
  typed: Signable,
  signature: Hex,
): Promise<{ digest: Hex; signer: Address; signature: Hex }> {
  if (!service.key) throw new Problem("read_only", "This oracle has no operator key, so it only answers queries.");
  const digest = digestOf(service.deployment, typed);
  const recovered = await recoverQuickly(digest, signature);
  if (recovered && service.referees.includes(recovered.signer)) return { digest, ...recovered };
  throw await badSignature(service, { type: typed.type, digest, signature }, "one of this oracle's referees");
}
