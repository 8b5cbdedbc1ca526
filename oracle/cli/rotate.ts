import { Command, Option } from "commander";
import type { Hex } from "viem";
import { KEY_ROLES, type KeyRole, type Rotation, rotationSchema } from "../deployment/rotate/file.ts";
import { checkProofs, proofRequest, signProof } from "../deployment/rotate/proofs.ts";
import { requireSignable, rotationCall, rotationRequest, signRotation } from "../deployment/rotate/signatures.ts";
import {
  type Changes,
  isDone,
  newRoles,
  proposeRotation,
  readCurrentKeys,
  requireLive,
  type CurrentKeys,
} from "../deployment/rotate/current-keys.ts";
import { requireGas, transact } from "../rpc/transact.ts";
import { UsageError } from "../settings/files.ts";
import { hasKey, loadAccount, loadNearestAccount, loadPayer, needKey, PAYER_NEED } from "../settings/keys/load.ts";
import { canWait, CHAIN_NEEDS, when } from "../settings/needs.ts";
import { oneOf, parseAddress, type Settings, wholeUpTo } from "../settings/settings.ts";
import { command, connectChain, type Flags, jsonOption, option, settingsOf } from "./command.ts";
import { demandProofs, describeRotation, reportProgress } from "./describe-rotation.ts";
import { jsonFile, type JsonFile } from "./json-file.ts";
import {
  collectSignature,
  ELSEWHERE,
  externalOption,
  isElsewhere,
  signatureOption,
  type SigningFlags,
} from "./signing.ts";
import { hasTerminal, note, report, requireYes } from "./terminal.ts";

type SignFlags = Flags<SigningFlags & { as?: KeyRole; yes?: boolean; requireProof?: boolean }>;

/** A command that takes the key of the role that --as names, or else of either, unless the signature is made elsewhere. */
const signing = (name: string, description: string, defaultRole: string): Command =>
  command(name, description, [
    ...CHAIN_NEEDS,
    when((flags) => !isElsewhere(flags) && !flags.as, needKey([...KEY_ROLES], ELSEWHERE)),
    ...KEY_ROLES.map((role) => when((flags) => !isElsewhere(flags) && flags.as === role, needKey([role], ELSEWHERE))),
  ])
    .argument("<file>", "the rotation")
    .addOption(option("--as <role>", `operator or approver (default: ${defaultRole})`, oneOf(KEY_ROLES)))
    .addOption(externalOption())
    .addOption(signatureOption());

const requireProofOption = (): Option =>
  new Option("--require-proof", "fail, and not just warn, where a new key has not signed its proof");

const rotationFile = (path: string): JsonFile<Rotation> => jsonFile(path, "The rotation file", rotationSchema);

async function currentKeysOf(settings: Settings): Promise<CurrentKeys> {
  const escrow = settings.required("escrow");
  return readCurrentKeys(await connectChain(settings), escrow);
}

/** The role that signs where --as names none: the only one of `roles`, or else the only one whose key is here. */
function likelyRole(settings: Settings, flags: SignFlags, roles: readonly KeyRole[]): KeyRole | undefined {
  if (roles.length === 1) return roles[0];
  const held = isElsewhere(flags) ? [] : roles.filter((role) => hasKey(settings, role));
  return held.length === 1 ? held[0] : undefined;
}

const propose = command("propose", "Write a rotation to a new file. It needs no key.", CHAIN_NEEDS)
  .argument("<file>", "where to write it")
  .addOption(option("--operator <address>", "the new operator (default: the current one)", parseAddress))
  .addOption(option("--approver <address>", "the new approver (default: the current one)", parseAddress))
  .addOption(option("--hours <number>", "how long its signatures are good for", wholeUpTo(720)).default(24))
  .addOption(jsonOption())
  .action(async (path: string, flags: Flags<Changes>) => {
    if (!flags.operator && !flags.approver) throw new UsageError("Give --operator, --approver, or both.");
    if (flags.hours === 0) throw new UsageError("--hours must be at least 1.");
    const current = await currentKeysOf(settingsOf(flags));
    const rotation = proposeRotation(current, flags);
    rotationFile(path).create(rotation);
    note(...describeRotation(rotation, current));
    reportProgress(flags, path, rotation, await checkProofs(path, rotation, current));
  });

const prove = signing(
  "prove",
  "Sign with a new key, to prove that someone holds it. This comes before sign.",
  "the one that is new",
)
  .addOption(jsonOption())
  .action(async (path: string, flags: SignFlags) => {
    const settings = settingsOf(flags);
    const file = rotationFile(path);
    const rotation = file.read();
    const current = await currentKeysOf(settings);
    requireLive(rotation, current);
    const changing = newRoles(rotation, current);
    const role = flags.as ?? likelyRole(settings, flags, changing);
    if (!role) throw new UsageError("Both keys are new. Say which one signs, with --as operator or --as approver.");
    if (!changing.includes(role))
      throw new UsageError(`This rotation keeps the ${role}, so that key has nothing to prove.`);
    note(...describeRotation(rotation, current));

    const proof = isElsewhere(flags)
      ? await collectSignature(current.pins, flags, await proofRequest(rotation, current, role), `new ${role}`)
      : await signProof(rotation, role, await loadNearestAccount(settings, role));
    if (!proof) return;

    const proven = { ...rotation, proofs: { ...rotation.proofs, [role]: proof } };
    // Saved before the other key's proof is checked, so that two wrong proofs can be replaced one after the other.
    file.replace(proven);
    note(`The proof of the new ${role} is in ${path}.`);
    reportProgress(flags, path, proven, await checkProofs(path, proven, current));
  });

/** Whether this run will ask a person. A script that was started from a terminal has one too, but gives its answers as flags. */
const isAttended = ({ yes, signature, external, json }: SignFlags): boolean =>
  hasTerminal() && !yes && !signature && !(external && json);

async function confirmNewKeys({ yes }: SignFlags): Promise<void> {
  if (yes) return;
  if (!hasTerminal()) throw new UsageError("Check the new keys above. Without a terminal, sign them with --yes.");
  await requireYes(
    "The new keys will control the escrow, and only they can undo it. Has each holder confirmed its address to you?",
  );
}

const sign = signing(
  "sign",
  "Check a rotation, and add the operator's or the approver's signature to its file.",
  "the one whose key is set",
)
  .option("--yes", "sign without asking")
  .addOption(requireProofOption())
  .addOption(jsonOption())
  .action(async (path: string, flags: SignFlags) => {
    const settings = settingsOf(flags);
    const file = rotationFile(path);
    const rotation = file.read();
    const role = flags.as ?? likelyRole(settings, flags, KEY_ROLES);
    if (!role) throw new UsageError("Say who signs, with --as operator or --as approver.");

    const current = await currentKeysOf(settings);
    await requireSignable(rotation, current, role);
    const unproven = await checkProofs(path, rotation, current);
    note(...describeRotation(rotation, current));
    demandProofs(unproven, flags.requireProof || isAttended(flags));

    let signature: Hex | undefined;
    if (isElsewhere(flags)) {
      // --json prints all of this object.
      const request = { ...(await rotationRequest(rotation, current, role)), unproven };
      signature = await collectSignature(current.pins, flags, request, role);
    } else {
      const account = await loadAccount(settings, role);
      signature = await signRotation(rotation, current, { role, account, confirm: () => confirmNewKeys(flags) });
    }
    if (!signature) return;

    const signed = { ...rotation, signatures: { ...rotation.signatures, [role]: signature } };
    file.replace(signed);
    reportProgress(flags, path, signed, unproven);
  });

const send = command("send", "Send a rotation that both have signed, with the deployer's key or else the operator's.", [
  ...CHAIN_NEEDS,
  // A rotation that is done already takes no key.
  canWait(PAYER_NEED),
])
  .argument("<file>", "the rotation")
  .addOption(requireProofOption())
  .addOption(jsonOption())
  .action(async (path: string, flags: Flags<{ requireProof?: boolean }>) => {
    const settings = settingsOf(flags);
    const rotation = rotationFile(path).read();
    const current = await currentKeysOf(settings);
    const { operator, approver } = rotation.message;
    if (isDone(rotation, current))
      return report(flags, { operator, approver, transactionHash: null, unproven: [] }, [
        "It is done already. Nothing was sent.",
      ]);

    const call = await rotationCall(rotation, current);
    const unproven = await checkProofs(path, rotation, current);
    note(...describeRotation(rotation, current));
    // A terminal does not make this strict: send asks nothing, so it cannot tell a person from a script. sign can.
    demandProofs(unproven, flags.requireProof ?? false);
    const payer = await loadPayer(settings);
    await requireGas(current.chain, payer.address, call);
    const { transactionHash } = await transact(current.chain, payer, call);
    const effects = {
      operator: `The oracle is read-only until it restarts with the key of ${operator}, which needs ETH for gas.`,
      approver: `Games that the old approver approved, and that are not settled yet, now wait for ${approver}.`,
    };
    report(flags, { operator, approver, transactionHash, unproven }, [
      `Rotated in ${transactionHash}.`,
      ...newRoles(rotation, current).map((role) => effects[role]),
    ]);
  });

export const rotate = new Command("rotate")
  .description("Replace the operator's key, the approver's, or both.")
  .addCommand(propose)
  .addCommand(prove)
  .addCommand(sign)
  .addCommand(send);
