import type { Hex } from "viem";
import { UsageError } from "../../app/files.ts";
import { loadSettings, oneOf, type Settings } from "../../app/settings.ts";
import { CHAIN_NEEDS, command, type Flags, jsonOption, option } from "../command.ts";
import { hasKey, loadNearestAccount } from "../keys.ts";
import { collectSignature, externalOption, isElsewhere, signatureOption, type SigningFlags } from "../signing.ts";
import { note } from "../terminal.ts";
import {
  describeRotation,
  readStanding,
  requireLive,
  type Rotation,
  rotationFile,
  type KeyRole,
  KEY_ROLES,
} from "./file.ts";
import { reportProgress } from "./progress.ts";
import { checkProofs, newRoles, proofMessage, proofRequest } from "./proofs.ts";
import { SIGNER_NEEDS } from "./signer.ts";

type ProveFlags = Flags<SigningFlags & { as?: KeyRole }>;

export const prove = command("prove", "Sign with a new key, to prove that someone holds it. This comes before sign.", [
  ...CHAIN_NEEDS,
  ...SIGNER_NEEDS,
])
  .argument("<file>", "the rotation")
  .addOption(option("--as <role>", "operator or approver (default: the one that is new)", oneOf(KEY_ROLES)))
  .addOption(externalOption())
  .addOption(signatureOption())
  .addOption(jsonOption())
  .action(async (path: string, flags: ProveFlags) => {
    const settings = loadSettings(flags);
    const file = rotationFile(path);
    const rotation = file.read();
    const standing = await readStanding(settings);
    requireLive(rotation, standing);
    const role = chooseRole(settings, flags, newRoles(rotation, standing));
    note(...describeRotation(rotation, standing));

    const proof = isElsewhere(flags)
      ? await collectSignature(standing.pins, flags, await proofRequest(rotation, standing, role), `new ${role}`)
      : await proveHere(settings, rotation, role);
    if (!proof) return;

    const proven = { ...rotation, proofs: { ...rotation.proofs, [role]: proof } };
    // Saved before the other key's proof is checked, so that two wrong proofs can be replaced one after the other.
    file.replace(proven);
    note(`The proof of the new ${role} is in ${path}.`);
    reportProgress(flags, path, proven, await checkProofs(path, proven, standing));
  });

function chooseRole(settings: Settings, flags: ProveFlags, changing: KeyRole[]): KeyRole {
  if (flags.as && !changing.includes(flags.as))
    throw new UsageError(`This rotation keeps the ${flags.as}, so that key has nothing to prove.`);
  const held = isElsewhere(flags) ? [] : changing.filter((role) => hasKey(settings, role));
  const [likely, alsoLikely] = held.length > 0 ? held : changing;
  const role = flags.as ?? (alsoLikely ? undefined : likely);
  if (!role) throw new UsageError("Both keys are new. Say which one signs, with --as operator or --as approver.");
  return role;
}

async function proveHere(settings: Settings, rotation: Rotation, role: KeyRole): Promise<Hex> {
  const account = await loadNearestAccount(settings, role);
  if (account.address !== rotation.message[role]) {
    throw new Error(
      `This key is that of ${account.address}, but the new ${role} is ${rotation.message[role]}. Give the new key for this run, or propose again with the right address.`,
    );
  }
  const { domain, types, primaryType, message } = proofMessage(rotation, role);
  return account.signTypedData({ domain, types, primaryType, message });
}
