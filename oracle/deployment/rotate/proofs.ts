// A rotation to an address that cannot sign can never be undone, so each new key signs a proof first. The contract knows
// nothing of proofs: only these checks ask for them.
import type { Address, Hex, LocalAccount } from "viem";
import { checkSignatures, type SigningRequest, typedDataRequest } from "../../client/approver/signing-request.ts";
import { keyProofMessage } from "../../protocol/key-proof.ts";
import type { TestMessage } from "../../protocol/test-signature.ts";
import { chainErrorOf, explain } from "../../rpc/errors.ts";
import { KEY_ROLES, type KeyRole, type Rotation } from "./file.ts";
import { newRoles, type CurrentKeys } from "./current-keys.ts";

export interface Unproven {
  role: KeyRole;
  address: Address;
  /** What its holder runs. */
  command: string;
}

const proofMessage = ({ chainId, escrow, message }: Rotation, role: KeyRole): TestMessage =>
  keyProofMessage({ chainId, escrow }, { nonce: message.nonce, role, account: message[role] });

export const proofRequest = (rotation: Rotation, { pins }: CurrentKeys, role: KeyRole): Promise<SigningRequest> =>
  typedDataRequest(pins, rotation.message[role], proofMessage(rotation, role));

export async function signProof(rotation: Rotation, role: KeyRole, account: LocalAccount): Promise<Hex> {
  if (account.address !== rotation.message[role]) {
    throw new Error(
      `This key is that of ${account.address}, but the new ${role} is ${rotation.message[role]}. Give the new key for this run, or propose again with the right address.`,
    );
  }
  return account.signTypedData(proofMessage(rotation, role));
}

const commandFor = (path: string, role: KeyRole): string => `island-escrow rotate prove ${path} --as ${role}`;

/** The new keys that have no proof in the file. Throws where a proof is there, and wrong. */
export async function checkProofs(path: string, rotation: Rotation, current: CurrentKeys): Promise<Unproven[]> {
  for (const role of KEY_ROLES) {
    const proof = rotation.proofs?.[role];
    if (!proof) continue;
    const request = await proofRequest(rotation, current, role);
    await checkSignatures(current.pins, request, [proof], `new ${role}`).catch((error: unknown) => {
      if (chainErrorOf(error)) throw error;
      throw new Error(
        `The proof of the new ${role} is wrong, so the file may have been changed. ${explain(error)} If the address is right, its holder can run: ${commandFor(path, role)}`,
      );
    });
  }
  return newRoles(rotation, current)
    .filter((role) => !rotation.proofs?.[role])
    .map((role) => ({ role, address: rotation.message[role], command: commandFor(path, role) }));
}
