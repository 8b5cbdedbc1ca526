// A rotation to an address that cannot sign can never be undone, so each new key signs a proof first. The contract knows
// nothing of proofs: only these checks ask for them.
import { Option } from "commander";
import type { Address } from "viem";
import { checkSignatures, type SigningRequest, typedDataRequest } from "../../client/approver/signing-request.ts";
import { keyProofMessage } from "../../protocol/key-proof.ts";
import type { TestMessage } from "../../protocol/test-signature.ts";
import { inWords } from "../../protocol/text.ts";
import { chainErrorOf, explain } from "../../rpc/errors.ts";
import { note } from "../terminal.ts";
import { type Rotation, type KeyRole, KEY_ROLES, type Standing } from "./file.ts";

export interface Unproven {
  role: KeyRole;
  address: Address;
  /** What its holder runs. */
  command: string;
}

export const requireProofOption = (): Option =>
  new Option("--require-proof", "fail, and not just warn, where a new key has not signed its proof");

export const newRoles = ({ message }: Rotation, standing: Standing): KeyRole[] =>
  KEY_ROLES.filter((role) => message[role] !== standing[role]);

export const proofMessage = ({ chainId, escrow, message }: Rotation, role: KeyRole): TestMessage =>
  keyProofMessage({ chainId, escrow }, { nonce: message.nonce, role, account: message[role] });

export const proofRequest = (rotation: Rotation, { pins }: Standing, role: KeyRole): Promise<SigningRequest> =>
  typedDataRequest(pins, rotation.message[role], proofMessage(rotation, role));

const commandFor = (path: string, role: KeyRole): string => `island-escrow rotate prove ${path} --as ${role}`;

/** The new keys that have no proof in the file. Throws where a proof is there, and wrong. */
export async function checkProofs(path: string, rotation: Rotation, standing: Standing): Promise<Unproven[]> {
  for (const role of KEY_ROLES) {
    const proof = rotation.proofs?.[role];
    if (!proof) continue;
    const request = await proofRequest(rotation, standing, role);
    await checkSignatures(standing.pins, request, [proof], `new ${role}`).catch((error: unknown) => {
      if (chainErrorOf(error)) throw error;
      throw new Error(
        `The proof of the new ${role} is wrong, so the file may have been changed. ${explain(error)} If the address is right, its holder can run: ${commandFor(path, role)}`,
      );
    });
  }
  return newRoles(rotation, standing)
    .filter((role) => !rotation.proofs?.[role])
    .map((role) => ({ role, address: rotation.message[role], command: commandFor(path, role) }));
}

export const describeUnproven = (unproven: Unproven[]): string[] =>
  unproven.map(({ role, address, command }) => `The holder of the new ${role} ${address} runs: ${command}`);

/** A missing proof stops a run that is `strict`, and is a warning in any other. */
export function demandProofs(unproven: Unproven[], strict: boolean): void {
  if (unproven.length === 0) return;
  const keys = inWords(unproven.map(({ role, address }) => `the new ${role} ${address}`));
  note(
    `WARNING: Nothing shows that anyone holds ${keys}.`,
    "A rotation to an address that cannot sign can never be undone, and no game could be settled after it.",
    ...describeUnproven(unproven),
  );
  if (strict) throw new Error(`There is no proof yet from ${keys}. Nothing was signed or sent.`);
}
