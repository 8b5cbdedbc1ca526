// The current keys' signatures of a rotation, and the call that carries them to the escrow.
import { type Address, encodeFunctionData, type Hex, type LocalAccount } from "viem";
import { checkSignatures, type SigningRequest, signingRequest } from "../../client/approver/signing-request.ts";
import { escrowAbi } from "../../escrow/contract.ts";
import { inWords } from "../../protocol/text.ts";
import { type Signable, typedData } from "../../protocol/typed-data.ts";
import { KEY_ROLES, type KeyRole, type Rotation } from "./file.ts";
import { requireLive, type CurrentKeys } from "./current-keys.ts";

const signable = ({ message }: Rotation): Signable => ({
  type: "Rotation",
  message: { ...message, deadline: BigInt(message.deadline) },
});

export const rotationRequest = (rotation: Rotation, current: CurrentKeys, role: KeyRole): Promise<SigningRequest> =>
  signingRequest(current.pins, current[role], signable(rotation));

/** Who has not signed yet, in words. It is empty once both have. */
export const missingSigners = ({ signatures }: Rotation): string =>
  inWords(KEY_ROLES.filter((role) => !signatures[role]).map((role) => `the ${role}`));

async function checkedSignature(rotation: Rotation, current: CurrentKeys, role: KeyRole): Promise<Hex> {
  const request = await rotationRequest(rotation, current, role);
  return checkSignatures(current.pins, request, [rotation.signatures[role] ?? "0x"], role);
}

/** Refuses a rotation that `role` must not sign. */
export async function requireSignable(rotation: Rotation, current: CurrentKeys, role: KeyRole): Promise<void> {
  requireLive(rotation, current);
  // The first signature shows whether the file was changed on its way here.
  const other = role === "operator" ? "approver" : "operator";
  if (rotation.signatures[other]) await checkedSignature(rotation, current, other);
}

/** `confirm` is called once the key is known to be the right one. It throws to stop the signature. */
export async function signRotation(
  rotation: Rotation,
  current: CurrentKeys,
  { role, account, confirm }: { role: KeyRole; account: LocalAccount; confirm: () => Promise<void> },
): Promise<Hex> {
  if (account.address !== current[role]) {
    throw new Error(
      `This key is that of ${account.address}, but the escrow's ${role} is ${current[role]}. A rotation is signed by the current keys.`,
    );
  }
  await confirm();
  return account.signTypedData(typedData(current.pins, signable(rotation)));
}

/** The call that anyone may send. Throws unless the escrow would accept it. */
export async function rotationCall(rotation: Rotation, current: CurrentKeys): Promise<{ to: Address; data: Hex }> {
  requireLive(rotation, current);
  const missing = missingSigners(rotation);
  if (missing) throw new Error(`It still needs the signature of ${missing}. Nothing was sent.`);
  const byOperator = await checkedSignature(rotation, current, "operator");
  const byApprover = await checkedSignature(rotation, current, "approver");
  const { operator, approver, deadline } = rotation.message;
  const args = [operator, approver, BigInt(deadline), byOperator, byApprover] as const;
  return { to: rotation.escrow, data: encodeFunctionData({ abi: escrowAbi, functionName: "rotate", args }) };
}
