// The new keys prove themselves, and both current keys sign, each on its own machine. A file carries the rotation between them.
import { Command } from "commander";
import { type Address, encodeFunctionData, type Hex } from "viem";
import { UsageError } from "../app/files.ts";
import { loadSettings, oneOf, parseAddress, type Settings, wholeUpTo } from "../app/settings.ts";
import { checkSignatures, signingRequest } from "../client/approver/signing-request.ts";
import { escrowAbi } from "../escrow/contract.ts";
import { inWords } from "../protocol/text.ts";
import { type Signable, typedData } from "../protocol/typed-data.ts";
import { requireGas, transact } from "../rpc/transact.ts";
import { CHAIN_NEEDS, command, type Flags, jsonOption, option } from "./command.ts";
import { hasKey, loadAccount, needKey } from "./keys.ts";
import { canWait } from "./needs.ts";
import {
  describeRotation,
  isDone,
  readStanding,
  requireLive,
  type Rotation,
  rotationFile,
  type KeyRole,
  KEY_ROLES,
  type Standing,
} from "./rotate/file.ts";
import { reportProgress, unsigned } from "./rotate/progress.ts";
import { checkProofs, demandProofs, requireProofOption, type Unproven } from "./rotate/proofs.ts";
import { prove } from "./rotate/prove.ts";
import { SIGNER_NEEDS } from "./rotate/signer.ts";
import { collectSignature, externalOption, isElsewhere, signatureOption, type SigningFlags } from "./signing.ts";
import { hasTerminal, note, report, requireYes } from "./terminal.ts";

type SignFlags = Flags<SigningFlags & { as?: KeyRole; yes?: boolean; requireProof?: boolean }>;

/** Whether this run will ask a person. A script that was started from a terminal has one too, but gives its answers as flags. */
const isAttended = ({ yes, signature, external, json }: SignFlags): boolean =>
  hasTerminal() && !yes && !signature && !(external && json);

const signable = ({ message }: Rotation): Signable => ({
  type: "Rotation",
  message: { ...message, deadline: BigInt(message.deadline) },
});

async function checkedSignature(role: KeyRole, rotation: Rotation, standing: Standing): Promise<Hex> {
  const request = await signingRequest(standing.pins, standing[role], signable(rotation));
  return checkSignatures(standing.pins, request, [rotation.signatures[role] ?? "0x"], role);
}

const propose = command("propose", "Write a rotation to a new file. It needs no key.", CHAIN_NEEDS)
  .argument("<file>", "where to write it")
  .addOption(option("--operator <address>", "the new operator (default: the current one)", parseAddress))
  .addOption(option("--approver <address>", "the new approver (default: the current one)", parseAddress))
  .addOption(option("--hours <number>", "how long its signatures are good for", wholeUpTo(720)).default(24))
  .addOption(jsonOption())
  .action(async (path: string, flags: Flags<Partial<Record<KeyRole, Address>> & { hours: number }>) => {
    if (!flags.operator && !flags.approver) throw new UsageError("Give --operator, --approver, or both.");
    if (flags.hours === 0) throw new UsageError("--hours must be at least 1.");
    const standing = await readStanding(loadSettings(flags));
    const { pins, nonce, now } = standing;
    const { operator = standing.operator, approver = standing.approver, hours } = flags;
    const rotation: Rotation = {
      version: 1,
      chainId: pins.chainId,
      escrow: pins.escrow,
      message: { operator, approver, nonce, deadline: now + hours * 3_600 },
      signatures: { operator: null, approver: null },
    };
    requireLive(rotation, standing);
    rotationFile(path).create(rotation);
    note(...describeRotation(rotation, standing));
    reportProgress(flags, path, rotation, await checkProofs(path, rotation, standing));
  });

const sign = command("sign", "Check a rotation, and add the operator's or the approver's signature to its file.", [
  ...CHAIN_NEEDS,
  ...SIGNER_NEEDS,
])
  .argument("<file>", "the rotation")
  .addOption(option("--as <role>", "operator or approver (default: the one whose key is set)", oneOf(KEY_ROLES)))
  .addOption(externalOption())
  .addOption(signatureOption())
  .option("--yes", "sign without asking")
  .addOption(requireProofOption())
  .addOption(jsonOption())
  .action(async (path: string, flags: SignFlags) => {
    const settings = loadSettings(flags);
    const file = rotationFile(path);
    const rotation = file.read();
    const [held, alsoHeld] = isElsewhere(flags) ? [] : KEY_ROLES.filter((role) => hasKey(settings, role));
    const role = flags.as ?? (alsoHeld ? undefined : held);
    if (!role) throw new UsageError("Say who signs, with --as operator or --as approver.");

    const standing = await readStanding(settings);
    requireLive(rotation, standing);
    // The first signature shows whether the file was changed on its way here.
    const other = role === "operator" ? "approver" : "operator";
    if (rotation.signatures[other]) await checkedSignature(other, rotation, standing);
    const unproven = await checkProofs(path, rotation, standing);
    note(...describeRotation(rotation, standing));
    demandProofs(unproven, flags.requireProof || isAttended(flags));
    const signature = isElsewhere(flags)
      ? await signElsewhere(flags, role, rotation, standing, unproven)
      : await signHere(settings, flags, role, rotation, standing);
    if (!signature) return;

    const signed = { ...rotation, signatures: { ...rotation.signatures, [role]: signature } };
    file.replace(signed);
    reportProgress(flags, path, signed, unproven);
  });

async function signElsewhere(
  flags: SignFlags,
  role: KeyRole,
  rotation: Rotation,
  standing: Standing,
  unproven: Unproven[],
): Promise<Hex | undefined> {
  const request = await signingRequest(standing.pins, standing[role], signable(rotation));
  // --json prints all of this object.
  const shown = { ...request, unproven };
  return collectSignature(standing.pins, flags, shown, role);
}

async function signHere(
  settings: Settings,
  flags: SignFlags,
  role: KeyRole,
  rotation: Rotation,
  standing: Standing,
): Promise<Hex> {
  const account = await loadAccount(settings, role);
  if (account.address !== standing[role]) {
    throw new Error(
      `This key is that of ${account.address}, but the escrow's ${role} is ${standing[role]}. A rotation is signed by the current keys.`,
    );
  }
  if (!flags.yes) {
    if (!hasTerminal()) throw new UsageError("Check the new keys above. Without a terminal, sign them with --yes.");
    await requireYes(
      "The new keys will control the escrow, and only they can undo it. Has each holder confirmed its address to you?",
    );
  }
  return account.signTypedData(typedData(standing.pins, signable(rotation)));
}

const send = command("send", "Send a rotation that both have signed, with the deployer's key or else the operator's.", [
  ...CHAIN_NEEDS,
  // A rotation that is done already takes no key.
  canWait(needKey(["deployer", "operator"])),
])
  .argument("<file>", "the rotation")
  .addOption(requireProofOption())
  .addOption(jsonOption())
  .action(async (path: string, flags: Flags<{ requireProof?: boolean }>) => {
    const settings = loadSettings(flags);
    const rotation = rotationFile(path).read();
    const standing = await readStanding(settings);
    const { operator, approver } = rotation.message;
    if (isDone(rotation, standing))
      return report(flags, { operator, approver, transactionHash: null, unproven: [] }, [
        "It is done already. Nothing was sent.",
      ]);

    requireLive(rotation, standing);
    const call = { to: rotation.escrow, data: await calldataOf(rotation, standing) };
    const unproven = await checkProofs(path, rotation, standing);
    note(...describeRotation(rotation, standing));
    // A terminal does not make this strict: send asks nothing, so it cannot tell a person from a script. sign can.
    demandProofs(unproven, flags.requireProof ?? false);
    const payer = await loadAccount(settings, hasKey(settings, "deployer") ? "deployer" : "operator");
    await requireGas(standing.chain, payer.address, call);
    const { transactionHash } = await transact(standing.chain, payer, call);
    report(flags, { operator, approver, transactionHash, unproven }, [
      `Rotated in ${transactionHash}.`,
      ...(operator === standing.operator
        ? []
        : [`The oracle is read-only until it restarts with the key of ${operator}, which needs ETH for gas.`]),
      ...(approver === standing.approver
        ? []
        : [`Games that the old approver approved, and that are not settled yet, now wait for ${approver}.`]),
    ]);
  });

async function calldataOf(rotation: Rotation, standing: Standing): Promise<Hex> {
  const missing = unsigned(rotation);
  if (missing.length > 0) throw new Error(`It still needs the signature of ${inWords(missing)}. Nothing was sent.`);
  const checked = (role: KeyRole): Promise<Hex> => checkedSignature(role, rotation, standing);
  const { operator, approver, deadline } = rotation.message;
  return encodeFunctionData({
    abi: escrowAbi,
    functionName: "rotate",
    args: [operator, approver, BigInt(deadline), await checked("operator"), await checked("approver")],
  });
}

export const rotate = new Command("rotate")
  .description("Replace the operator's key, the approver's, or both.")
  .addCommand(propose)
  .addCommand(prove)
  .addCommand(sign)
  .addCommand(send);
